"""Scheduling across basic blocks, so that the pipeline does not drain on a hot control-flow edge.

Each block is scheduled for the operations that its hot predecessors leave in flight. A cold predecessor
stalls at its end until the block's entry state covers its exit state.
"""

from collections.abc import Mapping, Sequence
from functools import reduce
from operator import or_

from models.compiler.dependence_graph import DependenceGraph, ExitSlack
from models.compiler.list_scheduler import schedule_block
from models.compiler.machine import Machine
from models.compiler.schedule import BlockSchedule, PipelineState
from models.ir.program import BasicBlock, Program
from models.ir.resources import get_resources

#: The first pass has no schedules for the sources of back edges. The later passes take those into account.
_PASS_COUNT = 3
#: Limits on the search for one block: iterations per operation, and iterations times operations.
_ITERATIONS_PER_OP = 8
_SEARCH_BUDGET = 12_000
#: How many blocks ahead to search for the next use of a result.
_LOOKAHEAD_DEPTH = 6
#: A block is cold if one of its alternatives is more than this many times as frequent.
_COLD_RATIO = 8


def schedule_program(program: Program, machine: Machine) -> dict[BasicBlock, BlockSchedule]:
    """Return a schedule for each block of `program`, free of hazards on `machine` along every path."""
    graphs = {block: DependenceGraph(block, machine) for block in program.blocks}
    exit_slacks = {block: _compute_exit_slack(block, graphs, _LOOKAHEAD_DEPTH) for block in program.blocks}
    predecessors: dict[BasicBlock, list[BasicBlock]] = {block: [] for block in program.blocks}
    for block in program.blocks:
        for successor in block.successors:
            predecessors[successor].append(block)

    schedules: dict[BasicBlock, BlockSchedule] = {}
    for _ in range(_PASS_COUNT):
        for block, graph in graphs.items():
            needs_empty_pipeline = (
                block.fallthrough is block or block.is_zeroization or not machine.overlaps_blocks
            )
            scheduled = [other for other in predecessors[block] if other in schedules]
            overlapped = [] if needs_empty_pipeline else _select_hot_blocks(scheduled)
            entry_state = reduce(or_, (schedules[other].exit_state for other in overlapped), PipelineState())
            if block not in schedules or schedules[block].entry_state != entry_state:
                iterations = _count_search_iterations(block)
                schedules[block] = schedule_block(graph, entry_state, exit_slacks[block], iterations)

    for block, schedule in schedules.items():
        entry_states = [schedules[successor].entry_state for successor in block.successors]
        schedule.stall_until_covered(entry_states or [PipelineState()])
    return schedules


def _select_hot_blocks(blocks: Sequence[BasicBlock]) -> list[BasicBlock]:
    max_frequency = max((block.frequency for block in blocks), default=0)
    return [block for block in blocks if block.frequency >= max_frequency / _COLD_RATIO]


def _count_search_iterations(block: BasicBlock) -> int:
    if block.frequency < 1 or not block.ops:
        return 0
    return min(_ITERATIONS_PER_OP * len(block.ops), _SEARCH_BUDGET // len(block.ops))


def _compute_exit_slack(
    block: BasicBlock, graphs: Mapping[BasicBlock, DependenceGraph], depth: int
) -> ExitSlack:
    """Return the exit slack of `block`, from the uses in its hot successors up to `depth` blocks ahead."""
    exit_slack = dict.fromkeys(get_resources(block.condition), -1)
    for successor in _select_hot_blocks(block.successors) if depth else ():
        graph, successor_slack = graphs[successor], _compute_exit_slack(successor, graphs, depth - 1)
        heights = graph.compute_heights(successor_slack)
        length = max(heights, default=0)
        deadlines = [
            (resource, length + slack)
            for resource, slack in successor_slack.items()
            if resource not in graph.last_writers
        ]
        deadlines += [
            (resource, length - height)
            for resources, height in zip(graph.upward_exposed, heights, strict=True)
            for resource in resources
        ]
        for resource, deadline in deadlines:
            exit_slack[resource] = min(deadline, exit_slack.get(resource, deadline))
    return exit_slack
