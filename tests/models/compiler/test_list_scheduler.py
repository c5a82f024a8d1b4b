import pytest

from models.compiler.dependence_graph import DependenceGraph
from models.compiler.list_scheduler import schedule_block
from models.compiler.machine import Machine
from models.compiler.schedule import BlockSchedule, PipelineState
from models.ir.operands import Flag, TableLookup, VirtualRegister
from models.ir.ops import Product, Sum
from models.ir.program import BasicBlock
from tests.support.compiler_inputs import MODULUS, create_machine

A, B, C, D, E = map(VirtualRegister, range(5))


def create_square(destination, operand):
    return Product(destination, (operand, operand), modulus=MODULUS)


def schedule_ops(ops, machine: Machine, entry_state=None, condition=None) -> BlockSchedule:
    graph = DependenceGraph(BasicBlock("test", 100, ops, condition), machine)
    return schedule_block(graph, entry_state or PipelineState(), {}, search_iterations=0)


def get_issue_cycles(schedule: BlockSchedule) -> list[int]:
    return [scheduled.issue_cycle for scheduled in schedule.ops]


def test_flow_dependence_waits_for_the_latency():
    schedule = schedule_ops([create_square(B, A), create_square(C, B)], create_machine(product_latency=4))
    assert (get_issue_cycles(schedule), schedule.length) == ([0, 4], 5)


def test_anti_dependence_waits_only_for_the_issue():
    ops = [create_square(B, A), Product(C, (B, A), modulus=MODULUS), Sum(A, (D,))]
    assert get_issue_cycles(schedule_ops(ops, create_machine(product_latency=4))) == [0, 4, 4]


@pytest.mark.parametrize(("multiplier_count", "expected"), [(1, [0, 3, 6]), (2, [0, 0, 3])])
def test_independent_ops_issue_at_the_initiation_interval(multiplier_count, expected):
    machine = create_machine(initiation_interval=3, multiplier_count=multiplier_count)
    assert (
        get_issue_cycles(schedule_ops([create_square(register, A) for register in (B, C, D)], machine))
        == expected
    )


def test_critical_path_issues_first():
    ops = [create_square(E, A), create_square(B, A), create_square(C, B)]
    assert get_issue_cycles(schedule_ops(ops, create_machine(product_latency=4))) == [1, 0, 4]


def test_entry_state_delays_a_use_and_reserves_the_bus():
    machine = create_machine(product_latency=4, has_shared_bus=True)
    entry_state = PipelineState({A: 2}, frozenset({6}))
    assert get_issue_cycles(schedule_ops([create_square(B, A)], machine, entry_state)) == [3]


def test_block_lasts_until_its_branch_condition_is_ready():
    flag = Flag(0)
    assert schedule_ops([Sum(flag, (A,))], create_machine(sum_latency=3), condition=flag).length == 4


def test_table_lookup_issues_just_before_its_use():
    ops = [Sum(C, (TableLookup((1, 2), 0),)), create_square(B, A), Product(D, (B, C), modulus=MODULUS)]
    assert get_issue_cycles(schedule_ops(ops, create_machine(product_latency=4, sum_latency=1))) == [3, 0, 4]
