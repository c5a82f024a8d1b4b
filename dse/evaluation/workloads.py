"""The testbench runs whose energy is measured, and the cycles of each that count.

They are the cycles behind the design's rate: from a core's start to its verdict, and on a stream all cycles.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial

import numpy as np

from dse.errors import ToolError
from dse.evaluation.operation_requests import (
    RequestSequence,
    generate_operation_requests,
    list_signing_requests,
)
from dse.evaluation.profiling import Profile
from dse.evaluation.unit_workloads import build_unit_workload
from dse.metrics import ENERGY, OPERATION_ENERGY_METRICS
from dse.power.estimate import Workload
from dse.power.sampling import Replicate
from dse.power.simulator import GROUP_COUNT
from dse.rtl.source import Rtl
from dse.study.hardware import CoreHardware, HardwareConfig, UnitHardware
from dse.verification.simulation.bus import check_bus_wrapper
from dse.verification.simulation.recording import RtlRecorder
from dse.verification.simulation.run import run_core
from dse.verification.simulation.stream import StreamTransfer, count_timeout_cycles, run_stream
from dse.verification.vectors.bus_cases import BusCase
from dse.verification.vectors.packet_suite import build_rate_workload, convert_vectors
from dse.verification.vectors.packets import PacketCase
from dse.verification.vectors.signatures import Vector, generate_valid_signatures
from models.ir.interface import OperationRequest

#: The phase of a stream's core between a verdict and the next start.
IDLE_PHASE = "idle"
#: Operations that fill the registers, and in which core_bench.cc drives noise on idle inputs.
_WARM_UP_COUNT = 2
#: Requests for each core after the measured ones, so that an engine's parser and hash stay busy to the end.
_TRAILING_COUNT = 2
_WATCHED_REGISTERS = ("sequencer.ready", "sequencer.microcode.data")


def list_workloads(hardware: HardwareConfig, rtl: Rtl, profile: Profile) -> dict[str, Workload]:
    """Return a workload for each operation of `hardware`, by the key of its energy metric."""
    if isinstance(hardware, UnitHardware):
        return {ENERGY: build_unit_workload(hardware.plan, rtl, profile.cycles_mean)}
    build_verifications = _build_stream_verifications if hardware.has_stream else _build_verifications
    workloads = {ENERGY: build_verifications(hardware, rtl, profile)}
    arguments = hardware.plan, profile.curve_index, GROUP_COUNT
    sequences = {"sign_us": list_signing_requests(*arguments)} if "sign_us" in profile.other_cycles else {}
    for key, sequence in (sequences | dict(generate_operation_requests(*arguments))).items():
        cycles = profile.other_cycles[key] / hardware.core_count
        workloads[OPERATION_ENERGY_METRICS[key]] = _build_workload(hardware, rtl, sequence, cycles, {})
    return workloads


def _build_verifications(hardware: CoreHardware, rtl: Rtl, profile: Profile) -> Workload:
    plan, index = hardware.plan, profile.curve_index
    signatures = generate_valid_signatures(
        plan.curves[index], GROUP_COUNT + _WARM_UP_COUNT, key=plan.program_config.required_key
    )
    requests = [plan.select_curve(signature, index) for signature in signatures]
    sequence = RequestSequence(requests[:GROUP_COUNT], requests[GROUP_COUNT:])
    return _build_workload(hardware, rtl, sequence, profile.cycles_mean, profile.cycles_by_phase)


def _build_stream_verifications(hardware: CoreHardware, rtl: Rtl, profile: Profile) -> Workload:
    """Return the requests behind the engine's sustained rate. Its first core stands for all of them."""
    cycles, count = profile.request_cycles[profile.curve_index], 1 + GROUP_COUNT + _TRAILING_COUNT
    workload = build_rate_workload(hardware.packet_format, profile.curve_index, count * hardware.core_count)
    idle_cycles = cycles * hardware.core_count - profile.cycles_mean
    return Workload(
        partial(_send_packets, hardware, rtl, [case for case, _ in workload]),
        _create_replicate_finder(hardware, count, 1, has_idle_phase=True),
        cycles,
        {**profile.cycles_by_phase, IDLE_PHASE: idle_cycles},
        _WATCHED_REGISTERS,
    )


