import pytest

from models.frontend.builder import Not
from models.frontend.variables import ElementVariable
from models.ir.interpreter import interpret_program
from models.ir.ops import AcceptInput
from tests.support.compiler_inputs import (
    StubRequest,
    create_builder,
    finish_program,
    interpret_outputs,
    start_program,
)


def test_nested_loop_is_rejected():
    builder = create_builder()
    with pytest.raises(RuntimeError, match="loops cannot nest"), builder.emit_loop(2), builder.emit_loop(2):
        pass


def test_nested_loop_inside_a_branch_is_rejected():
    builder = create_builder()
    with pytest.raises(RuntimeError, match="loops cannot nest"):
        with builder.emit_loop(2), builder.emit_if(builder.emit_less_than(0, 1)), builder.emit_loop(2):
            pass


def test_empty_loop_is_rejected():
    with (
        pytest.raises(ValueError, match="trip_count must be at least 1, not 0"),
        create_builder().emit_loop(0),
    ):
        pass


def test_consecutive_loops_run_their_trip_counts():
    builder, (x, y, _) = start_program()
    total = ElementVariable(x)
    for trip_count in (2, 3):
        with builder.emit_loop(trip_count):
            total.store_value(total.load_value() + y)
    program = finish_program(builder, total.load_value())
    assert interpret_outputs(program, StubRequest((1, 10, 0))) == [51]


@pytest.mark.parametrize(("selector", "expected"), [(0, 20), (1, 10)])
def test_negated_condition_selects_the_other_arm(selector, expected):
    builder, (x, y, z) = start_program()
    result = ElementVariable(x)
    with builder.emit_if(Not(x.emit_is_zero())):
        result.store_value(y)
    with builder.emit_else():
        result.store_value(z)
    program = finish_program(builder, result.load_value())
    assert interpret_outputs(program, StubRequest((selector, 10, 20))) == [expected]


def test_else_without_an_if_is_rejected():
    with pytest.raises(RuntimeError, match="must directly follow an emit_if"), create_builder().emit_else():
        pass


@pytest.mark.parametrize("limit", [0, 1])
def test_every_return_accepts_an_unread_input_once(limit):
    builder = create_builder()
    builder.reject_unless(builder.emit_less_than(0, limit))
    builder.emit_return(is_valid=True)
    verdict, execution_counts, _ = interpret_program(builder.program, StubRequest((0, 0, 0)))
    assert verdict == bool(limit)
    assert [op.port for op in execution_counts.elements() if isinstance(op, AcceptInput)] == ["data"]
