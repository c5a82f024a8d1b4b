"""The machine description: all that the compiler knows of the hardware.

Times are sequencer cycles, counted from the cycle in which an operation is issued.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from models.arithmetic.intervals import Interval
from models.ir.ops import AcceptInput, AdvanceRecoder, GeneratorOp, KeyCacheOp, LoadLoopCounter, Op


class OpTiming(NamedTuple):
    #: The cycles until the unit accepts its next operation.
    initiation_interval: int
    #: The cycles until a dependent operation can issue, or a branch can test the result.
    latency: int
    #: The cycle in which the result occupies the shared write bus, or None if units share none.
    writeback_cycle: int | None = None


class FunctionalUnit(ABC):
    name: str

    @abstractmethod
    def get_timing(self, op: Op) -> OpTiming | None:
        """Return the timing of `op` on this unit, or None if the unit cannot execute it."""

    @abstractmethod
    def bound_result(self, op: Op, operands: Sequence[Interval]) -> Interval:
        """Return an interval that contains the result of `op` for all values in the intervals `operands`."""


class DividerTiming(NamedTuple):
    #: Returns the busy cycles for a modulus and a denominator.
    count_cycles: Callable[[int, int], int]
    #: Returns a proven upper bound on the busy cycles for a modulus.
    bound_cycles: Callable[[int], int]
    #: Whether every denominator takes exactly that bound.
    is_constant_time: bool = False


@dataclass(frozen=True)
class Machine:
    units: tuple[FunctionalUnit, ...]
    #: The values that a register can hold.
    register_range: Interval
    divider: DividerTiming | None = None
    #: Whether operations may stay in flight across the boundary of a basic block.
    overlaps_blocks: bool = True
    #: The cycles from when a result can be forwarded until it has overwritten the register's old value.
    store_delay: int = 2
    #: Whether the registers are in banks, each of which may keep the last word that it read or overwrote.
    has_output_latches: bool = False

    def get_bindings(self, op: Op) -> list[tuple[FunctionalUnit | None, OpTiming]]:
        """Return each unit that can execute `op`, with its timing. None stands for the sequencer."""
        allowed_units = (unit for unit in self.units if op.unit_name in (None, unit.name))
        bindings: list[tuple[FunctionalUnit | None, OpTiming]] = [
            (unit, timing) for unit in allowed_units if (timing := unit.get_timing(op))
        ]
        match op:
            case LoadLoopCounter() | AdvanceRecoder(is_preparing=True):
                return [(None, OpTiming(0, 1))]
            case AdvanceRecoder() | KeyCacheOp():
                return bindings or [(None, OpTiming(0, 2))]
            case AcceptInput():
                return [(None, OpTiming(0, 3))]
            case GeneratorOp():
                return [(None, OpTiming(0, op.latency))]
        return bindings

    def get_min_latency(self, op: Op) -> int:
        """Return the latency of `op` on its fastest unit, or 0 if no unit can execute it."""
        return min((timing.latency for _, timing in self.get_bindings(op)), default=0)
