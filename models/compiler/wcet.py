"""Worst-case execution time (WCET) analysis on the region tree, from trip counts and proven branch bounds."""

from collections.abc import Mapping
from typing import NamedTuple

from models.compiler.machine import Machine
from models.compiler.schedule import BlockSchedule
from models.ir.conditions import DividerIdle, GeneratorIdle
from models.ir.operands import DividerDenominator
from models.ir.ops import GeneratorOp
from models.ir.program import BasicBlock, IfRegion, LoopRegion, Region, RepeatRegion


class CycleBound(NamedTuple):
    """Upper bounds at a program point: on the cycles elapsed, and on when two units become idle."""

    elapsed: int
    divider_idle: int
    generator_idle: int = 0


def compute_wcet(root: Region, schedules: Mapping[BasicBlock, BlockSchedule], machine: Machine) -> int:
    """Return an upper bound on the cycles from the start of `root` to a verdict, if no input is late."""
    exit_cycles = []

    def bound_region(region: Region, bound: CycleBound) -> CycleBound | None:
        """Return the bound after `region` for `bound` before it, or None if it always returns."""
        for node in region:
            if isinstance(node, RepeatRegion):
                for _ in range(node.trip_count):
                    bound = bound_region(node.body, bound) or bound
            elif isinstance(node, LoopRegion):
                bound = bound._replace(elapsed=bound.elapsed + bound_iterations(node.body, node.trip_count))
            elif isinstance(node, IfRegion):
                arms = [
                    end for arm in (node.then_region, node.else_region) if (end := bound_region(arm, bound))
                ]
                if not arms:
                    return None
                bound = CycleBound(*map(max, zip(*arms, strict=True)))
            else:
                bound = bound_block(node, bound)
                if node.verdict is not None:
                    exit_cycles.append(bound.elapsed)
                    return None
        return bound

    def bound_block(block: BasicBlock, bound: CycleBound) -> CycleBound:
        elapsed, divider_idle, generator_idle = bound
        if isinstance(block.condition, DividerIdle):
            elapsed = max(elapsed, divider_idle)
        if isinstance(block.condition, GeneratorIdle):
            elapsed = max(elapsed, generator_idle)
        for scheduled in schedules[block].ops:
            if isinstance(scheduled.op, GeneratorOp):
                generator_idle = elapsed + scheduled.ready_cycle + scheduled.op.busy_cycles
            destination = scheduled.op.destination
            if isinstance(destination, DividerDenominator) and machine.divider:
                divider_idle = (
                    elapsed + scheduled.ready_cycle + machine.divider.bound_cycles(destination.modulus)
                )
        return CycleBound(elapsed + schedules[block].length, divider_idle, generator_idle)

    def bound_iterations(region: Region, iterations: int) -> int:
        """Return a bound on the total cycles of `iterations` executions of `region` inside a loop."""
        total = 0
        for node in region:
            assert not isinstance(node, LoopRegion), "loops cannot nest"
            if isinstance(node, IfRegion):
                taken = iterations if node.max_taken is None else min(iterations, node.max_taken)
                extra = bound_iterations(node.then_region, taken) - bound_iterations(node.else_region, taken)
                total += bound_iterations(node.else_region, iterations) + max(extra, 0)
            elif _uses_divider(node):
                raise ValueError(
                    f"WCET analysis cannot bound the division in the loop of phase {node.phase!r}"
                )
            else:
                total += schedules[node].length * iterations
        return total

    bound_region(root, CycleBound(0, 0))
    return max(exit_cycles)


def _uses_divider(block: BasicBlock) -> bool:
    return isinstance(block.condition, DividerIdle) or any(
        isinstance(op.destination, DividerDenominator) for op in block.ops
    )
