"""The leakage check detects each kind of injected leak."""

import re

import pytest

from dse import load_design
from dse.rtl.emit import emit_verilog
from dse.verification.leakage import find_leaks
from dse.verification.simulation.run import ProtocolViolation
from generators.plan.core_plan import plan_core
from models.compiler import zeroization
from models.ir.operands import DividerDenominator
from models.ir.ops import GeneratorOp
from tests.support.signing_oracles import list_equal_time_signings

SIGNER = {"curve": "toy-10", "multiplier.word": "10x10", "core.signing": True}


def find_signer_leaks(mutate=lambda verilog: verilog, nonce="external"):
    hardware = load_design(SIGNER | {"core.nonce": nonce}).hardware
    plan = plan_core(hardware.curve, *hardware.plan.options)
    rtl = emit_verilog(plan.create_component(), "ecdsa_core")
    requests = list_equal_time_signings(plan)
    return find_leaks(plan, type(rtl)(rtl.top, mutate(rtl.verilog)), requests)


def test_signing_core_has_no_leaks():
    assert find_signer_leaks(nonce="hedged") == []


@pytest.mark.slow
def test_generator_without_zeroization_is_detected(monkeypatch):
    flushes = zeroization.generate_flush_ops
    monkeypatch.setattr(
        zeroization,
        "generate_flush_ops",
        lambda *arguments: (op for op in flushes(*arguments) if not isinstance(op, GeneratorOp)),
    )
    leaks = find_signer_leaks(nonce="hedged")
    assert "nonce_generator.hmac_key depends on a secret after a verdict" in leaks
    assert any(leak.startswith("nonce_generator.hash.") for leak in leaks)


def test_unit_without_zeroization_is_detected(monkeypatch):
    flushes = zeroization.generate_flush_ops
    monkeypatch.setattr(
        zeroization,
        "generate_flush_ops",
        lambda *arguments: (
            op for op in flushes(*arguments) if not isinstance(op.destination, DividerDenominator)
        ),
    )
    assert "inverter.d depends on a secret after a verdict" in find_signer_leaks()


def test_missing_zeroization_after_reset_is_detected():
    def disable_zeroization(verilog):
        assert "after_reset <= 1'b1" in verilog
        return verilog.replace("after_reset <= 1'b1", "after_reset <= 1'b0")

    messages = find_signer_leaks(disable_zeroization)
    assert messages
    assert all(leak.endswith("after a reset") for leak in messages)


def get_traced_register():
    """Return the name of a traced register in the top module."""
    plan = load_design(SIGNER | {"core.nonce": "external"}).hardware.plan
    return next(signal.path[0] for signal in plan.traced_signals if len(signal.path) == 1)


def rename_traced_register(verilog):
    return re.sub(rf"\b{get_traced_register()}\b", "renamed", verilog)


def test_missing_traced_signal_fails_the_check():
    with pytest.raises(
        ProtocolViolation, match=f"{get_traced_register()} is a traced signal, but the RTL has no"
    ):
        find_signer_leaks(rename_traced_register)


def test_nonce_dependent_register_address_is_detected():
    def add_secret_address(verilog):
        name, verilog = get_traced_register(), rename_traced_register(verilog)
        spy = f"  reg {name}; always @(posedge clk) if (nonce_accept) {name} <= nonce[0];\n"
        return verilog.replace("endmodule", f"{spy}  (* keep *) wire spy = {name};\nendmodule", 1)

    assert "the trace of instructions and register addresses depends on a secret" in find_signer_leaks(
        add_secret_address
    )
