"""The fault campaign, against a replay in Icarus Verilog and on a core that no single fault can defeat."""

import re
import shutil
import subprocess
from collections import Counter
from dataclasses import replace

import pytest

from dse.verification.campaigns.faults import (
    FaultBatch,
    FaultOutcome,
    FaultyOutput,
    classify_output,
    compute_poisson_bound,
    run_fault_batch,
    summarize_faults,
)
from dse.verification.campaigns.signer import build_signer
from dse.verification.campaigns.state_layout import StateLayout, StoredBit
from generators.core.top import build_core_signature
from models.ecc.ecdsa import sign_digest
from models.programs.operations import SignRequest

pytestmark = pytest.mark.xdist_group("campaigns")

REPLAY_BENCH = """
module bench;
  reg clk = 0, rst, start, key_valid, nonce_valid, hash_valid;
  reg [15:0] priv_key, nonce, msg_hash;
  wire key_accept, nonce_accept, hash_accept;
  wire [31:0] signature;
  ecdsa_core dut(.clk, .rst, .start, .sign(1'b1), .priv_key, .nonce, .msg_hash, .signature,
    .pub_key(32'd0), .msg_sign(32'd0), .pub_key_valid(1'b0), .msg_sign_valid(1'b0),
    .priv_key_valid(key_valid), .nonce_valid, .msg_hash_valid(hash_valid),
    .priv_key_accept(key_accept), .nonce_accept, .msg_hash_accept(hash_accept));
  always @(posedge clk)
    {key_valid, nonce_valid, hash_valid} <=
      {3{start}} | {key_valid, nonce_valid, hash_valid} & ~{key_accept, nonce_accept, hash_accept};
  task step_clock; begin #1 clk = 1; #1 clk = 0; end endtask
  task start_signing; begin
    {rst, start, key_valid, nonce_valid, hash_valid} = 5'b10000; step_clock; rst = 0;
    repeat (ZEROIZATION_CYCLES) step_clock;
    start = 1; step_clock; start = 0;
  end endtask
  initial begin REPLAYS end
endmodule
"""


def run_campaign(signer, fault_count):
    return summarize_faults([run_fault_batch(signer, fault_count, "test")], signer.curve.n)


def format_replay(fault):
    name = f"dut.{fault.register}"
    assignments = "".join(f"{port} = {int(value, 16)}; " for port, value in fault.inputs.items())
    return (
        f"{assignments}start_signing; repeat ({fault.cycle}) step_clock; "
        f"{name} = {name} ^ {fault.bit + 1}'b1 << {fault.bit}; "
        f'repeat ({fault.output_cycle - fault.cycle}) step_clock; #1 $display("%h", signature);\n'
    )


def test_undefended_core_fails(any_core):
    report = run_campaign(any_core.signer, 1003)
    assert report.simulated == sum(report.counts.values()) == 1003
    assert report.counts["same_signature"] > 500
    assert all(report.counts[key] for key in ("timeout", "rejected", "flipped_output", "invalid_escape"))
    assert len(report.escapes) == report.counts["valid_escape"] + report.counts["invalid_escape"]
    assert not report.passed


@pytest.mark.skipif(not shutil.which("iverilog"), reason="needs iverilog")
def test_reported_faults_replay_in_icarus(any_core, tmp_path):
    report = run_campaign(any_core.signer, 200)
    faults = list({fault.register: fault for fault in (*report.escapes, *report.harmless)}.values())[:12]
    bench = REPLAY_BENCH.replace("ZEROIZATION_CYCLES", str(any_core.signer.zeroization_cycles))
    bench = bench.replace("REPLAYS", "".join(map(format_replay, faults)))
    (tmp_path / "bench.sv").write_text(any_core.rtl.verilog + bench)
    subprocess.run(["iverilog", "-g2012", "bench.sv"], cwd=tmp_path, check=True)
    lines = subprocess.check_output(["vvp", "a.out"], cwd=tmp_path, text=True).split()
    # A fault can read a register that nothing has written, which is unknown in Icarus.
    known = [(fault, line) for fault, line in zip(faults, lines, strict=True) if "x" not in line.lower()]
    assert len(known) >= 8
    assert [(str(fault), hex(int(line, 16))) for fault, line in known] == [
        (str(fault), fault.actual["signature"]) for fault, _ in known
    ]


def test_every_stored_bit_of_the_verilog_is_a_target(any_core):
    expected_bits = 0
    for module in any_core.rtl.verilog.split("endmodule"):
        for top_bit, name, last_word in re.findall(
            r"\breg +(?:\[(\d+):0\] +)?(\w+)(?: \[0:(\d+)\])?", module
        ):
            if re.search(rf"\b{name}(\[[^;]*\])? <=", module):
                expected_bits += (int(top_bit or 0) + 1) * (int(last_word or 0) + 1)
    assert run_campaign(any_core.signer, 1).stored_bits == expected_bits


