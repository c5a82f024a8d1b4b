"""The comb table of a run-time key: computed by the core on a miss, and stored in its key cache."""

from typing import NamedTuple

from models.ecc.recoding import CombRecoding
from models.frontend.builder import Not
from models.frontend.field import FieldElement
from models.frontend.variables import ElementVariable, RecoderHandle
from models.ir.conditions import KeySlotValid
from models.ir.operands import KeyCacheWord
from models.ir.ops import KeyCacheOp
from models.programs.context import TraceContext
from models.programs.formulas import Affine, Jacobian, compare_coordinates, rescale_point
from models.programs.scalar_multiplication.accumulator import PointAccumulator


class _RowAddress(NamedTuple):
    """The row `base` + `stride`·counter."""

    base: int
    stride: int = 0


class CachedCombTable:
    """A slot of the key cache as rows of points: the entries of each comb, then the key itself as the tag.

    All x coordinates precede all y coordinates.
    """

    def __init__(self, context: TraceContext, comb: CombRecoding) -> None:
        self._context, self._builder, self._comb = context, context.builder, comb
        self._row_count = comb.combs * comb.entry_count + 1
        self._builder.program.key_slot_count = context.config.known_keys
        self._builder.program.words_per_key_slot = 2 * self._row_count

    def find_or_fill_slot(self, key: Affine) -> None:
        """Select the valid slot whose tag equals `key` in both coordinates, or else refill the oldest one."""
        builder, tag_row = self._builder, _RowAddress(self._row_count - 1)
        builder.set_phase("look-up")
        is_hit = builder.program.create_flag()
        builder.set_flag(is_hit, False)
        with builder.emit_loop(builder.program.key_slot_count), builder.emit_if(Not(is_hit)):
            with builder.emit_if(KeySlotValid()):
                x_matches, y_matches = compare_coordinates(self._read_point(tag_row), key)
                with builder.emit_if(x_matches), builder.emit_if(y_matches):
                    builder.set_flag(is_hit, True)
            with builder.emit_if(Not(is_hit)):
                builder.emit_op(KeyCacheOp(action="next"))
        with builder.emit_if(Not(is_hit), probability=1):
            builder.set_phase("table")
            builder.emit_op(KeyCacheOp(action="claim"))
            self._write_row(tag_row, *key)
            self._fill_slot(key)
            builder.emit_op(KeyCacheOp(action="seal"))

    def look_up_point(self, recoder: RecoderHandle, comb_index: int) -> Affine:
        field, (x, y) = self._context.field, self._get_words(_RowAddress(comb_index * self._comb.entry_count))
        return Affine(
            recoder.select_cached_entry(field, x.base),
            recoder.select_cached_entry(field, y.base, is_signed=True),
        )

    def _fill_slot(self, key: Affine) -> None:
        """Compute all teeth on one chain of doublings. A comb's entries are co-Z until its one inversion."""
        builder, comb = self._builder, self._comb
        tooth = PointAccumulator(self._context.create_formulas(), key)

        def compute_next_tooth() -> Jacobian:
            with builder.emit_loop(comb.spacing):
                tooth.double_point()
            return tooth.load_point()

        for base in range(0, comb.combs * comb.entry_count, comb.entry_count):
            x, y, z = compute_next_tooth() if base else tooth.load_point()
            self._write_row(_RowAddress(base), x, y)
            for stage in range(comb.teeth - 1):
                z = self._add_tooth(range(base, base + 2**stage), z, compute_next_tooth())
            z_inverse = self._context.start_division(1, z)()
            zz_inverse = z_inverse**2
            zzz_inverse = zz_inverse * z_inverse
            with builder.emit_loop(comb.entry_count):
                x, y = self._read_point(_RowAddress(base, 1))
                self._write_row(_RowAddress(base, 1), x * zz_inverse, y * zzz_inverse)

    def _add_tooth(self, rows: range, z: FieldElement, tooth: Jacobian) -> FieldElement:
        """Replace each entry T in `rows`, whose Z is `z`, by `tooth` + T, and append `tooth` − T.

        Return the new common Z. This is Montgomery's batch inversion without the inversion: the product of
        all denominators goes into Z. The first loop stores the prefix products in the empty rows, and the
        second multiplies them by the suffix products.
        """
        builder, one = self._builder, self._context.field(1)
        (tooth_x, tooth_y), zz = rescale_point(tooth, z), tooth.z**2
        running_product = ElementVariable(one)
        with builder.emit_loop(len(rows)):
            x, prefix = self._read_x(_RowAddress(rows.start, 1)) * zz, running_product.load_value()
            self._write_row(_RowAddress(rows.start, 1), x)
            self._write_row(_RowAddress(rows.stop, 1), prefix)
            running_product.store_value(prefix * (x - tooth_x))
        denominator = running_product.load_value()
        square, zzz = denominator**2, zz * tooth.z
        x1, y1 = tooth_x * square, tooth_y * (square * denominator)
        running_product.store_value(one)
        with builder.emit_loop(len(rows)):
            sum_row, difference_row = _RowAddress(rows[-1], -1), _RowAddress(rows[-1] + len(rows), -1)
            (x, y), suffix = self._read_point(sum_row), running_product.load_value()
            cofactor, y, x_sum = self._read_x(difference_row) * suffix, y * zzz, x * square + x1
            running_product.store_value(suffix * (x - tooth_x))
            for row, y2 in ((sum_row, y), (difference_row, -y)):
                slope = (y2 - tooth_y) * cofactor
                x3 = slope**2 - x_sum
                self._write_row(row, x3, slope * (x1 - x3) - y1)
        return z * tooth.z * denominator

    def _read_point(self, row: _RowAddress) -> Affine:
        return Affine(*map(self._read_word, self._get_words(row)))

    def _read_x(self, row: _RowAddress) -> FieldElement:
        return self._read_word(self._get_words(row)[0])

    def _read_word(self, word: KeyCacheWord) -> FieldElement:
        return FieldElement(self._context.field, 1, self._builder.emit_copy(word))

    def _write_row(self, row: _RowAddress, *coordinates: FieldElement) -> None:
        """Write `coordinates`, which are x alone or both x and y."""
        for word, coordinate in zip(self._get_words(row), coordinates, strict=False):
            self._builder.emit_move(word, coordinate.emit_operand())

    def _get_words(self, row: _RowAddress) -> tuple[KeyCacheWord, KeyCacheWord]:
        base, stride = row
        return KeyCacheWord(base, stride), KeyCacheWord(self._row_count + base, stride)
