import re
from dataclasses import replace

import pytest

from dse.verification.stream_checks import check_stream_engine
from dse.verification.vectors.signatures import Vector, generate_random_vectors
from dse.verification.vectors.suite import build_core_suite
from tests.support.engines import elaborate_engine


def test_wrong_verdict_is_reported_with_its_case():
    hardware, rtl = elaborate_engine("four cores")
    vectors = generate_random_vectors(hardware.curve, 8)
    vectors[2] = vectors[2]._replace(valid=False)
    (failure,) = check_stream_engine(hardware, rtl, vectors).failures
    assert failure.startswith("random 2, over the stream: the response is ")
    assert "e196c35a, not " in failure


def test_case_that_no_packet_can_carry_must_be_invalid():
    report = check_stream_engine(
        *elaborate_engine("four cores"), [Vector("a", None, False), Vector("b", None, True)]
    )
    assert (report.simulated, report.rejected_by_host) == (0, 2)
    assert report.failures == ("b: valid, but rejected by the host",)


def test_crafted_cases_pass_and_other_keys_are_rejected_by_the_host():
    hardware, rtl = elaborate_engine("fixed key")
    report = check_stream_engine(hardware, rtl, build_core_suite(hardware.plan))
    assert report.failures == ()
    assert min(report.simulated, report.rejected_by_host) > 40


@pytest.mark.slow
def test_response_that_ignores_backpressure_is_a_violation():
    hardware, rtl = elaborate_engine("plain")
    verilog = re.sub(r"(\.tready\s*\()\s*m_axis_tready", r"\g<1>1'b1", rtl.verilog)
    assert verilog != rtl.verilog
    (failure,) = check_stream_engine(hardware, replace(rtl, verilog=verilog)).failures
    assert failure.endswith("m_axis changes before tready")
