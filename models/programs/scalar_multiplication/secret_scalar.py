"""k·G for a secret k, in constant time, with or without blinding."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from models.ecc.curves import Curve
from models.ecc.recoding import CombRecoding, RegularRecoding
from models.errors import Impossible
from models.frontend.field import FieldElement
from models.frontend.variables import TupleVariable
from models.ir.ops import Sum
from models.programs.complete_formulas import CompleteFormulas, HomogeneousPoint
from models.programs.context import TraceContext
from models.programs.formulas import Jacobian
from models.programs.masks import PointMasks
from models.programs.scalar_multiplication.comb import look_up_constant
from models.programs.scalar_multiplication.decomposition import ScalarDecomposition
from models.programs.scalar_multiplication.fixed_window import FixedWindowMultiplication
from models.programs.scalar_multiplication.regular_loop import DigitAddend, emit_main_loop


class _DigitSchedule(NamedTuple):
    """How the digits of one scalar are added to an accumulator."""

    recoding: RegularRecoding | CombRecoding
    #: The columns of each loop, most significant first.
    column_ranges: list[range]
    get_addend: Callable[[range], DigitAddend]
    #: Whether each column doubles the accumulator.
    has_doublings: bool


def multiply_base_point(context: TraceContext, scalar: FieldElement, masks: PointMasks | None) -> Jacobian:
    """Return `scalar`·G for a nonzero `scalar`, blinded with `masks` if there are any."""
    context.builder.set_phase("scalars")
    if context.config.sign_teeth:
        return _multiply_with_complete_formulas(context, _schedule_comb(context), scalar, masks)
    multiplication = FixedWindowMultiplication(
        context,
        context.config.sign_formulas(context.field(context.curve.a)),
        context.config.sign_window,
        "core.sign_window",
        ScalarDecomposition(context, use_endomorphism=False),
    )
    if masks:
        schedule = _schedule_windows(context, multiplication)
        return _multiply_with_complete_formulas(context, schedule, scalar, masks)
    # Only the last addition can be exceptional, and its result is finite.
    multiplication.load_scalar(scalar)
    multiplication.emit_first_column()
    emit_main_loop({multiplication: multiplication.exception_free_columns})
    context.builder.set_phase("last window")
    (addend,) = multiplication.get_addends(multiplication.checked_columns)
    return multiplication.accumulator.add_in_constant_time(addend.look_up_next())


def has_finite_comb(curve: Curve, teeth: int) -> bool:
    """Return whether no entry of a comb of G with `teeth` teeth is the point at infinity."""
    *_, multiples = CombRecoding(curve.n.bit_length(), teeth, 1).generate_table_multiples(0)
    return all(multiple % curve.n for multiple in multiples)


def _schedule_windows(context: TraceContext, multiplication: FixedWindowMultiplication) -> _DigitSchedule:
    """Return the loops of `multiplication`. Their tables are those of a verification, so they share a ROM."""
    middle = multiplication.exception_free_columns
    ranges = [range(middle.stop, middle.stop + 1), middle, multiplication.checked_columns]
    return _DigitSchedule(
        RegularRecoding(context.scalar_bits, context.config.sign_window),
        list(filter(None, ranges)),
        lambda columns: multiplication.get_addends(columns)[0],
        has_doublings=False,
    )


def _schedule_comb(context: TraceContext) -> _DigitSchedule:
    curve, teeth = context.curve, context.config.sign_teeth
    if not has_finite_comb(curve, teeth):
        raise Impossible(
            f"with core.sign_teeth = {teeth}, a table entry on {curve.name} is the point at infinity; "
            "choose another number of teeth"
        )
    comb = CombRecoding(context.scalar_bits, teeth, 1)
    recoder = context.get_recoder(comb, "base")
    addend = DigitAddend(recoder, partial(look_up_constant, context, comb, curve.g, recoder, 0))
    return _DigitSchedule(comb, [range(comb.spacing)], lambda _: addend, has_doublings=True)


def _multiply_with_complete_formulas(
    context: TraceContext, schedule: _DigitSchedule, scalar: FieldElement, masks: PointMasks | None
) -> Jacobian:
    """Return `scalar`·G. With `masks`, one accumulator takes the digits of two shares in turn.

    Each share is uniform mod n, and so independent of `scalar`. Any partial sum can occur, which is why the
    formulas must be complete.
    """
    builder, field, curve = context.builder, context.field, context.curve
    recoder, half = context.get_recoder(schedule.recoding, "base"), pow(2, -1, curve.n)
    formulas = CompleteFormulas(field(curve.a), field(curve.b))
    infinity = HomogeneousPoint(field(0), masks.coordinates if masks else field(1), field(0))
    accumulator = TupleVariable(infinity)

    def emit_column(columns: range) -> None:
        point = accumulator.load_value()
        if schedule.has_doublings:
            point = formulas.double(point)
            # A comb is for small cores, where registers matter more than overlap.
            builder.current_block.prefers_source_order = True
        accumulator.store_value(formulas.add(point, schedule.get_addend(columns).look_up_next()))

    def emit_all_columns() -> None:
        for columns in schedule.column_ranges:
            with builder.emit_loop(len(columns)):
                builder.set_phase("windows")
                emit_column(columns)

    # The digits of a recoded K represent 2·K − offset.
    offset = 2**schedule.recoding.span - 1
    if not masks:
        recoder.load_scalar((scalar.emit_constant_product(half) + offset * half).emit_integer())
        emit_all_columns()
        return accumulator.load_value().convert_to_jacobian()

    # The doublings for the second share multiply the first by `weight`.
    weight = 2**schedule.recoding.digit_count if schedule.has_doublings else 1
    remainder = scalar + masks.share.emit_constant_product(-2 * weight)
    second_share = (remainder.emit_constant_product(half) + offset * (weight + 1) * half).emit_integer()
    recoder.load_scalar(masks.share.emit_integer())
    has_second_share = builder.program.create_flag()
    builder.set_flag(has_second_share, False)
    with builder.emit_repeat(has_second_share, max_executions=2):
        emit_all_columns()
        recoder.load_scalar(second_share)
        # Toggle the flag: 0 < 0 if it is set, and −1 < 0 if not.
        builder.emit_op(
            Sum(
                has_second_share,
                (1,),
                coefficients=(-1,),
                selector=has_second_share,
                alternative_coefficients=(0,),
            )
        )
    return accumulator.load_value().convert_to_jacobian()
