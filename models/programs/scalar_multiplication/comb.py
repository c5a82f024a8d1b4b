"""Hamburg's signed combs, on tables in ROM or in the key cache."""

from collections.abc import Callable
from functools import cache, partial

from models.ecc.curves import Curve
from models.ecc.recoding import CombRecoding
from models.errors import Impossible
from models.frontend.field import FieldElement
from models.frontend.variables import RecoderHandle
from models.programs.context import PointRole, TraceContext
from models.programs.formulas import Affine, Jacobian
from models.programs.scalar_multiplication.cached_comb import CachedCombTable
from models.programs.scalar_multiplication.regular_loop import (
    DigitAddend,
    ScalarMultiplication,
    emit_double_multiplication,
)
from models.programs.scalar_multiplication.scalars import VerificationScalars
from models.programs.scalar_multiplication.tables import look_up_point

#: Returns the point that a recoder's current digit selects in the table of the comb with the given index.
type CombLookup = Callable[[RecoderHandle, int], Affine]


class CombMultiplication(ScalarMultiplication):
    """k·P with one doubling per column, and one addition per column and comb."""

    def __init__(
        self, context: TraceContext, comb: CombRecoding, role: PointRole, look_up: CombLookup
    ) -> None:
        self._comb, self._role, self._look_up = comb, role, look_up
        self._recoder = context.get_recoder(comb, role)
        super().__init__(context, context.create_formulas(), comb.spacing, doublings=1)

    def load_half_scalar(self, half_scalar: FieldElement) -> None:
        self._recoder.load_scalar(
            (half_scalar + self._compute_recoding_offset(self._comb.span)).emit_integer()
        )

    def get_addends(self, columns: range) -> list[DigitAddend]:
        recoder = self._recoder
        return [
            DigitAddend(recoder, partial(self._look_up, recoder, index)) for index in range(self._comb.combs)
        ]

    def _is_exception_free(self, column_count: int) -> bool:
        max_column = sum(2**position for position in range(0, self._comb.span, self._comb.spacing))
        return (2**column_count - 1) * max_column < self.context.curve.n

    def _describe_size_limit(self) -> str:
        return _describe_oversized_comb(self.context.curve, self._comb, self._role)


def emit_comb_method(
    context: TraceContext, key: Affine | tuple[int, int], r: FieldElement, s: FieldElement
) -> Jacobian:
    """Return u1·G + u2·`key`. The table of `key` is in ROM if it is constant, else in the key cache."""
    config, curve = context.config, context.curve
    g_comb = CombRecoding(context.scalar_bits, config.base_teeth, config.combs)
    q_comb = CombRecoding(context.scalar_bits, config.teeth, config.combs)
    _check_entries_finite(curve, q_comb, "key")
    _check_entries_finite(curve, g_comb, "base")
    look_up_q: CombLookup
    if isinstance(key, Affine):
        table = CachedCombTable(context, q_comb)
        table.find_or_fill_slot(key)
        look_up_q = table.look_up_point
    else:
        look_up_q = partial(look_up_constant, context, q_comb, key)
    u1_g = CombMultiplication(context, g_comb, "base", partial(look_up_constant, context, g_comb, curve.g))
    context.builder.set_phase("scalars")
    half_scalars = VerificationScalars(context, r, 2 * s)
    return emit_double_multiplication(
        half_scalars, u1_g, CombMultiplication(context, q_comb, "key", look_up_q)
    )


def look_up_constant(
    context: TraceContext, comb: CombRecoding, point: tuple[int, int], recoder: RecoderHandle, index: int
) -> Affine:
    return look_up_point(recoder, context.field, _compute_comb_table(context.curve, comb, index, point))


@cache
def _compute_comb_table(
    curve: Curve, comb: CombRecoding, index: int, point: tuple[int, int]
) -> list[tuple[int, int]]:
    """Return the table of comb number `index` for the constant `point`."""
    first_tooth, *other_teeth = (
        curve.multiply(2**position, point) for position in comb.get_tooth_positions(index)
    )
    entries = [first_tooth]
    for tooth in other_teeth:
        entries = [curve.add(tooth, entry) for entry in (*entries, *map(curve.negate, entries))]
    return [entry for entry in entries if entry]


def _check_entries_finite(curve: Curve, comb: CombRecoding, role: PointRole) -> None:
    """Raise `Impossible` if an entry can be infinity. Otherwise no addition in the table is exceptional."""
    stages = (stage for index in range(comb.combs) for stage in comb.generate_table_multiples(index))
    if any(multiple % curve.n == 0 for stage in stages for multiple in stage):
        raise Impossible(_describe_oversized_comb(curve, comb, role))


def _describe_oversized_comb(curve: Curve, comb: CombRecoding, role: PointRole) -> str:
    teeth_option = {"base": "core.base_teeth", "key": "core.teeth"}[role]
    return (
        f"{teeth_option} = {comb.teeth} with core.combs = {comb.combs} is too large for the "
        f"{curve.n.bit_length()}-bit order of {curve.name}; reduce either"
    )
