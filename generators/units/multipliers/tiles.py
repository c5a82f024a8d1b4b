"""The basic multiplier: the integer product of two limbs, as partial-product rows."""

from amaranth import Cat, Module, Value

from generators.lib.logic import add_wire, split_limbs
from generators.lib.multi_operand import Row, pack_rows
from generators.options import MultiplierOptions


def compute_limb_width(word_width: int, nominal_width: int, operand_width: int) -> int:
    """Return the limb width that splits `operand_width` bits into ⌈`nominal_width`/`word_width`⌉ limbs.

    The operand's guard bits (those beyond `nominal_width`) widen the limbs, and do not add a limb.
    """
    limb_count = -(-nominal_width // word_width)
    return operand_width if limb_count == 1 else max(word_width, -(-operand_width // limb_count))


def multiply_tiles(
    m: Module, x: Value, y: Value, options: MultiplierOptions, squares: bool = False
) -> list[Row]:
    """Return rows whose sum is `x`·`y`, from products of about `options.tile`. With `squares`, `y` is `x`."""
    tile = options.tile or options.word
    x_width, y_width = map(compute_limb_width, tile, options.word, (len(x), len(y)), strict=True)
    rows = []
    for j, right in enumerate(split_limbs(y, y_width)):
        y_shift = j * y_width
        # In x², each limb multiplies only itself and twice the limbs above it.
        factor = Row(Cat(right, 0, x[y_shift + y_width :]), y_shift) if squares else Row(x)
        for i, left in enumerate(split_limbs(factor.bits, x_width + squares)):
            shift = y_shift + factor.shift + i * (x_width + squares)
            rows.append(Row(add_wire(m, f"tile_x{i}_y{j}", left * right), shift))
    return pack_rows(rows)
