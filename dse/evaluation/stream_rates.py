"""The sustained rate of an AXI4-Stream engine, as the mean number of cycles between two responses."""

from collections.abc import Sequence
from statistics import fmean

from dse.errors import ToolError
from dse.evaluation.profiling import Profile
from dse.rtl.source import Rtl
from dse.study.hardware import CoreHardware
from dse.verification.simulation.run import ProtocolViolation
from dse.verification.simulation.stream import StreamTransfer, count_timeout_cycles, run_stream
from dse.verification.stream_checks import compare_responses
from dse.verification.vectors.packet_suite import build_rate_workload
from generators.plan.engine_plan import TIMED_MESSAGE_BYTES
from generators.stream.timing import RESTART_CYCLES, count_parser_cycles

#: Simulation time grows at least with N², so the number of timed requests is this over N², within limits.
_SAMPLE_BUDGET, _MIN_SAMPLES, _MAX_SAMPLES = 2**20, 8, 200
_MIN_SAMPLES_PER_CORE = 3


def list_request_cycles(hardware: CoreHardware, profile: Profile) -> Sequence[float]:
    """Return, for each curve, the cycles that one more verification adds when they run back to back.

    A stream's are as simulated or, for a predicted `profile`, estimated.
    """
    if not hardware.has_stream:
        return profile.curve_means
    return profile.request_cycles or [
        estimate_request_cycles(hardware, *item) for item in enumerate(profile.curve_means)
    ]


def estimate_request_cycles(hardware: CoreHardware, curve_index: int, cycles_mean: float) -> float:
    """Return a lower bound on the cycles per request, if a verification takes a core `cycles_mean`."""
    parser_cycles = count_parser_cycles(
        hardware.packet_format, hardware.hash_config, curve_index, TIMED_MESSAGE_BYTES
    )
    return max((cycles_mean + RESTART_CYCLES) / hardware.core_count, parser_cycles)


def measure_request_cycles(hardware: CoreHardware, rtl: Rtl, curve_index: int, cycles_mean: float) -> float:
    """Return the cycles per request of `rtl` on verifications that arrive back to back, with no stall.

    The first request of each core fills the pipeline, and is not timed. The others are a small sample, so
    the difference between their mean cycles in a core and `cycles_mean` is corrected for.
    """
    core_count, order_bits = hardware.core_count, hardware.packet_format.curves[curve_index].n.bit_length()
    sample_count = min(max(_SAMPLE_BUDGET // order_bits**2, _MIN_SAMPLES), _MAX_SAMPLES)
    sample_count = core_count * max(-(-sample_count // core_count), _MIN_SAMPLES_PER_CORE)
    workload = build_rate_workload(hardware.packet_format, curve_index, core_count + sample_count)
    cases = [case for case, _ in workload]
    try:
        transfers = [StreamTransfer(case.beats) for case in cases]
        responses = run_stream(rtl, transfers, max_cycles=count_timeout_cycles(hardware))
    except ProtocolViolation as violation:
        raise ToolError(f"the engine fails at full rate: {violation}") from None
    if failure := next(compare_responses(cases, responses), None):
        raise ToolError(f"the engine fails at full rate: {failure}")
    simulated = (responses[-1].cycle - responses[core_count - 1].cycle) / sample_count
    requests = (hardware.plan.select_curve(request, curve_index) for _, request in workload[core_count:])
    sample_mean = fmean(hardware.plan.run_microcode(request).cycles for request in requests)
    corrected = simulated + (cycles_mean - sample_mean) / core_count
    return max(corrected, estimate_request_cycles(hardware, curve_index, cycles_mean))
