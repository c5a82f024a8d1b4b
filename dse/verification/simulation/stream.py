"""Running packets on the compiled RTL of an AXI4-Stream engine."""

import re
import struct
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from enum import IntEnum
from pathlib import Path
from typing import NamedTuple

from dse.flows.hierarchy import Hierarchy
from dse.rtl.source import CORE_MODULE, Rtl
from dse.study.hardware import CoreHardware
from dse.verification.simulation.build import SimulatorName, build_simulator, format_ports_header
from dse.verification.simulation.recording import RtlRecorder
from dse.verification.simulation.run import run_simulator
from generators.stream.engine import STREAM_SIGNATURE
from generators.stream.packets import StreamBeat

_STEP_BITS = 64
#: Above the cycles that the engine needs to copy a digest, and to start a core and collect its result.
_TRANSFER_SLACK_CYCLES = 128


class _StepAction(IntEnum):
    """`Action` of stream_bench.cc."""

    SEND = 0
    DISCARD = 1
    RESET = 2


class StreamTransfer(NamedTuple):
    """The `beats` of one packet, or with `ends_in_reset` any beats, which a reset follows after a delay.

    The responses to the beats before a reset are discarded.
    """

    beats: Sequence[StreamBeat]
    ends_in_reset: bool = False


class TimedResponse(NamedTuple):
    packet: bytes
    #: The number of the edge that transfers its last word.
    cycle: int


def run_stream(
    rtl: Rtl,
    transfers: Iterable[StreamTransfer],
    *,
    max_cycles: int,
    simulator: SimulatorName = "cxxrtl",
    stall_seed: int | None = None,
    models: Sequence[Path] = (),
    recorder: RtlRecorder | None = None,
) -> list[TimedResponse]:
    """Return the response to each of `transfers` that does not end in a reset.

    Raise ProtocolViolation if the engine breaks a rule of AXI4-Stream, or makes no transfer for `max_cycles`.
    With a `stall_seed` both streams stall at random, and otherwise neither does.
    """
    # In CXXRTL, replicated cores stay instances of one class, which is compiled once.
    cells = [f"X(cell_p_{name})" for (name,) in Hierarchy(rtl).replicated_cores if simulator == "cxxrtl"]
    if cells:
        verilog = re.sub(rf"(?m)^module {CORE_MODULE}\b", r"(* keep_hierarchy *) \g<0>", rtl.verilog)
        rtl = replace(rtl, verilog=verilog)
    header = format_ports_header(rtl, STREAM_SIGNATURE.members, [f"CORE_CELLS(X) {' '.join(cells)}"])
    executable = build_simulator(rtl, "stream_bench.cc", simulator, header, models)
    arguments = (stall_seed or 0, max_cycles, int(stall_seed is not None))
    words, _ = run_simulator(executable, encode_steps(transfers), _STEP_BITS, arguments, recorder=recorder)
    responses, packet = [], b""
    for cycle, word, is_last in struct.iter_unpack("<Q4sI", words):
        packet += word
        if is_last:
            responses.append(TimedResponse(packet, cycle))
            packet = b""
    return responses


def count_timeout_cycles(hardware: CoreHardware) -> int:
    """Return a bound on the cycles between two transfers of an engine that has a request pending."""
    config, cycles = hardware.hash_config, hardware.plan.cycles_worst + _TRANSFER_SLACK_CYCLES
    if config:
        cycles += max(
            config.count_cycles(algorithm, algorithm.block_bytes) for algorithm in config.algorithms
        )
    return cycles


def encode_beat(beat: StreamBeat) -> int:
    """Return `beat` as `{8'tlast, 8'tkeep, 32'tdata}`."""
    return beat.is_last << 40 | beat.keep << 32 | beat.data


def encode_steps(transfers: Iterable[StreamTransfer]) -> Iterator[int]:
    """Yield stream_bench.cc's records for `transfers`."""
    for beats, ends_in_reset in transfers:
        if ends_in_reset:
            yield _StepAction.DISCARD << 48
        yield from map(encode_beat, beats)
        if ends_in_reset:
            yield _StepAction.RESET << 48
