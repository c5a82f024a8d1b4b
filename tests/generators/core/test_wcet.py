"""`cycles_worst` against requests that are constructed to maximise the cycle count."""

from pathlib import Path
from statistics import fmean

import pytest

from dse import load_design
from dse.rtl.emit import emit_verilog
from dse.verification.checks import check_core
from dse.verification.vectors.signatures import Vector, compute_expected_verdict, generate_valid_signatures
from models.ecc.ecdsa import VerifyRequest
from models.ecc.recoding import RegularRecoding

CORES_DIRECTORY = Path(__file__).parents[3] / "configs/cores"
HEADLINE_CORES = ["fastest", "efficient", "smallest", "ecp5", "boot"]


def list_worst_case_scalars(recoding, n):
    """Return scalars with the most nonzero digits or, for fixed windows, an exceptional last addition."""
    if not isinstance(recoding, RegularRecoding):
        scalar = sum(1 << position for position in range(recoding.bits - 1, -1, -recoding.width))
        assert sum(map(bool, recoding.recode_scalars(scalar))) >= recoding.max_nonzero_digits - 1
        return [scalar]
    return [k % n for k in range(-(2 << recoding.width), 2 << recoding.width, 2) if k]


def find_slowest_request(plan):
    """With r = 1 both candidates for x are compared, and with u1·G = u2·Q the last addition is a doubling."""
    curve, n = plan.curve, plan.curve.n

    def build_request(u1, u2):
        s = pow(u2, -1, n)
        return VerifyRequest(*curve.multiply(u1 * s, curve.g), u1 * s % n, 1, s)

    u1_candidates, u2_candidates = (
        list_worst_case_scalars(recoding, n) for recoding in plan.microcode.program.recodings
    )
    u1 = max(u1_candidates, key=lambda u1: plan.run_microcode(build_request(u1, u2_candidates[0])).cycles)
    return max(
        (build_request(u1, u2) for u2 in u2_candidates),
        key=lambda request: plan.run_microcode(request).cycles,
    )


@pytest.mark.parametrize("name", HEADLINE_CORES)
def test_cycle_bound_is_near_the_slowest_request_and_the_mean(name):
    plan = load_design(CORES_DIRECTORY / f"{name}.toml").hardware.plan
    mean = fmean(plan.run_microcode(request).cycles for request in generate_valid_signatures(plan.curve, 8))
    max_cycles = plan.run_microcode(find_slowest_request(plan)).cycles
    print(f"{name}: mean {mean:.0f}, slowest {max_cycles}, bound {plan.cycles_worst}")
    assert mean < max_cycles <= plan.cycles_worst <= min(2.5 * mean, 1.4 * max_cycles)


@pytest.mark.slow
@pytest.mark.parametrize("name", HEADLINE_CORES)
def test_rtl_matches_microcode_cycles_on_the_slowest_request(name):
    plan = load_design(CORES_DIRECTORY / f"{name}.toml").hardware.plan
    request = find_slowest_request(plan)
    vector = Vector("slowest", request, compute_expected_verdict(plan.curve, request))
    report = check_core(plan, emit_verilog(plan.create_component(), "ecdsa_core"), [vector])
    assert (report.failures, report.longest) == ((), plan.run_microcode(request).cycles)
