import pytest

from models.compiler.machine import DividerTiming
from models.compiler.schedule import BlockSchedule, PipelineState
from models.compiler.wcet import compute_wcet
from models.ir.conditions import DividerIdle
from models.ir.program import BasicBlock, IfRegion, LoopRegion
from tests.support.compiler_inputs import create_machine

MACHINE = create_machine(divider=DividerTiming(lambda modulus, denominator: 1, lambda modulus: 50))
SHORT, LONG, EXIT = BasicBlock("short", 1), BasicBlock("long", 1), BasicBlock("exit", 1, verdict=True)
WAIT = BasicBlock("wait", 1, condition=DividerIdle())
SCHEDULES = {
    block: BlockSchedule(PipelineState(), [], length)
    for block, length in {SHORT: 2, LONG: 7, EXIT: 1, WAIT: 1}.items()
}


@pytest.mark.parametrize(
    ("region", "expected"),
    [
        ([IfRegion([SHORT], [LONG]), EXIT], 7 + 1),
        ([IfRegion([LONG, LONG, EXIT], []), SHORT, EXIT], 7 + 7 + 1),
        ([IfRegion([SHORT, EXIT], [LONG, EXIT])], 7 + 1),
        ([LoopRegion([IfRegion([LONG], [SHORT])], 10), EXIT], 10 * 7 + 1),
        ([LoopRegion([IfRegion([LONG], [SHORT], max_taken=3)], 10), EXIT], 3 * 7 + 7 * 2 + 1),
        ([LoopRegion([IfRegion([SHORT], [LONG], max_taken=3)], 10), EXIT], 10 * 7 + 1),
    ],
)
def test_wcet_is_the_longest_feasible_path(region, expected):
    assert compute_wcet(region, SCHEDULES, MACHINE) == expected


def test_wcet_rejects_a_division_inside_a_loop():
    with pytest.raises(ValueError, match="cannot bound the division in the loop of phase 'wait'"):
        compute_wcet([LoopRegion([WAIT], 2), EXIT], SCHEDULES, MACHINE)
