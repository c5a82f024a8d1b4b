"""The fault campaign: one stored bit flips in each signing, and each outcome is classified."""

import math
import random
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from dse.errors import ToolError
from dse.verification.campaigns.signer import FALSE_ALARM_RATE, OutputValues, SimulatedSigner, draw_requests
from dse.verification.campaigns.state_layout import StateLayout, StoredBit
from models.programs.operations import SIGNATURE, SignRequest

#: This many faults share their inputs, and so the checkpoints of one fault-free run.
_FAULTS_PER_REQUEST = 10


class FaultOutcome(StrEnum):
    SAME_SIGNATURE = "same_signature"
    REJECTED = "rejected"
    TIMEOUT = "timeout"
    FLIPPED_OUTPUT = "flipped_output"
    CHANGED_INPUT = "changed_input"
    VALID_ESCAPE = "valid_escape"
    INVALID_ESCAPE = "invalid_escape"


_ESCAPES = (FaultOutcome.VALID_ESCAPE, FaultOutcome.INVALID_ESCAPE)


@dataclass(frozen=True)
class FaultyOutput:
    """A flip of `bit` of `register` in `cycle`, after which the core output something else than it should."""

    outcome: FaultOutcome
    register: str
    bit: int
    #: Cycles are counted from 0, which follows the edge that samples `start`.
    cycle: int
    output_cycle: int
    #: Port values in hexadecimal, by name: the inputs, the fault-free outputs and the faulty ones.
    inputs: dict[str, str]
    expected: dict[str, str]
    actual: dict[str, str]

    def __str__(self) -> str:
        kind = "another valid signature" if self.outcome == FaultOutcome.VALID_ESCAPE else "an invalid output"
        return f"{self.register} bit {self.bit} in cycle {self.cycle}: {kind} in cycle {self.output_cycle}"


@dataclass(frozen=True)
class FaultReport:
    """The outcome of a fault campaign. Each of `failures` is one line that names an escape."""

    simulated: int
    #: The number of flip-flops and memory bits among which the faults were drawn.
    stored_bits: int
    #: The number of faults with each `FaultOutcome`.
    counts: dict[str, int]
    #: Chance explains up to this many valid escapes on this curve.
    chance_bound: int
    escapes: tuple[FaultyOutput, ...]
    harmless: tuple[FaultyOutput, ...]
    failures: tuple[str, ...]

    @property
    def passed(self) -> bool:
        return not self.failures


class FaultBatch(NamedTuple):
    stored_bits: int
    counts: Counter[FaultOutcome]
    faulty_outputs: list[FaultyOutput]


def run_fault_batch(signer: SimulatedSigner, fault_count: int, seed: str) -> FaultBatch:
    """Return the outcomes of `fault_count` faults, whose inputs, bits and cycles follow from `seed`."""
    rng = random.Random(seed)
    requests = draw_requests(signer.curve, math.ceil(fault_count / _FAULTS_PER_REQUEST), rng)
    _, log = signer.run_signings(requests, fault_count=fault_count, seed=rng.getrandbits(63))
    results = signer.parse_results(log)
    # A valid request is rejected with a probability of about 2/n, for r = 0 or s = 0.
    if not any(results) and (2 / signer.curve.n) ** len(requests) < FALSE_ALARM_RATE:
        raise ToolError(f"the core rejected all of {len(requests)} valid requests to sign")
    layout, counts, faulty_outputs = StateLayout(log), Counter[FaultOutcome](), []
    sections = log.split("\nresult")[1:]
    for request, expected, section in zip(requests, results, sections, strict=True):
        if expected:
            signer.require_nonce(request, expected)
        for record in section.split("\nfault ")[1:]:
            header, *lines = (line.split() for line in record.splitlines())
            cycle, position, has_verdict, has_expected_output = map(int, header)
            if not lines:
                outcome = FaultOutcome.REJECTED if has_verdict else FaultOutcome.TIMEOUT
                counts[FaultOutcome.SAME_SIGNATURE if has_expected_output else outcome] += 1
                continue
            *output_lines, (_, snapshot) = lines
            flipped = layout.read_bit(int.from_bytes(bytes.fromhex(snapshot), "little"), position)
            outputs = {int(first): signer.parse_outputs(fields) for _, first, *fields in output_lines}
            faulty_outputs.append(_select_worst_output(signer, request, expected, flipped, cycle, outputs))
            counts[faulty_outputs[-1].outcome] += 1
    return FaultBatch(layout.bit_count, counts, faulty_outputs)


