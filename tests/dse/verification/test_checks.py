from types import SimpleNamespace

import pytest

from dse.verification.checks import check_core, check_unit
from dse.verification.vectors.operands import generate_operand_pairs
from dse.verification.vectors.signatures import Vector
from models.ecc.ecdsa import VerifyRequest

ODD, EVEN = VerifyRequest(1, 0, 0, 7, 0), VerifyRequest(0, 0, 0, 2, 0)


def test_correct_core_passes(build_core_rtl, core_plan):
    vectors = [Vector("odd", ODD, True), Vector("even", EVEN, False), Vector("bad DER", None, False)]
    report = check_core(core_plan, build_core_rtl(), vectors)
    assert report.passed
    assert (report.simulated, report.rejected_by_host, report.longest) == (2, 1, 12)


def test_wrong_verdicts_are_reported_by_name(build_core_rtl, core_plan):
    vectors = [Vector("odd", ODD, False), Vector("even", EVEN, True), Vector("too long", None, True)]
    assert check_core(core_plan, build_core_rtl(), vectors).failures == (
        "too long: valid, but rejected by the host",
        "odd: invalid, but accepted",
        "even: valid, but rejected",
    )


def test_cycle_mismatch_with_the_plan_fails(build_core_rtl, core_plan):
    core_plan.run_microcode = lambda inputs, keys: SimpleNamespace(
        cycles=7, cycles_after_input={"msg_hash": 6}
    )
    vectors = [Vector("even", EVEN, False)] * 50 + [Vector("odd", ODD, True)]
    assert check_core(core_plan, build_core_rtl(), vectors).failures == (
        "odd: 12 cycles in the RTL, but 7 in the model",
    )


def test_exceeding_cycles_worst_fails(build_core_rtl, core_plan):
    core_plan.cycles_worst = 11
    [failure] = check_core(
        core_plan, build_core_rtl(), [Vector("even", EVEN, False), Vector("odd", ODD, True)]
    ).failures
    assert failure.startswith("odd: verif_ready does not rise")


def test_correct_multiplier_passes(build_multiplier_rtl, multiplier_plan):
    report = check_unit(multiplier_plan, build_multiplier_rtl())
    assert report.passed
    assert (report.simulated, report.longest) == (5000, 1)


def test_rare_fault_is_reported_with_its_operands(build_multiplier_rtl, multiplier_plan):
    rtl = build_multiplier_rtl("a * b", "a * b + (a[31:0] == 32'hffff0000 && b[15:0] == 0)")
    report = check_unit(multiplier_plan, rtl)
    assert "ffff0000, b = 0x" in report.failures[0]


@pytest.mark.parametrize(
    ("key", "value", "failure"), [("bound", 2**79, "is not below"), ("latency", 0, "done does not rise")]
)
def test_unit_exceeding_its_bound_or_latency_fails(
    build_multiplier_rtl, multiplier_plan, key, value, failure
):
    setattr(multiplier_plan, key, value)
    assert failure in check_unit(multiplier_plan, build_multiplier_rtl()).failures[0]


def test_operand_pairs_are_exhaustive_or_include_the_extremes():
    assert len(set(generate_operand_pairs(31, 62, 5000))) == 62 * 62
    pairs = generate_operand_pairs(2**61 - 1, 2**62, 500)
    assert {(2**62 - 1, 2**62 - 1), (2**61 - 1, 0)} <= set(pairs)
    assert all(0 <= value < 2**62 for pair in pairs for value in pair)
