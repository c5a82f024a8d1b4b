from statistics import fmean

import pytest

from dse.evaluation.stream_rates import estimate_request_cycles, measure_request_cycles
from dse.verification.simulation.stream import StreamTransfer, count_timeout_cycles, run_stream
from dse.verification.vectors.packet_suite import build_rate_workload
from generators.stream.timing import RESTART_CYCLES
from tests.support.engines import elaborate_engine


def simulate_workload(name, count):
    """Return the simulated cycles per request after the first four, and their mean cycles in a core."""
    hardware, rtl = elaborate_engine(name)
    workload = build_rate_workload(hardware.packet_format, 0, 4 + count)
    transfers = [StreamTransfer(case.beats) for case, _ in workload]
    responses = run_stream(rtl, transfers, max_cycles=count_timeout_cycles(hardware))
    cycles_mean = fmean(hardware.plan.run_microcode(request).cycles for _, request in workload[4:])
    return (responses[-1].cycle - responses[3].cycle) / count, cycles_mean


def test_one_core_adds_only_the_restart_to_each_verification():
    simulated, cycles_mean = simulate_workload("three curves", 20)
    assert simulated == pytest.approx(cycles_mean + RESTART_CYCLES)


def test_four_cores_sustain_almost_four_times_the_rate_of_one():
    simulated, cycles_mean = simulate_workload("four cores", 400)
    assert 3.8 <= (cycles_mean + RESTART_CYCLES) / simulated <= 4.01
    measured = measure_request_cycles(*elaborate_engine("four cores"), 0, cycles_mean)
    assert measured == pytest.approx(simulated, rel=0.01)


def test_hashing_limits_the_rate_of_a_fast_core():
    simulated, cycles_mean = simulate_workload("fixed key", 20)
    estimate = estimate_request_cycles(elaborate_engine("fixed key")[0], 0, cycles_mean)
    # A message of 256 bytes has 5 blocks of 64 rounds.
    assert cycles_mean < 5 * 64 < estimate <= simulated < 1.1 * estimate