def summarize_faults(batches: Sequence[FaultBatch], group_order: int) -> FaultReport:
    """Return the report of `batches`, which ran on a curve of order `group_order`."""
    counts = sum((batch.counts for batch in batches), Counter[FaultOutcome]())
    outputs = sorted(
        (item for batch in batches for item in batch.faulty_outputs), key=lambda item: item.cycle
    )
    escapes = tuple(item for item in outputs if item.outcome in _ESCAPES)
    # For a given r, 2 of the n values of s verify. So a fault passes a check by chance at that rate.
    bound = compute_poisson_bound((counts[FaultOutcome.REJECTED] + len(escapes)) * 2 / group_order)
    is_chance = counts[FaultOutcome.VALID_ESCAPE] <= bound
    failures = (item for item in escapes if item.outcome == FaultOutcome.INVALID_ESCAPE or not is_chance)
    return FaultReport(
        simulated=counts.total(),
        stored_bits=batches[0].stored_bits,
        counts={str(outcome): counts[outcome] for outcome in FaultOutcome},
        chance_bound=bound,
        escapes=escapes,
        harmless=tuple(item for item in outputs if item.outcome not in _ESCAPES),
        failures=tuple(map(str, failures)),
    )


def compute_poisson_bound(mean: float) -> int:
    """Return the least count that a Poisson variable with `mean` exceeds at most at `FALSE_ALARM_RATE`."""
    count, cumulative = 0, math.exp(-mean)
    while cumulative < 1 - FALSE_ALARM_RATE:
        count += 1
        cumulative += math.exp(count * math.log(mean) - mean - math.lgamma(count + 1))
    return count


def classify_output(
    signer: SimulatedSigner,
    request: SignRequest,
    expected: OutputValues,
    flipped: StoredBit,
    actual: OutputValues,
) -> FaultOutcome:
    """Return the outcome of a signing of `request` that output `actual` after a flip of the bit `flipped`."""
    if any(value for port, value in actual.items() if port != SIGNATURE):
        return FaultOutcome.INVALID_ESCAPE
    width = signer.curve.n.bit_length()
    if expected and (actual[SIGNATURE] ^ expected[SIGNATURE]).bit_count() == 1:
        for old, new in zip(signer.split_signature(expected), signer.split_signature(actual), strict=True):
            if (old ^ new).bit_length() - 1 in flipped.find_source_bits(old, width):
                return FaultOutcome.FLIPPED_OUTPUT
    # The test of validity only saves simulations. The evidence is the fault-free run on the changed input.
    candidates = [
        changed
        for changed in _list_changed_requests(request, flipped, width)
        if signer.recover_nonce(changed, actual)
    ]
    if candidates and actual in signer.parse_results(signer.run_signings(candidates)[1]):
        return FaultOutcome.CHANGED_INPUT
    return FaultOutcome.VALID_ESCAPE if signer.recover_nonce(request, actual) else FaultOutcome.INVALID_ESCAPE


def _list_changed_requests(request: SignRequest, flipped: StoredBit, width: int) -> Iterator[SignRequest]:
    """Yield `request` with one bit inverted, for each bit of it of which `flipped` can be a copy."""
    for field, value in request._asdict().items():
        for index in flipped.find_source_bits(value, width):
            yield request._replace(**{field: value ^ 1 << index})


def _select_worst_output(
    signer: SimulatedSigner,
    request: SignRequest,
    expected: OutputValues,
    flipped: StoredBit,
    cycle: int,
    outputs_by_cycle: dict[int, OutputValues],
) -> FaultyOutput:
    """Return the most severe of `outputs_by_cycle`, by the order of `FaultOutcome`, and then the earliest."""
    outcomes = {
        output_cycle: classify_output(signer, request, expected, flipped, actual)
        for output_cycle, actual in sorted(outputs_by_cycle.items())
    }
    worst_cycle = max(outcomes, key=lambda output_cycle: list(FaultOutcome).index(outcomes[output_cycle]))
    inputs = {port: value for port, (value,) in request.port_values.items()}
    inputs_text, expected_text, actual_text = (
        {port: hex(value) for port, value in values.items()}
        for values in (inputs, expected, outputs_by_cycle[worst_cycle])
    )
    return FaultyOutput(
        outcomes[worst_cycle],
        flipped.register,
        flipped.bit,
        cycle,
        worst_cycle,
        inputs_text,
        expected_text,
        actual_text,
    )
