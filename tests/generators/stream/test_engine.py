import hashlib
from pathlib import Path

import pytest
from cocotb_tools.check_results import get_results
from cocotb_tools.runner import get_runner

from dse.verification.simulation.stream import StreamTransfer, count_timeout_cycles, run_stream
from dse.verification.stream_checks import check_stream_engine, compare_responses
from dse.verification.vectors.packets import PacketCaseBuilder
from dse.verification.vectors.signatures import truncate_digest
from generators.stream.packets import split_beats
from models.ecc.ecdsa import VerifyRequest, sign_digest
from tests.support.bundles import require_programs
from tests.support.engines import FIXED_PRIVATE_KEY, elaborate_engine
from tests.support.lint import list_lint_warnings, list_slang_diagnostics, needs_verilator


def run_beats(name, packets, stall_seed=0):
    hardware, rtl = elaborate_engine(name)
    transfers = [StreamTransfer(beats) for beats in packets]
    return run_stream(rtl, transfers, max_cycles=count_timeout_cycles(hardware), stall_seed=stall_seed)


@require_programs("iverilog")
def test_engine_conforms_to_third_party_stream_model(tmp_path, monkeypatch):
    (_, rtl), runner = elaborate_engine("all operations"), get_runner("icarus")
    (tmp_path / "engine.v").write_text(rtl.verilog)
    monkeypatch.syspath_prepend(Path(__file__).parents[3])
    runner.build(
        sources=[tmp_path / "engine.v"], hdl_toplevel=rtl.top, build_dir=tmp_path, timescale=("1ns", "1ps")
    )
    environment = {"ENGINE": "all operations", "COCOTB_LOG_LEVEL": "WARNING"}
    results = runner.test("tests.generators.stream.cocotb_stream_bench", rtl.top, extra_env=environment)
    assert get_results(results) == (5, 0)


@pytest.mark.parametrize(
    "name", ["four cores", "fixed key", "three curves", pytest.param("hedged signer", marks=pytest.mark.slow)]
)
def test_built_in_packets_pass_under_stalls_and_resets(name):
    for seed in range(8):
        report = check_stream_engine(*elaborate_engine(name), seed=seed)
        assert report.failures == ()
        assert report.simulated > 25


@pytest.mark.slow
@needs_verilator
def test_built_in_packets_pass_from_a_random_initial_state():
    assert check_stream_engine(*elaborate_engine("four cores"), simulator="verilator").failures == ()


def test_digest_of_every_length_is_truncated():
    builder = PacketCaseBuilder(elaborate_engine("four cores")[0].packet_format)
    cases = [builder.build_digest_case(length)[0] for length in range(1, 65)]
    assert list(compare_responses(cases, run_beats("four cores", [case.beats for case in cases]))) == []


def test_message_of_every_length_verifies_under_the_fixed_key():
    hardware, _ = elaborate_engine("fixed key")
    curve, packet_format, packets = hardware.curve, hardware.packet_format, []
    for length in range(200):
        message = bytes(range(length))
        digest = truncate_digest(curve, hashlib.sha256(message).digest())
        signatures = (sign_digest(curve, FIXED_PRIVATE_KEY, digest, nonce) for nonce in range(2, 9))
        request = VerifyRequest(*packet_format.required_key, digest, *next(filter(None, signatures)))
        packets.append(split_beats(packet_format.encode_request(request, tag=length, message=message)))
    responses = [packet_format.decode_response(packet) for packet, _ in run_beats("fixed key", packets)]
    assert [(response.tag, response.is_accepted) for response in responses] == [
        (tag, True) for tag in range(200)
    ]


def test_last_word_may_have_no_byte():
    case, _ = PacketCaseBuilder(elaborate_engine("four cores")[0].packet_format).build_digest_case(64)
    beats = [*(beat._replace(is_last=False) for beat in case.beats), *split_beats(b"")]
    assert list(compare_responses([case], run_beats("four cores", [beats]))) == []


@needs_verilator
@pytest.mark.parametrize(
    ("name", "reset"),
    [("four cores", "sync-high"), ("all operations", "sync-high"), ("fixed key", "async-low")],
)
def test_rtl_is_lint_clean(tmp_path, name, reset):
    _, rtl = elaborate_engine(name, reset=reset)
    assert list_lint_warnings(rtl.verilog, tmp_path) == []
    assert list_slang_diagnostics(rtl.verilog) == []
