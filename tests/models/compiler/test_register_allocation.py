from collections import defaultdict

from hypothesis import given, settings

from models.compiler.driver import lower_program
from models.compiler.global_scheduler import schedule_program
from models.compiler.machine import Machine
from models.compiler.register_allocation import allocate_registers, compute_live_intervals
from models.frontend.variables import ElementVariable
from models.ir.operands import AnyRegister, Flag, OutputSlice, VirtualRegister
from models.ir.ops import Product, Sum
from models.ir.program import Program
from tests.support.compiler_inputs import (
    MODULUS,
    create_builder,
    create_machine,
    finish_program,
    machines,
    programs,
    sample_paths,
    start_program,
)


def assert_interference_free(path, schedules, assignment):
    """Check that each read along `path` finds its own virtual register's value in the physical register."""
    writes, reads = defaultdict(dict), []
    for block, start in path:
        for op, offset, _, timing in schedules[block].ops:
            reads += [(resource, start + offset) for resource in op.get_reads()]
            for virtual in filter(assignment.__contains__, op.get_writes()):
                history, cycle = writes[assignment[virtual]], start + offset + timing.latency
                assert cycle not in history, "two writes to one register in one cycle"
                history[cycle] = virtual
        reads.append((block.condition, start + schedules[block].length - 1))
    for virtual, cycle in reads:
        if isinstance(virtual, AnyRegister):
            history = writes[assignment[virtual]]
            assert history[max(written for written in history if written <= cycle)] is virtual


def count_data_registers(program: Program, machine: Machine) -> int:
    lower_program(program, machine)
    assignment = allocate_registers(program, schedule_program(program, machine))
    return len({register for register in assignment.values() if isinstance(register, VirtualRegister)})


@settings(max_examples=40)
@given(programs, machines)
def test_no_live_value_is_overwritten(program: Program, machine: Machine):
    lower_program(program, machine)
    schedules = schedule_program(program, machine)
    assignment = allocate_registers(program, schedules)
    for path in sample_paths(program, schedules):
        assert_interference_free(path, schedules, assignment)
    assert all(type(virtual) is type(physical) for virtual, physical in assignment.items())
    for register_class in (VirtualRegister, Flag):
        indices = [
            register.index for register in set(assignment.values()) if isinstance(register, register_class)
        ]
        assert sorted(indices) == list(range(len(indices)))


def test_live_interval_runs_from_the_ready_cycle_to_the_last_use():
    builder = create_builder()
    x = builder.emit_copy(5)  # Issued in cycle 0, ready in cycle 1.
    square = builder.emit_value(Product(operands=(x, x), modulus=MODULUS))  # Issued in 1, ready in 5.
    builder.emit_op(Sum(OutputSlice("result", 0), (square, x), coefficients=(1, 1)))
    schedules = schedule_program(builder.program, create_machine(product_latency=4, sum_latency=1))
    assert compute_live_intervals(builder.program, schedules) == {x: 0b111110, square: 0b100000}


def test_result_in_flight_reserves_its_register_in_an_arm_that_does_not_use_it():
    builder, (x, y, _) = start_program()
    is_zero = builder.emit_less_than(y.emit_operand(), 1)
    square = x**2
    with builder.emit_if(is_zero):
        finish_program(builder, square)
    # One of these sums is live in the cycle in which the unused square is written back.
    sums = [y + 1]
    for _ in range(9):
        sums.append(sums[-1] + 1)
    program = finish_program(builder, sums[-1])
    schedules = schedule_program(program, create_machine(product_latency=9))
    intervals = compute_live_intervals(program, schedules)
    assert any(intervals[square.register] & intervals[element.register] for element in sums)


def test_chain_of_products_reuses_the_input_registers():
    builder, (x, y, z) = start_program()
    assert count_data_registers(finish_program(builder, ((x**2) ** 2) ** 2 * y * z), create_machine()) == 3


def test_value_that_is_live_across_a_loop_keeps_its_register():
    builder, (x, y, z) = start_program()
    variable = ElementVariable(x)
    with builder.emit_loop(4):
        value = variable.load_value()
        variable.store_value(value**2 * value)
    # The variable, its square, y and z.
    assert count_data_registers(finish_program(builder, variable.load_value(), y, z), create_machine()) == 4
