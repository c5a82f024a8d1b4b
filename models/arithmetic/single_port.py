"""Reschedules the steps of `models.arithmetic.word_serial` for two single-port memories.

The register memory supplies the right factors and takes the result. The factor memory supplies the left
factors: a copy of a product's first operand, and Montgomery's quotient. Each does one access in a cycle.
"""

from collections.abc import Iterator
from enum import Enum, auto
from functools import cache

from models.arithmetic.word_serial import (
    STORE_TO_LOAD_LATENCY,
    AccumulatorMode,
    LeftOperandSelect,
    MacStep,
    WordDestination,
)

#: A step that reads in cycle t stores its word in cycle t + STORE_DELAY.
STORE_DELAY = STORE_TO_LOAD_LATENCY - 1


class _Memory(Enum):
    REGISTERS = auto()
    FACTORS = auto()


_READS = {
    LeftOperandSelect.ZERO: (),
    LeftOperandSelect.OPERAND: (_Memory.REGISTERS, _Memory.FACTORS),
    LeftOperandSelect.QUOTIENT: (_Memory.FACTORS,),
    LeftOperandSelect.COEFFICIENT: (_Memory.REGISTERS,),
}
_WRITES = {WordDestination.RESULT: _Memory.REGISTERS, WordDestination.QUOTIENT: _Memory.FACTORS}


@cache
def schedule_single_port(steps: tuple[MacStep, ...]) -> tuple[MacStep, ...]:
    """Return `steps`, reordered within each column and padded so that no memory has two accesses in a cycle.

    A product starts with one step `coefficient[0] * a[j]` for each word of its first operand. The coefficient
    is 0, and the unit copies the word to the factor memory in the next cycle.
    """
    word_count = 1 + max((step.i for step in steps if step.x == LeftOperandSelect.OPERAND), default=-1)
    copy = MacStep(LeftOperandSelect.COEFFICIENT, accumulator_mode=AccumulatorMode.CLEAR)
    scheduled = [copy._replace(j=index) for index in range(word_count)]
    reserved = {(_Memory.FACTORS, index + 1) for index in range(word_count)}
    quotient_ready: dict[int, int] = {}
    stored_quotient_count = 0

    def list_accesses(step: MacStep) -> set[tuple[_Memory, int]]:
        cycle = len(scheduled)
        accesses = {(memory, cycle) for memory in _READS[step.x]}
        if step.accumulator_mode == AccumulatorMode.BYPASS:
            accesses.add((_Memory.FACTORS, cycle + STORE_DELAY - 1))
        return accesses | ({(_WRITES[step.store], cycle + STORE_DELAY)} if step.store else set())

    def can_issue(step: MacStep) -> bool:
        is_ready = step.x != LeftOperandSelect.QUOTIENT or quotient_ready[step.i] <= len(scheduled)
        return is_ready and reserved.isdisjoint(list_accesses(step))

    for run in _split_commutative_runs(steps):
        mode, destination = run[0].accumulator_mode, run[-1].store
        # Operand steps come first, which keeps the quotient steps for the cycles in which a result is stored.
        pending = sorted(filter(lambda step: step.x, run), key=lambda step: step.x) or [MacStep()]
        while pending:
            store = WordDestination.NONE if pending[1:] else destination
            candidates = [step._replace(accumulator_mode=mode, store=store) for step in pending]
            if (step := next(filter(can_issue, candidates), None)) is None:
                scheduled.append(MacStep())
                continue
            del pending[candidates.index(step)]
            reserved |= list_accesses(step)
            if mode == AccumulatorMode.BYPASS:
                quotient_ready[step.i] = len(scheduled) + STORE_TO_LOAD_LATENCY - 1
            if store == WordDestination.QUOTIENT:
                quotient_ready[stored_quotient_count] = len(scheduled) + STORE_TO_LOAD_LATENCY
                stored_quotient_count += 1
            scheduled.append(step)
            mode = AccumulatorMode.ADD
    return tuple(scheduled)


def _split_commutative_runs(steps: tuple[MacStep, ...]) -> Iterator[list[MacStep]]:
    """Yield the runs of `steps` whose products may be added in any order, without the padding steps."""
    run: list[MacStep] = []
    for step in steps:
        if run and step.accumulator_mode != AccumulatorMode.ADD:
            yield run
            run = []
        if step != MacStep():
            run.append(step)
        if step.store or step.accumulator_mode == AccumulatorMode.BYPASS:
            yield run
            run = []
    if run:
        yield run
