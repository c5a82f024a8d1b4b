"""ECDSA verification, from the input ports to the verdict."""

from typing import assert_never

from models.frontend.builder import INPUT_PHASE, UNLIKELY, Not
from models.ir.operands import Flag, VirtualRegister
from models.programs.config import FinalComparison
from models.programs.context import TraceContext
from models.programs.formulas import Jacobian, compare_coordinates
from models.programs.operations import MSG_SIGN
from models.programs.public_keys import read_public_key, read_required_key
from models.programs.scalar_multiplication.comb import emit_comb_method
from models.programs.scalar_multiplication.methods import METHODS


def emit_verification(context: TraceContext) -> None:
    """Accept if the key is valid, r and s are in [1, n − 1], and x(u1·G + u2·Q) mod n = r."""
    builder, config, mod_n = context.builder, context.config, context.mod_n

    builder.set_phase(INPUT_PHASE)
    r, s = builder.read_input(MSG_SIGN)
    required_key = config.required_key
    key, key_checks = read_required_key(context, required_key) if required_key else read_public_key(context)
    checks: list[Flag | Not] = [
        *(Not(builder.emit_less_than(scalar, 1)) for scalar in (r, s)),
        *(builder.emit_less_than(scalar, context.curve.n) for scalar in (r, s)),
        *key_checks,
    ]
    for check in checks:
        builder.reject_unless(check)

    if required_key:
        _emit_final_comparison(context, emit_comb_method(context, required_key, mod_n(r), mod_n(s)), r)
        return
    if fixed_key := config.fixed_key:
        x_matches, y_matches = compare_coordinates(key, fixed_key)
        with builder.emit_if(x_matches, probability=1), builder.emit_if(y_matches, probability=1):
            _emit_final_comparison(context, emit_comb_method(context, fixed_key, mod_n(r), mod_n(s)), r)

    builder.set_phase("table")
    _emit_final_comparison(context, METHODS[config.method](context, key, mod_n(r), mod_n(s)), r)


def _emit_final_comparison(context: TraceContext, point: Jacobian, r: VirtualRegister) -> None:
    """End the operation, accepting if x(`point`) mod n = `r`: if X = (r + j·n)·Z² for some r + j·n < q."""
    builder, curve, field = context.builder, context.curve, context.field
    builder.set_phase("comparison")
    match context.config.comparison:
        case FinalComparison.PROJECTIVE:
            x, zz = point.x, point.z**2
        case FinalComparison.AFFINE:
            x, zz = context.start_division(point.x, point.z**2)(), field(1)
        case unknown:
            assert_never(unknown)
    for offset in range(0, curve.q - 1, curve.n):
        if curve.q - offset < curve.n:
            builder.reject_unless(builder.emit_less_than(r, curve.q - offset))
        is_equal = (x - field.convert_with_offset(r, offset) * zz).emit_is_zero()
        with builder.emit_if(is_equal, probability=UNLIKELY if offset else 0.9):
            builder.emit_return(is_valid=True)
    builder.emit_return(is_valid=False)
