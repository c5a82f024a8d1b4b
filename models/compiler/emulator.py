"""Cycle-accurate execution of microcode."""

import heapq
from collections import Counter
from itertools import count
from typing import NamedTuple

from models.compiler.microcode import Microcode
from models.ir.conditions import DividerIdle, GeneratorIdle
from models.ir.interface import OperationRequest
from models.ir.interpreter import ArchitecturalState, KeyCacheState
from models.ir.operands import DividerDenominator
from models.ir.ops import AcceptInput, GeneratorOp, Op

#: `<port>_accept` is high in the cycle after its instruction, and the edge that ends it transfers the input.
_HANDSHAKE_CYCLES = 2


class EmulationResult(NamedTuple):
    verdict: bool
    cycles: int
    cycles_by_phase: dict[str, int]
    #: The integers on the operation's output port, if it has one and succeeded.
    output: tuple[int, ...]
    #: For each input port, the clock edges after the one that transferred it; 0 if it was not accepted.
    cycles_after_input: dict[str, int]
    #: For each division, the most cycles that it could have taken without stalling the program.
    division_slacks: tuple[int, ...]
    #: By address, how often each instruction was executed.
    execution_counts: list[int]


def emulate_microcode(
    microcode: Microcode, request: OperationRequest, key_cache: KeyCacheState | None = None
) -> EmulationResult:
    """Execute `request` with all inputs valid from the start. `key_cache` is updated in place.

    A result is committed only after its latency, so a data hazard in the schedule gives a wrong result.
    """
    state, divider = ArchitecturalState(microcode.program, request, key_cache), microcode.machine.divider
    # A heap of (ready cycle, issue order, operation, result).
    in_flight: list[tuple[int, int, Op, int]] = []
    issue_order = count()
    cycles_by_phase: Counter[str] = Counter()
    accept_cycles: dict[str, int] = {}
    division_slacks: list[int] = []
    cycle = division_start = division_end = generator_end = 0

    def commit_results(last_cycle: int) -> None:
        while in_flight and in_flight[0][0] <= last_cycle:
            state.commit_op(*heapq.heappop(in_flight)[2:])

    address, execution_counts = 0, [0] * len(microcode.instructions)
    while True:
        instruction = microcode.instructions[address]
        execution_counts[address] += 1
        commit_results(cycle)
        for op, _, _, timing in instruction.scheduled_ops:
            result, ready_cycle = state.evaluate_op(op), cycle + timing.latency
            heapq.heappush(in_flight, (ready_cycle, next(issue_order), state.resolve_destination(op), result))
            if isinstance(op, AcceptInput):
                accept_cycles[op.port] = cycle + _HANDSHAKE_CYCLES
            if isinstance(op, GeneratorOp):
                generator_end = ready_cycle + op.busy_cycles
            if isinstance(op.destination, DividerDenominator) and divider:
                division_start = ready_cycle
                division_end = division_start + divider.count_cycles(op.destination.modulus, result)
        cycle += instruction.cycles
        cycles_by_phase[instruction.phase] += instruction.cycles
        if instruction.verdict is not None:
            break
        is_taken = False
        if condition := instruction.condition:
            commit_results(cycle - 1)
            if isinstance(condition, DividerIdle):
                if division_start:
                    division_slacks.append(cycle - division_start - 1)
                    division_start = 0
                is_taken = cycle > division_end
            elif isinstance(condition, GeneratorIdle):
                is_taken = cycle > generator_end
            else:
                is_taken = state.evaluate_condition(condition)
        address = instruction.taken if is_taken else instruction.fallthrough

    commit_results(cycle)
    cycles_after_input = {
        port: cycle - accept_cycles.get(port, cycle) for port in microcode.program.interface.inputs
    }
    return EmulationResult(
        instruction.verdict and state.inputs_fit_curve,
        cycle,
        dict(cycles_by_phase),
        state.output,
        cycles_after_input,
        tuple(division_slacks),
        execution_counts,
    )
