"""Cores with `core.storage = "sram"`, simulated in RTL on toy curves."""

import re
from dataclasses import replace
from itertools import takewhile

import pytest
from hypothesis import Phase, assume, given, settings

from dse.flows.srams import find_srams
from dse.rtl.emit import emit_verilog
from dse.verification.checks import check_core
from generators.options import CoreOptions, InverterOptions, MultiplierOptions, OperandWidths
from generators.plan.core_plan import plan_core
from models.ecc.toy_curves import find_toy_curve
from models.errors import Impossible
from models.ir.operands import VirtualRegister
from tests.support.lint import list_lint_warnings, list_slang_diagnostics, needs_verilator
from tests.support.strategies import draw_core_plan

WORD_SERIAL = MultiplierOptions("word-serial", OperandWidths(6, 6))


def plan_sram_core(multiplier, curve_bits=(10,), **core):
    curves = [find_toy_curve(bits, p_above_n=True) for bits in curve_bits]
    return plan_core(curves, multiplier, InverterOptions(), CoreOptions(storage="sram", **core))


def emit_with_volatile_reads(plan):
    """Return RTL whose SRAMs drive garbage in each cycle that follows no read, as their contract allows."""
    rtl = emit_verilog(plan.create_component(), "ecdsa_core")
    read = "read_data <= words[address];"
    assert rtl.verilog.count(read) == len(find_srams(rtl.verilog)) > 0
    return replace(rtl, verilog=rtl.verilog.replace(read, f"{read} else read_data <= ~{{64{{address}}}};"))


@pytest.mark.parametrize(
    ("multiplier", "core"),
    [
        (WORD_SERIAL, {"method": "wnaf", "window": 3, "base_window": 4, "curve_bits": (14, 8)}),
        (WORD_SERIAL, {"method": "comb", "teeth": 2, "known_keys": 2, "signing": True}),
        (MultiplierOptions(), {"method": "comb", "teeth": 2, "known_keys": 2}),
    ],
    ids=["streamed scalars of two curves", "signing and key cache", "full-width key cache"],
)
def test_core_matches_its_plan(multiplier, core):
    plan = plan_sram_core(multiplier, **core)
    assert check_core(plan, emit_with_volatile_reads(plan), cycle_check_count=20).failures == ()


@pytest.mark.slow
@settings(max_examples=25, phases=[Phase.generate])
@given(draw_core_plan())
def test_random_cores_match_their_plans(plan):
    multiplier, inverter, core = plan.options
    assume(core.known_keys or multiplier.architecture == "word-serial")
    plan = plan_core(plan.curve, multiplier, inverter, replace(core, storage="sram"))
    assert check_core(plan, emit_with_volatile_reads(plan), stress_seed=1).failures == ()


@needs_verilator
def test_every_writable_memory_is_an_sram_and_lints_clean(tmp_path):
    plan = plan_sram_core(WORD_SERIAL, method="wnaf")
    verilog = emit_verilog(plan.create_component(), "ecdsa_core").verilog
    shapes = {sram.name: (sram.width, sram.depth) for sram in find_srams(verilog)}
    row_count = plan.microcode.register_count + 2
    assert shapes["ecdsa_core__registers"] == (6, 3 * row_count)
    assert len(re.findall(r"reg .* \[0:\d+\];", verilog)) == len(shapes) == 2
    assert list_lint_warnings(verilog, tmp_path) == list_slang_diagnostics(verilog) == []


def test_zeroization_reads_each_register_after_it_last_writes_it():
    """Otherwise the output latch of a bank that holds only such registers would keep a secret."""
    instructions = plan_sram_core(WORD_SERIAL, signing=True).microcode.instructions
    prologue = takewhile(lambda instruction: not instruction.condition, instructions)
    written, unread = set(), set()
    for op in (scheduled.op for instruction in prologue for scheduled in instruction.scheduled_ops):
        unread -= {source.index for source in op.operands if isinstance(source, VirtualRegister)}
        if isinstance(op.destination, VirtualRegister) and op.destination.index:
            written.add(op.destination.index)
            unread.add(op.destination.index)
    assert len(written) > 5
    assert unread == set()


def test_full_width_core_without_key_cache_is_impossible():
    with pytest.raises(Impossible, match=r"core\.storage = sram needs .* word-serial"):
        plan_sram_core(MultiplierOptions(), method="wnaf")
