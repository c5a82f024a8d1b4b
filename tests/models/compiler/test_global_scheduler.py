from collections import defaultdict

import pytest
from hypothesis import given, settings

from models.compiler.driver import lower_program
from models.compiler.global_scheduler import schedule_program
from models.compiler.machine import Machine
from models.frontend.variables import ElementVariable
from models.ir.program import Program
from models.ir.resources import get_resources
from tests.support.compiler_inputs import (
    create_machine,
    finish_program,
    machines,
    programs,
    sample_paths,
    start_program,
)


def assert_hazard_free(path, schedules, machine: Machine):
    """Check data dependences and structural resources along `path`, in absolute cycles."""
    ready_cycles, last_reads = defaultdict(int), defaultdict(int)
    reservations = []
    for block, start in path:
        schedule = schedules[block]
        assert [scheduled.op for scheduled in schedule.ops] == block.ops
        for op, offset, unit, timing in schedule.ops:
            assert 0 <= offset < schedule.length
            assert (unit, timing) in machine.get_bindings(op)
            issue, ready = start + offset, start + offset + timing.latency
            for resource in op.get_reads():
                assert issue >= ready_cycles[resource], "read after write"
                last_reads[resource] = max(last_reads[resource], issue)
            for resource in op.get_writes():
                assert ready > ready_cycles[resource], "write after write"
                assert ready > last_reads[resource], "write after read"
                ready_cycles[resource] = ready
            reservations += [(unit, cycle) for cycle in range(issue, issue + timing.initiation_interval)]
            if timing.writeback_cycle:
                reservations.append(("bus", issue + timing.writeback_cycle))
        for resource in get_resources(block.condition):
            assert start + schedule.length > ready_cycles[resource], "branch before its condition is ready"
    assert len(reservations) == len(set(reservations)), "a unit or the write bus is reserved twice"
    assert start + schedule.length >= max(ready_cycles.values()), "verdict with results in flight"


@settings(max_examples=40)
@given(programs, machines)
def test_schedules_are_hazard_free_on_every_sampled_path(program: Program, machine: Machine):
    lower_program(program, machine)
    schedules = schedule_program(program, machine)
    for path in sample_paths(program, schedules):
        assert_hazard_free(path, schedules, machine)


@pytest.mark.parametrize(("overlaps_blocks", "expected_length"), [(True, 9), (False, 10)])
def test_overlap_hides_the_latency_at_a_back_edge(overlaps_blocks, expected_length):
    """Two independent recurrences of latency 9 issue in consecutive cycles."""
    builder, (x, y, _) = start_program()
    variables = ElementVariable(x), ElementVariable(y)
    with builder.emit_loop(100):
        body = builder.current_block
        for variable in variables:
            variable.store_value(variable.load_value() ** 2)
    program = finish_program(builder, *(variable.load_value() for variable in variables))
    machine = create_machine(product_latency=9, overlaps_blocks=overlaps_blocks)
    lower_program(program, machine)
    assert schedule_program(program, machine)[body].length == expected_length
