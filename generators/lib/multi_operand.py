"""Multi-operand addition. Products and reductions are built as sums of shifted rows."""

from collections.abc import Iterable, Sequence
from operator import add
from typing import NamedTuple

from amaranth import Cat, Const, Module, Value

from generators.lib.logic import add_data_register, add_wire, build_one_hot_mux, matches_any, reduce_tree
from generators.lib.naming import name_value
from models.arithmetic.signed_digits import recode_signed_digits


class Row(NamedTuple):
    """One operand of a sum: the unsigned value `bits`·2^`shift`."""

    bits: Value
    shift: int = 0

    @property
    def top(self) -> int:
        """The bit position just above the most significant bit. The row is less than 2^top."""
        return self.shift + len(self.bits)

    def slice_from(self, bit_position: int) -> Value:
        """Return the row's value shifted right by `bit_position`."""
        padding = Const(0, max(self.shift - bit_position, 0))
        return Cat(padding, self.bits[max(bit_position - self.shift, 0) :])

    def truncate_to(self, width: int) -> Row:
        """Return the row mod 2^`width`."""
        return Row(self.bits[: max(width - self.shift, 0)], self.shift)


def pack_rows(rows: Iterable[Row]) -> list[Row]:
    """Return rows with the same sum as `rows`, in which rows that do not overlap are concatenated."""
    result: list[Row] = []
    for row in sorted((row for row in rows if len(row.bits)), key=lambda row: row.shift):
        candidates = [index for index, other in enumerate(result) if other.top <= row.shift]
        if candidates:
            index = max(candidates, key=lambda index: result[index].top)
            lower = result[index]
            result[index] = Row(Cat(lower.bits, row.slice_from(lower.top)), lower.shift)
        else:
            result.append(row)
    return result


def total(m: Module, name: str, rows: Sequence[Row], width: int) -> Value:
    """Return a wire `name` with the sum of `rows` mod 2^`width`. Each flow selects the adder structure."""
    return add_wire(m, name, reduce_tree(add, [row.slice_from(0) for row in rows]), width)


def compress_rows(m: Module, name: str, rows: Sequence[Row], max_rows: int, width: int) -> list[Row]:
    """Return at most `max_rows` rows with the sum of `rows` mod 2^`width`, by levels of carry-save adders."""
    rows, level = list(rows), 0
    while len(rows) > max_rows:
        adder_count, level = min(len(rows) // 3, len(rows) - max_rows), level + 1
        outputs = []
        for index in range(adder_count):
            inputs = rows[3 * index : 3 * index + 3]
            shift = min(row.shift for row in inputs)
            x, y, z = (row.truncate_to(width).slice_from(shift) for row in inputs)
            comment = (
                f"Carry-save adders, level {level}: {len(rows)} rows become {len(rows) - adder_count}."
                * (index == 0)
            )
            propagate = name_value(f"{name}_level{level}_propagate{index}", x ^ y, comment)
            # A carry needs two inputs, so there is none above the second-highest top.
            carry = (x & y | z & propagate)[: min(sorted(row.top for row in inputs)[1], width - 1) - shift]
            outputs.append(Row(add_wire(m, f"{name}_level{level}_sum{index}", propagate ^ z), shift))
            outputs.append(Row(add_wire(m, f"{name}_level{level}_carry{index}", carry), shift + 1))
        rows = outputs + rows[3 * adder_count :]
    return rows


def compute_scaled_tops(coefficient: int, width: int) -> list[int]:
    """Return the tops of the rows of `build_scaled_rows` for `coefficient` and a `width`-bit operand."""
    return [width + shift for _, shift in recode_signed_digits(coefficient)]


def compute_scaling_bias(coefficient: int, width: int) -> int:
    """Return the constant by which `build_scaled_rows` exceeds `coefficient` times a `width`-bit operand.

    The bias arises because a negative digit's row is the operand's one's complement.
    """
    return sum(2**width - 1 << shift for sign, shift in recode_signed_digits(coefficient) if sign < 0)


def build_scaled_rows(
    m: Module,
    name: str,
    operand: Value,
    coefficients: Sequence[int],
    mode: Value,
    mode_enable: Value | None = None,
    complement: Value | None = None,
) -> list[Row]:
    """Return rows whose sum is `coefficients[mode]`·`operand` plus that coefficient's scaling bias.

    With `mode_enable`, `mode` is decoded and registered when that is high, one cycle before `operand`.
    `complement` replaces ~`operand`, for an operand whose width varies.
    """
    complement = ~operand if complement is None else complement
    recodings = [recode_signed_digits(coefficient) for coefficient in coefficients]
    rows = []
    for index in range(max(map(len, recodings), default=0)):
        digits = [recoding[index] if index < len(recoding) else None for recoding in recodings]
        cases = []
        for sign, shift in sorted({digit for digit in digits if digit}):
            select = matches_any(mode, (digit == (sign, shift) for digit in digits))
            if mode_enable is not None:
                select_name = f"{name}_row{index}_{'plus' if sign > 0 else 'minus'}{2**shift}"
                select = add_data_register(m, select_name, select, mode_enable)
            cases.append((select, (operand if sign > 0 else complement).shift_left(shift)))
        rows.append(Row(add_wire(m, f"{name}_row{index}", build_one_hot_mux(cases))))
    return rows
