"""Checks of an AXI4-Stream engine's RTL against the expected response to each packet."""

import random
from collections.abc import Iterator, Sequence

from dse.rtl.source import Rtl
from dse.study.hardware import CoreHardware
from dse.verification.checks import CheckReport
from dse.verification.simulation.build import SimulatorName
from dse.verification.simulation.run import ProtocolViolation
from dse.verification.simulation.stream import StreamTransfer, TimedResponse, count_timeout_cycles, run_stream
from dse.verification.vectors.packet_suite import build_packet_suite, convert_vectors
from dse.verification.vectors.packets import PacketCase
from dse.verification.vectors.signatures import Vector
from dse.verification.vectors.suite import apply_required_key

_RESET_COUNT = 2


def check_stream_engine(
    hardware: CoreHardware,
    rtl: Rtl,
    vectors: Sequence[Vector] | None = None,
    *,
    simulator: SimulatorName = "cxxrtl",
    seed: int = 0,
) -> CheckReport:
    """Check the responses to `vectors`, by default the built-in packets, in random order with random stalls.

    The built-in packets are also interrupted by resets.
    """
    rng, rejected = random.Random(seed), list[Vector]()
    if vectors is None:
        cases = build_packet_suite(hardware.plan, hardware.packet_format)
    else:
        vectors = apply_required_key(vectors, hardware.packet_format.required_key)
        cases, rejected = convert_vectors(hardware.packet_format, vectors)
    failures = [f"{vector.name}: valid, but rejected by the host" for vector in rejected if vector.valid]
    rng.shuffle(cases)
    transfers = [StreamTransfer(case.beats) for case in cases]
    for _ in range(_RESET_COUNT if vectors is None else 0):
        transfers.insert(rng.randrange(len(transfers)), _draw_interrupted_transfer(cases, rng))
    try:
        responses = run_stream(
            rtl, transfers, max_cycles=count_timeout_cycles(hardware), simulator=simulator, stall_seed=seed
        )
    except ProtocolViolation as violation:
        name = cases[min(violation.index, len(cases) - 1)].name
        return CheckReport(0, (f"{name}, over the stream: {violation.rule}", *failures), len(rejected))
    return CheckReport(len(cases), (*failures, *compare_responses(cases, responses)), len(rejected))


def compare_responses(cases: Sequence[PacketCase], responses: Sequence[TimedResponse]) -> Iterator[str]:
    """Yield a failure for each of `responses` that differs from the one that its case expects."""
    for case, (packet, _) in zip(cases, responses, strict=True):
        if packet != case.response:
            actual, expected = (response.hex(" ", 4) for response in (packet, case.response))
            yield f"{case.name}, over the stream: the response is {actual}, not {expected}"


def _draw_interrupted_transfer(cases: Sequence[PacketCase], rng: random.Random) -> StreamTransfer:
    """Return one whole packet and the start of another, which a reset follows."""
    whole, partial = rng.sample([case.beats for case in cases if len(case.beats) > 1], 2)
    return StreamTransfer([*whole, *partial[: rng.randrange(1, len(partial))]], ends_in_reset=True)