def test_output_before_the_verdict_is_an_escape(core):
    report = run_campaign(core.signer, 4000)
    early = [fault for fault in report.escapes if fault.register == "sequencer.result"]
    verdict_cycle = core.plan.run_microcode(SignRequest(1, 1, 1)).cycles
    assert any(fault.output_cycle < verdict_cycle for fault in early)


def test_core_in_lockstep_passes(core):
    members = build_core_signature(core.plan.interface).members
    widths = {name.removesuffix("_"): member.shape for name, member in members.items()}
    outputs = [name.removesuffix("_") for name, member in members.items() if member.flow.name == "Out"]
    inputs = ["clk", "rst", *(name for name in widths if name not in outputs)]
    ports = [
        f"{'output' if name in outputs else 'input'} [{widths.get(name, 1) - 1}:0] {name}"
        for name in (*inputs, *outputs)
    ]
    verilog = f"module lockstep({', '.join(ports)});\n"
    for name in outputs:
        verilog += f"wire [{widths[name] - 1}:0] a_{name}, b_{name};\n"
        verilog += f"assign {name} = a_{name} == b_{name} && agree ? a_{name} : 0;\n"
    verilog += "wire agree = a_signature == b_signature;\n"
    for copy in "ab":
        connections = [f".{name}({name})" for name in inputs] + [
            f".{name}({copy}_{name})" for name in outputs
        ]
        verilog += f"ecdsa_core {copy}({', '.join(connections)});\n"
    rtl = replace(core.rtl, top="lockstep", verilog=f"{verilog}endmodule\n{core.rtl.verilog}")
    report = run_campaign(build_signer(core.plan, rtl), 1000)
    assert report.passed
    assert report.escapes == report.harmless == ()
    assert report.counts["timeout"] > 50


def test_outputs_are_harmless_only_on_evidence(core):
    request = SignRequest(key=0x1B35, nonce=0x62D9, digest=0x4CA7)

    def sign_request(**changes):
        key, nonce, digest = request._replace(**changes)
        r, s = sign_digest(core.signer.curve, key, digest, nonce)
        return r << 16 | s

    def classify(register_value, signature):
        flipped = StoredBit("register", 3, register_value, 16)
        return classify_output(
            core.signer, request, {"signature": expected}, flipped, {"signature": signature}
        )

    expected = sign_request()
    r, s = divmod(expected, 2**16)
    assert classify(s, expected ^ 8) == classify(r, expected ^ 8 << 16) == "flipped_output"
    assert classify(s, expected ^ 4) == classify(s ^ 0xFFFF, expected ^ 8) == "invalid_escape"
    assert classify(s, r << 16 | core.signer.curve.n - s) == "valid_escape"
    assert classify(request.key, sign_request(key=request.key ^ 8)) == "changed_input"
    assert classify(request.key, sign_request(key=request.key ^ 4)) == "invalid_escape"
    assert classify(request.nonce, sign_request(nonce=request.nonce ^ 8)) == "changed_input"
    assert classify(request.nonce, sign_request(nonce=request.nonce ^ 4)) == "valid_escape"
    assert classify(s, 0) == "invalid_escape"


@pytest.mark.parametrize(
    ("outcome", "count", "group_order", "passed"),
    [
        (FaultOutcome.VALID_ESCAPE, 8, 1009, True),
        (FaultOutcome.VALID_ESCAPE, 9, 1009, False),
        (FaultOutcome.INVALID_ESCAPE, 1, 1009, False),
        (FaultOutcome.VALID_ESCAPE, 1, 2**256, False),
    ],
)
def test_chance_explains_only_a_few_valid_escapes(outcome, count, group_order, passed):
    escapes = [FaultyOutput(outcome, "r0", 0, 0, 1, {}, {}, {})] * count
    batch = FaultBatch(1, Counter({FaultOutcome.REJECTED: 1000, outcome: count}), escapes)
    assert summarize_faults([batch], group_order).passed == passed


@pytest.mark.parametrize(("mean", "quantile"), [(0, 0), (0.001, 0), (1, 5), (2, 8), (10, 21), (1000, 1099)])
def test_poisson_bound_is_the_tabulated_quantile(mean, quantile):
    assert compute_poisson_bound(mean) == quantile


def test_layout_joins_slices_and_names_memory_words():
    layout = StateLayout("element 0 4 4 0 unit r[7:4]\nelement 1 4 0 0 unit r[3:0]\nelement 2 40 0 3 ram\n")
    snapshot = 0xA | 0x5 << 32 | 0x12_3456_789A << 128
    assert layout.bit_count == 128
    assert layout.read_bit(snapshot, 1) == ("unit.r", 5, 0xA5, 8)
    assert layout.read_bit(snapshot, 128 + 35) == ("ram[1]", 35, 0x12_3456_789A, 40)
