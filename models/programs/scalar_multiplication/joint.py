"""Shamir's trick on a joint recoding of u1 and u2: plain binary, or the joint sparse form."""

from functools import partial
from typing import NamedTuple

from models.ecc.recoding import Recoding
from models.frontend.builder import UNLIKELY
from models.frontend.field import FieldElement
from models.frontend.variables import ElementVariable, RecoderHandle, TupleVariable
from models.programs.context import TraceContext
from models.programs.formulas import Affine, Jacobian
from models.programs.scalar_multiplication.accumulator import PointAccumulator
from models.programs.scalar_multiplication.double_and_add import emit_double_and_add
from models.programs.scalar_multiplication.scalars import VerificationScalars
from models.programs.scalar_multiplication.tables import (
    compute_base_multiples,
    emit_joint_table,
    look_up_point,
)


class _KeyAndDivisor(NamedTuple):
    x: FieldElement
    y: FieldElement
    s: FieldElement


def emit_joint_method(
    recoding_type: type[Recoding], context: TraceContext, key: Affine, r: FieldElement, s: FieldElement
) -> Jacobian:
    """Return u1·G + u2·`key`, with one doubling per column of digits and one addition per nonzero column."""
    builder, curve, field = context.builder, context.curve, context.field
    recoder = RecoderHandle(builder, recoding_type(context.scalar_bits))

    # For Q = ±G the table would hold infinity. 2Q and u2/2 = r/2s give the same sum, with u1 = 2e/2s.
    adjusted = TupleVariable(_KeyAndDivisor(*key, s))
    is_degenerate = (key.x - curve.gx).emit_is_zero()
    with builder.emit_if(is_degenerate, probability=UNLIKELY):
        ((doubled_x, doubled_y),) = compute_base_multiples(curve, 1, factor=2)
        y_ratio = (
            curve.to_field_element(doubled_y) * pow(curve.to_field_element(curve.gy), -1, curve.p) % curve.p
        )
        adjusted.store_value(_KeyAndDivisor(field(doubled_x), key.y * field(y_ratio), 2 * s))
    x, y, s = adjusted.load_value()
    table = emit_joint_table(context, curve.g, Affine(x, y), recoder.recoding.entry_count)

    builder.set_phase("scalars")
    scalars = VerificationScalars(context, r, s)
    u2 = scalars.await_u2()
    digest = scalars.read_digest()
    adjusted_digest = ElementVariable(digest)
    with builder.emit_if(is_degenerate, probability=UNLIKELY):
        adjusted_digest.store_value(2 * digest)
    u1 = scalars.start_u1(adjusted_digest.load_value())()
    recoder.load_scalar(u1.emit_integer(), lane=0)
    # u2 is loaded last, because the recoder may share its registers with the units that compute u1.
    recoder.load_scalar(u2.emit_integer(), lane=1)
    recoder.prepare_digits()

    accumulator = PointAccumulator(context.create_formulas())
    emit_double_and_add(builder, accumulator, {recoder: partial(look_up_point, recoder, field, table)})
    return accumulator.load_finite_point()
