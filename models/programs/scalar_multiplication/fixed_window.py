"""Fixed windows of odd signed digits."""

from collections.abc import Sequence
from functools import partial

from models.ecc.recoding import RegularRecoding
from models.frontend.field import FieldElement
from models.programs.context import TraceContext
from models.programs.formulas import Affine, Formulas, Jacobian
from models.programs.scalar_multiplication.decomposition import ScalarDecomposition
from models.programs.scalar_multiplication.regular_loop import (
    DigitAddend,
    ScalarMultiplication,
    emit_double_multiplication,
)
from models.programs.scalar_multiplication.scalars import VerificationScalars
from models.programs.scalar_multiplication.tables import (
    TablePoint,
    compute_base_multiples,
    emit_odd_multiples,
    look_up_point,
)


class FixedWindowMultiplication(ScalarMultiplication):
    """k·P with windows of `width` bits. Error messages name the study key `width_option`.

    `table` holds the odd multiples of P. If it is empty, P is G, and a ROM table for each column replaces
    the doublings.
    """

    def __init__(
        self,
        context: TraceContext,
        formulas: Formulas,
        width: int,
        width_option: str,
        decomposition: ScalarDecomposition,
        table: Sequence[TablePoint] = (),
    ) -> None:
        self._decomposition, self._table, self._width_option = decomposition, table, width_option
        self._recoding = RegularRecoding(decomposition.bits, width)
        self._recoders = [
            context.get_recoder(self._recoding, "key" if table else "base", lane)
            for lane in decomposition.lanes
        ]
        super().__init__(context, formulas, self._recoding.digit_count, doublings=width if table else 0)

    def load_half_scalar(self, half_scalar: FieldElement) -> None:
        offset = sum(self._decomposition.eigenvalue_powers) * self._compute_recoding_offset(
            self._recoding.span
        )
        self._decomposition.load_recoders(self._recoders, half_scalar + offset)

    def get_addends(self, columns: range) -> list[DigitAddend]:
        curve, width, entry_count = self.context.curve, self._recoding.width, self._recoding.entry_count
        table = self._table or [
            point
            for column in columns
            for point in compute_base_multiples(curve, entry_count, 2 ** (width * column))
        ]
        stride = entry_count if len(table) > entry_count else 0

        def look_up_lane(lane: int) -> Affine:
            point = look_up_point(self._recoders[lane], self.context.field, table, stride)
            return self._decomposition.map_point(lane, point)

        return [
            DigitAddend(recoder, partial(look_up_lane, lane)) for lane, recoder in enumerate(self._recoders)
        ]

    def _is_exception_free(self, column_count: int) -> bool:
        return 2 ** (self._recoding.width * column_count) <= self._decomposition.shortest_vector_norm

    def _describe_size_limit(self) -> str:
        return (
            f"{self._width_option} = {self._recoding.width} is too large for the "
            f"{self._decomposition.bits}-bit scalars of {self.context.curve.name}; "
            f"the maximum is {self._decomposition.shortest_vector_norm.bit_length() - 1}"
        )


def emit_fixed_window_method(
    context: TraceContext, key: Affine, r: FieldElement, s: FieldElement
) -> Jacobian:
    """Return u1·G + u2·`key`. An iteration has w doublings and an addition for Q, and an addition for G."""
    config, decomposition = context.config, ScalarDecomposition(context)
    half_scalars = VerificationScalars(context, r, 2 * s)
    u1_g = FixedWindowMultiplication(
        context, context.create_formulas(), config.base_window, "core.base_window", decomposition
    )
    table, z = emit_odd_multiples(context, key, 2 ** (config.window - 1))
    u2_q = FixedWindowMultiplication(
        context, context.create_formulas(z**2), config.window, "core.window", decomposition, table
    )
    return emit_double_multiplication(half_scalars, u1_g, u2_q, z)
