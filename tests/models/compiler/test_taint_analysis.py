import pytest

from models.compiler.machine import DividerTiming
from models.compiler.taint_analysis import find_tainted_blocks
from models.ecc.recoding import RegularRecoding
from models.ecc.toy_curves import find_toy_curve
from models.errors import Impossible
from models.frontend.field import FieldElement
from models.frontend.variables import RecoderHandle
from models.ir.operands import KeyCacheWord
from models.programs.config import ProgramConfig
from models.programs.context import TraceContext
from models.programs.operations import DERIVE, PRIV_KEY
from tests.support.compiler_inputs import create_machine

CURVE = find_toy_curve(8, p_above_n=True)


def analyze_secret_use(emit_use, is_constant_time=True):
    divider = DividerTiming(lambda modulus, denominator: 20, lambda modulus: 20, is_constant_time)
    context = TraceContext(CURVE, ProgramConfig(modes=(DERIVE.name,)))
    builder = context.builder
    with builder.emit_operation(DERIVE):
        emit_use(context, context.mod_n(*builder.read_input(PRIV_KEY)))
        builder.emit_return(is_valid=True)
    builder.emit_return(is_valid=False)
    return find_tainted_blocks(builder.program, create_machine(divider=divider))


def emit_branch(context: TraceContext, secret: FieldElement):
    context.builder.reject_unless((secret * secret + 1).emit_is_zero())


def emit_declassified_branch(context: TraceContext, secret: FieldElement):
    context.builder.reject_unless(context.builder.declassify_flag(secret.emit_is_zero()))


def emit_division(context: TraceContext, secret: FieldElement):
    context.start_division(1, secret)()


def load_recoder(context: TraceContext, secret: FieldElement) -> RecoderHandle:
    recoder = RecoderHandle(context.builder, RegularRecoding(8, 2))
    recoder.load_scalar(secret.emit_integer())
    recoder.advance_digit()
    return recoder


def emit_register_lookup(context: TraceContext, secret: FieldElement):
    load_recoder(context, secret).select_entry(
        context.mod_n, [context.mod_n(context.builder.emit_copy(1)), 2]
    )


def emit_rom_lookup(context: TraceContext, secret: FieldElement):
    load_recoder(context, secret).select_entry(context.mod_n, [1, 2])


def emit_key_cache_lookup(context: TraceContext, secret: FieldElement):
    load_recoder(context, secret).select_cached_entry(context.mod_n, 0)


def emit_key_cache_write(context: TraceContext, secret: FieldElement):
    context.builder.emit_move(KeyCacheWord(0), secret.emit_integer())


@pytest.mark.parametrize(
    ("emit_use", "message"),
    [
        (emit_branch, "a branch"),
        (emit_register_lookup, "address of a register"),
        (emit_key_cache_lookup, "address of a register"),
        (emit_key_cache_write, "written to the key cache"),
    ],
)
def test_leaking_use_of_a_secret_is_rejected(emit_use, message):
    with pytest.raises(Impossible, match=message):
        analyze_secret_use(emit_use)


@pytest.mark.parametrize("emit_use", [emit_declassified_branch, emit_rom_lookup])
def test_permitted_use_of_a_secret_is_tainted_until_zeroization(emit_use):
    assert any(block.is_zeroization and block.verdict for block in analyze_secret_use(emit_use))


def test_divider_wait_is_a_secret_branch_unless_division_is_constant_time():
    assert any(block.phase == "division" for block in analyze_secret_use(emit_division))
    with pytest.raises(Impossible, match="'division' depends on a secret"):
        analyze_secret_use(emit_division, is_constant_time=False)
