"""The schedule of a basic block, and the pipeline state at its boundaries."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from models.compiler.machine import FunctionalUnit, OpTiming
from models.ir.ops import Op
from models.ir.resources import Resource


class ScheduledOp(NamedTuple):
    """An operation, bound to a cycle of its block and to a `unit`, which is None for the sequencer."""

    op: Op
    issue_cycle: int
    unit: FunctionalUnit | None
    timing: OpTiming

    @property
    def ready_cycle(self) -> int:
        return self.issue_cycle + self.timing.latency


@dataclass(frozen=True)
class PipelineState:
    """The operations in flight at a block boundary, in cycles from that boundary."""

    #: The cycle in which each pending resource is ready and each busy unit is free.
    busy_until: Mapping[Resource | FunctionalUnit, int] = field(default_factory=dict)
    #: The cycles in which the shared write bus is reserved.
    bus_cycles: frozenset[int] = frozenset()

    def advance_cycles(self, cycles: int) -> PipelineState:
        """Return the state `cycles` later, if nothing is issued meanwhile."""
        busy_until = {key: cycle - cycles for key, cycle in self.busy_until.items() if cycle > cycles}
        return PipelineState(
            busy_until, frozenset(cycle - cycles for cycle in self.bus_cycles if cycle > cycles)
        )

    def __or__(self, other: PipelineState) -> PipelineState:
        """Return the least state that covers both."""
        latest = {key: max(cycle, self.busy_until.get(key, 0)) for key, cycle in other.busy_until.items()}
        return PipelineState({**self.busy_until, **latest}, self.bus_cycles | other.bus_cycles)

    def covers_state(self, other: PipelineState) -> bool:
        """Return whether a block scheduled for this entry state is also hazard-free in the state `other`."""
        return other.bus_cycles <= self.bus_cycles and all(
            cycle <= self.busy_until.get(key, 0) for key, cycle in other.busy_until.items()
        )


@dataclass
class BlockSchedule:
    """The `ops` of a block in program order, scheduled for `entry_state`. The block takes `length` cycles."""

    entry_state: PipelineState
    ops: list[ScheduledOp]
    length: int

    @property
    def bus_cycles(self) -> frozenset[int]:
        """The cycles in which this block or a predecessor reserves the shared write bus."""
        return self.entry_state.bus_cycles | {
            cycle + timing.writeback_cycle for _, cycle, _, timing in self.ops if timing.writeback_cycle
        }

    @property
    def exit_state(self) -> PipelineState:
        busy_until = dict(self.entry_state.busy_until)
        for op, cycle, unit, timing in self.ops:
            busy_until.update(dict.fromkeys(op.get_writes(), cycle + timing.latency))
            if unit:
                busy_until[unit] = max(busy_until.get(unit, 0), cycle + timing.initiation_interval)
        return PipelineState(busy_until, self.bus_cycles).advance_cycles(self.length)

    def stall_until_covered(self, states: Sequence[PipelineState]) -> None:
        """Append idle cycles until each of `states` covers the exit state."""
        while not all(state.covers_state(self.exit_state) for state in states):
            self.length += 1
