"""List scheduling of one basic block, which may begin and end with operations in flight."""

import random
from collections.abc import Container, Sequence
from itertools import accumulate

from models.compiler.dependence_graph import DependenceGraph, ExitSlack
from models.compiler.machine import FunctionalUnit
from models.compiler.schedule import BlockSchedule, PipelineState, ScheduledOp
from models.ir.operands import TableLookup
from models.ir.resources import Resource, get_resources

#: The cost of one more live register, in cycles per core operation.
_CYCLES_PER_REGISTER = 3


def schedule_block(
    graph: DependenceGraph, entry_state: PipelineState, exit_slack: ExitSlack, search_iterations: int
) -> BlockSchedule:
    """Return the cheapest list schedule found for `graph`, by cycles and register pressure.

    The search starts from the better of source order and critical-path order, and then tries
    `search_iterations` seeded perturbations of the best priorities so far.
    """

    def compute_cost(schedule: BlockSchedule) -> tuple[float, int]:
        required_lengths = [
            schedule.ops[node].ready_cycle - exit_slack[resource]
            for resource, node in graph.last_writers.items()
            if resource in exit_slack
        ]
        cycles = graph.block.frequency * max([schedule.length, *required_lengths])
        pressure = _compute_register_pressure(graph, schedule.ops, exit_slack)
        return cycles + _CYCLES_PER_REGISTER * pressure, schedule.length

    nodes = range(len(graph.ops))
    if graph.block.prefers_source_order:
        return _list_schedule(graph, nodes, entry_state)
    initial_priorities: list[Sequence[float]] = [
        nodes,
        [-height for height in graph.compute_heights(exit_slack)],
    ]
    best = min((_list_schedule(graph, order, entry_state) for order in initial_priorities), key=compute_cost)
    best_cost, rng = compute_cost(best), random.Random(0)
    deviation = 2 * max(graph.latencies, default=0)
    for _ in range(search_iterations):
        # Used as priorities, the issue cycles of a schedule reproduce that schedule.
        priorities = [float(scheduled.issue_cycle) for scheduled in best.ops]
        for node in rng.choices(nodes, k=1 + len(nodes) // rng.choice((4, 16, 64))):
            priorities[node] += rng.gauss(0, deviation)
        candidate = _list_schedule(graph, priorities, entry_state)
        if (cost := compute_cost(candidate)) <= best_cost:
            best, best_cost = candidate, cost
    _delay_table_lookups(graph, best)
    return best


def _list_schedule(
    graph: DependenceGraph, priorities: Sequence[float], entry_state: PipelineState
) -> BlockSchedule:
    """In each cycle, issue every ready node that has a free unit, lowest of `priorities` first."""
    pending = entry_state.busy_until
    earliest = [max([0, *(pending.get(resource, 0) for resource in used)]) for used in graph.upward_exposed]
    unit_free_cycles: dict[FunctionalUnit | None, int] = {
        unit: cycle for unit, cycle in pending.items() if isinstance(unit, FunctionalUnit)
    }
    bus_cycles, in_degrees = set(entry_state.bus_cycles), list(graph.in_degrees)
    ready_list = [node for node, degree in enumerate(in_degrees) if not degree]
    issued: dict[int, ScheduledOp] = {}
    cycle = 0
    while ready_list:
        retry_cycles = []
        ready_list.sort(key=priorities.__getitem__)
        for node in list(ready_list):
            for unit, timing in graph.bindings[node]:
                start = max(earliest[node], unit_free_cycles.get(unit, 0))
                if start > cycle or (timing.writeback_cycle and cycle + timing.writeback_cycle in bus_cycles):
                    retry_cycles.append(max(start, cycle + 1))
                    continue
                issued[node] = ScheduledOp(graph.ops[node], cycle, unit, timing)
                unit_free_cycles[unit] = cycle + timing.initiation_interval
                if timing.writeback_cycle:
                    bus_cycles.add(cycle + timing.writeback_cycle)
                ready_list.remove(node)
                for successor, waits_for_result in graph.out_edges[node]:
                    earliest[successor] = max(earliest[successor], cycle + waits_for_result * timing.latency)
                    in_degrees[successor] -= 1
                    if not in_degrees[successor]:
                        ready_list.append(successor)
                        retry_cycles.append(earliest[successor])
                break
        cycle = max(cycle, min(retry_cycles, default=cycle))
    ops = [issued[node] for node in range(len(graph.ops))]
    return BlockSchedule(entry_state, ops, _compute_length(graph, ops, entry_state))


def _compute_length(graph: DependenceGraph, ops: Sequence[ScheduledOp], entry_state: PipelineState) -> int:
    """Return the cycles needed to issue all `ops` and to execute the block's terminator."""
    block = graph.block
    last_cycles = [scheduled.issue_cycle for scheduled in ops]
    if block.condition or block.verdict is not None:
        last_cycles.append(0)
    for resource in get_resources(block.condition):
        writer = graph.last_writers.get(resource)
        last_cycles.append(
            entry_state.busy_until.get(resource, 0) if writer is None else ops[writer].ready_cycle
        )
    return 1 + max(last_cycles, default=-1)


def _compute_register_pressure(
    graph: DependenceGraph, ops: Sequence[ScheduledOp], live_out: Container[Resource]
) -> int:
    """Return the maximum number of results of `ops` that are live in one cycle."""
    live_out_nodes = {node for resource, node in graph.last_writers.items() if resource in live_out}
    events = [(scheduled.ready_cycle, 1) for scheduled in ops]
    for node, (scheduled, edges) in enumerate(zip(ops, graph.out_edges, strict=True)):
        if node not in live_out_nodes:
            uses = [ops[successor].issue_cycle for successor, waits_for_result in edges if waits_for_result]
            events.append((1 + max([scheduled.ready_cycle, *uses]), -1))
    return max(accumulate(change for _, change in sorted(events)), default=0)


def _delay_table_lookups(graph: DependenceGraph, schedule: BlockSchedule) -> None:
    """Move each table lookup to the last free cycle before its use, since it ends no live interval."""
    ops = schedule.ops
    for node, (op, cycle, unit, timing) in enumerate(ops):
        is_lookup = any(isinstance(source, TableLookup) for source in op.operands)
        if timing.initiation_interval > 1 or not is_lookup:
            continue
        deadlines = [
            ops[successor].issue_cycle - waits_for_result * timing.latency
            for successor, waits_for_result in graph.out_edges[node]
        ]
        occupied = {other.issue_cycle for other in ops if other.unit is unit}
        if timing.writeback_cycle:
            occupied |= {bus_cycle - timing.writeback_cycle for bus_cycle in schedule.bus_cycles}
        free_cycles = set(range(cycle, min(deadlines, default=cycle) + 1)) - occupied
        ops[node] = ScheduledOp(op, max(free_cycles, default=cycle), unit, timing)