def _build_workload(
    hardware: CoreHardware,
    rtl: Rtl,
    sequence: RequestSequence,
    cycles: float,
    cycles_by_phase: Mapping[str, float],
) -> Workload:
    padding = sequence.measured[: max(0, _WARM_UP_COUNT - len(sequence.warm_up))]
    requests = [*padding, *sequence.warm_up, *sequence.measured]
    run_testbench = partial(_run_requests, hardware, rtl, requests)
    find_replicates = _create_replicate_finder(
        hardware, len(requests), len(requests) - GROUP_COUNT, has_idle_phase=False
    )
    return Workload(run_testbench, find_replicates, cycles, cycles_by_phase, _WATCHED_REGISTERS)


def _run_requests(
    hardware: CoreHardware, rtl: Rtl, requests: Sequence[OperationRequest], recorder: RtlRecorder
) -> None:
    """Run `requests` on each core of `hardware`. The RTL has passed its checks, so results are ignored."""
    plan = hardware.plan
    vectors = [Vector("", request, valid=False) for request in requests for _ in range(hardware.core_count)]
    if hardware.has_stream:
        _send_packets(hardware, rtl, convert_vectors(hardware.packet_format, vectors)[0], recorder)
    elif hardware.bus:
        cases = list(map(BusCase, vectors))
        check_bus_wrapper(rtl, plan, hardware.register_config, hardware.bus, cases, "cxxrtl", recorder)
    else:
        run_core(rtl, plan.interface, requests, max_cycles=plan.cycles_worst, recorder=recorder)


def _send_packets(
    hardware: CoreHardware, rtl: Rtl, cases: Sequence[PacketCase], recorder: RtlRecorder
) -> None:
    transfers = [StreamTransfer(case.beats) for case in cases]
    run_stream(rtl, transfers, max_cycles=count_timeout_cycles(hardware), recorder=recorder)


def _create_replicate_finder(
    hardware: CoreHardware, operation_count: int, warm_up_count: int, has_idle_phase: bool
) -> Callable[[RtlRecorder], Sequence[Replicate]]:
    def find_replicates(recorder: RtlRecorder) -> Sequence[Replicate]:
        operations = list(_split_operations(recorder, hardware.plan.phases_by_word, has_idle_phase))
        if len(operations) != operation_count - 1:
            raise ToolError(f"a core was given {operation_count} operations, but ended {len(operations) + 1}")
        return operations[warm_up_count - 1 :][:GROUP_COUNT]

    return find_replicates


def _split_operations(
    recorder: RtlRecorder, phases_by_word: Mapping[int, str], has_idle_phase: bool
) -> Iterator[Replicate]:
    """Yield the phases of each operation but the first. With `has_idle_phase`, the wait before it is one."""
    (cycles, ready), (_, word_bits) = (
        recorder.trace_register(*recorder.find_watched_registers(suffix)) for suffix in _WATCHED_REGISTERS
    )
    words = np.packbits(word_bits, axis=1, bitorder="little")
    distinct_words, word_indices = np.unique(words.view(f"V{words.shape[1]}").ravel(), return_inverse=True)
    names = [phases_by_word.get(int.from_bytes(bytes(word), "little"), "") for word in distinct_words]
    phases = np.array([*names, IDLE_PHASE])[np.where(ready[:, 0], len(names), word_indices)]
    steps = np.diff(ready[:, 0].astype(np.int8), prepend=0)
    verdicts = np.flatnonzero(steps > 0)
    for first, end in zip(
        verdicts if has_idle_phase else np.flatnonzero(steps < 0), verdicts[1:], strict=False
    ):
        intervals, own = np.stack([cycles[first:end], cycles[first + 1 : end + 1]], axis=1), phases[first:end]
        yield {name: intervals[own == name] for name in dict.fromkeys(own.tolist())}
