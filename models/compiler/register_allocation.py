"""Register allocation after scheduling, by greedy colouring of cycle-exact live intervals.

It minimizes the area of the registers plus that of their multiplexer inputs. Nothing is ever spilled.
"""

import random
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from models.compiler.liveness import compute_live_out, filter_registers
from models.compiler.machine import FunctionalUnit
from models.compiler.schedule import BlockSchedule
from models.ir.operands import AnyRegister, Flag, VirtualRegister
from models.ir.ops import RegisterRenaming
from models.ir.program import BasicBlock, Program
from models.ir.resources import get_resources

#: A flip-flop has about the area of five inputs of an AND-OR multiplexer.
_REGISTER_COST = 5
_RANDOM_ORDER_COUNT = 12

#: A unit and the index of one of its operand ports, or None for its result port.
type _UnitPort = tuple[FunctionalUnit | None, int | None]


@dataclass
class _PhysicalRegister:
    """The virtual registers of one colour, with the unions of their live intervals and connections."""

    members: list[AnyRegister] = field(default_factory=list)
    live_cycles: int = 0
    connections: set[_UnitPort] = field(default_factory=set)


def allocate_registers(program: Program, schedules: Mapping[BasicBlock, BlockSchedule]) -> RegisterRenaming:
    """Return the physical register or flag of each virtual one: the cheapest of several seeded colourings."""
    intervals, connections = compute_live_intervals(program, schedules), _collect_port_connections(schedules)
    rng = random.Random(0)
    assignment: dict[AnyRegister, AnyRegister] = {}
    for register_class in (VirtualRegister, Flag):
        virtuals = [register for register in intervals if isinstance(register, register_class)]
        virtuals.sort(key=lambda register: register.index)
        by_start = sorted(virtuals, key=lambda register: intervals[register] & -intervals[register])
        by_length = [
            sorted(virtuals, key=lambda register: -intervals[register].bit_count() * rng.uniform(1, 3))
            for _ in range(_RANDOM_ORDER_COUNT)
        ]
        colouring = min(
            (_colour_intervals(order, intervals, connections) for order in (by_start, *by_length)),
            key=lambda registers: sum(_REGISTER_COST + len(register.connections) for register in registers),
        )
        for index, physical in enumerate(colouring):
            assignment.update(dict.fromkeys(physical.members, register_class(index)))
    return assignment


def compute_live_intervals(
    program: Program, schedules: Mapping[BasicBlock, BlockSchedule]
) -> dict[AnyRegister, int]:
    """Return each virtual register's live interval as a bitmask over the concatenated block schedules.

    An interval starts in the cycle in which the value is ready. Each block has one more bit, for its exit.
    """
    intervals: dict[AnyRegister, int] = defaultdict(int)
    block_offset = 0

    def mark_live(register: AnyRegister, first_cycle: int, last_cycle: int) -> None:
        intervals[register] |= ((2 << (last_cycle - first_cycle)) - 1) << (block_offset + first_cycle)

    for block, live_out in compute_live_out(program).items():
        schedule = schedules[block]
        end, definitions = schedule.length, defaultdict[AnyRegister, int](int)
        for register in filter_registers(schedule.entry_state.busy_until):
            mark_live(register, 0, min(schedule.entry_state.busy_until[register], end))
        for scheduled in schedule.ops:
            for register in filter_registers(scheduled.op.get_reads()):
                mark_live(register, definitions[register], scheduled.issue_cycle)
            for register in filter_registers(scheduled.op.get_writes()):
                definitions[register] = min(scheduled.ready_cycle, end)
                mark_live(register, definitions[register], definitions[register])
        for register in filter_registers([*live_out, block.condition]):
            mark_live(register, definitions[register], end)
        block_offset += end + 1
    return intervals


def _collect_port_connections(
    schedules: Mapping[BasicBlock, BlockSchedule],
) -> dict[AnyRegister, set[_UnitPort]]:
    """Return the unit ports that read or write each virtual register."""
    connections: dict[AnyRegister, set[_UnitPort]] = defaultdict(set)
    for schedule in schedules.values():
        for op, _, unit, _ in schedule.ops:
            for port, operand in enumerate(op.operands if unit else ()):
                for register in filter_registers(get_resources(operand)):
                    connections[register].add((unit, port))
            if isinstance(op.destination, AnyRegister):
                connections[op.destination].add((unit, None))
    return connections


def _colour_intervals(
    order: Sequence[AnyRegister],
    intervals: Mapping[AnyRegister, int],
    connections: Mapping[AnyRegister, set[_UnitPort]],
) -> list[_PhysicalRegister]:
    """Assign each register of `order` to the free physical register that needs the fewest new connections."""
    colouring: list[_PhysicalRegister] = []
    for virtual in order:
        candidates = [physical for physical in colouring if not physical.live_cycles & intervals[virtual]]
        if candidates:
            best = min(candidates, key=lambda physical: len(connections[virtual] - physical.connections))
        else:
            colouring.append(best := _PhysicalRegister())
        best.members.append(virtual)
        best.live_cycles |= intervals[virtual]
        best.connections |= connections[virtual]
    return colouring
