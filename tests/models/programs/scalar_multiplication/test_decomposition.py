import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from models.ecc.ecdsa import VerifyRequest
from models.ecc.standard_curves import GLS127, get_curve
from models.ir.interpreter import interpret_program
from models.ir.operands import OutputSlice
from models.programs.config import ProgramConfig
from models.programs.context import TraceContext
from models.programs.operations import MSG_HASH
from models.programs.scalar_multiplication.decomposition import ScalarDecomposition


@pytest.mark.parametrize("curve", [get_curve("secp256k1"), GLS127], ids=lambda curve: curve.name)
@settings(max_examples=40)
@given(st.integers(0, 2**256 - 1) | st.integers(-9, 9))
@example(0)
def test_split_scalar_has_half_length_and_recombines(curve, scalar):
    context, scalar = TraceContext(curve, ProgramConfig(endomorphism=True)), scalar % curve.n
    decomposition, builder = ScalarDecomposition(context), context.builder
    for lane, register in enumerate(decomposition.split_scalar(context.mod_n(*builder.read_input(MSG_HASH)))):
        builder.emit_move(OutputSlice("lanes", lane), register)
    builder.emit_return(is_valid=True)
    k0, k1 = interpret_program(builder.program, VerifyRequest(0, 0, scalar, 0, 0)).output
    assert max(k0, k1) < 2**decomposition.bits <= 2**129
    assert (k0 + k1 * decomposition.eigenvalue_powers[1]) % curve.n == scalar
