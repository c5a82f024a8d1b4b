from hypothesis import given, settings

from models.compiler.coalescing import coalesce_moves
from models.frontend.variables import ElementVariable
from models.ir.operands import VirtualRegister
from models.ir.ops import Sum
from models.ir.program import BasicBlock, Program
from tests.support.compiler_inputs import (
    StubRequest,
    finish_program,
    interpret_outputs,
    programs,
    requests,
    start_program,
)


def count_register_moves(*blocks: BasicBlock) -> int:
    return sum(
        isinstance(op, Sum)
        and op.is_move
        and all(isinstance(register, VirtualRegister) for register in (op.destination, *op.operands))
        for block in blocks
        for op in block.ops
    )


@settings(max_examples=150)
@given(programs, requests)
def test_coalescing_preserves_outputs_and_removes_only_moves(program: Program, request):
    expected = interpret_outputs(program, request)
    op_count, move_count = len(list(program.iterate_ops())), count_register_moves(*program.blocks)
    coalesce_moves(program)
    assert interpret_outputs(program, request) == expected
    assert (
        op_count - len(list(program.iterate_ops())) == move_count - count_register_moves(*program.blocks) > 0
    )


def test_loop_variable_is_updated_in_place():
    builder, (x, y, _) = start_program()
    power = ElementVariable(x)
    with builder.emit_loop(3):
        power.store_value(power.load_value() * y)
    program = finish_program(builder, power.load_value())
    coalesce_moves(program)
    assert count_register_moves(*program.blocks) == 0
    assert interpret_outputs(program, StubRequest((5, 2, 0))) == [40]


def test_swap_in_a_loop_keeps_three_moves():
    builder, (x, y, _) = start_program()
    first, second = ElementVariable(x), ElementVariable(y)
    with builder.emit_loop(3):
        body, old_first, old_second = builder.current_block, first.load_value(), second.load_value()
        first.store_value(old_second)
        second.store_value(old_first)
    program = finish_program(builder, first.load_value(), second.load_value())
    coalesce_moves(program)
    assert count_register_moves(body) == 3
    assert interpret_outputs(program, StubRequest((5, 2, 0))) == [2, 5]


def test_more_frequent_of_two_conflicting_moves_is_removed():
    builder, (x, y, _) = start_program()
    source = builder.program.create_register()
    # `cold` and `hot` interfere, so only one of them can share a register with `source`.
    cold_block, cold, hot = builder.current_block, x.emit_operand(), builder.emit_copy(1)
    builder.emit_move(source, cold)
    with builder.emit_loop(3):
        hot_block = builder.current_block
        builder.emit_move(hot, source)
    program = finish_program(builder, x * y, x.field(hot))
    coalesce_moves(program)
    assert (count_register_moves(cold_block), count_register_moves(hot_block)) == (1, 0)
