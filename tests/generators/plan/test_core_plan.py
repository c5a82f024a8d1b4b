"""Core plans: option resolution, compilation to correct microcode, and the program key."""

import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from statistics import fmean

import pytest
from hypothesis import given, settings

from benchmarks.published import PAPER_CYCLES
from dse import load_design
from dse.verification.vectors.signatures import generate_valid_signatures
from dse.verification.vectors.suite import build_core_suite
from generators.options import (
    CoreOptions,
    EncodedPublicKey,
    InverterOptions,
    MultiplierOptions,
    OperandWidths,
)
from generators.plan.core_plan import plan_core
from models.compiler.driver import lower_program
from models.ecc.standard_curves import get_curve
from models.errors import Impossible, RangeOverflow
from models.ir.interpreter import KeyCacheState
from models.programs.core import trace_core_program
from tests.support.strategies import draw_core_plan

P256 = get_curve("P-256")
CORES_DIRECTORY = Path(__file__).parents[3] / "configs/cores"
PIPELINED_MULTIPLIER = MultiplierOptions(word=OperandWidths(256, 256), stages=3, ranges="lazy")


def measure_mean_cycles(plan):
    return fmean(plan.run_microcode(request).cycles for request in generate_valid_signatures(plan.curve, 4))


@settings(max_examples=60)
@given(draw_core_plan())
def test_microcode_is_correct_and_within_its_cycle_bound(plan):
    key_cache = KeyCacheState()
    for name, request, valid, output in build_core_suite(plan):
        run = plan.run_microcode(request, key_cache)
        assert (run.verdict, run.output) == (valid, output if valid else ()), name
        assert sum(run.cycles_by_phase.values()) == run.cycles <= plan.cycles_worst, name


@given(draw_core_plan())
def test_option_resolution_is_idempotent(plan):
    assert plan_core(plan.curve, *plan.options).options == plan.options


def test_paper_core_is_within_the_published_cycle_count():
    assert (
        measure_mean_cycles(load_design(CORES_DIRECTORY / "paper-mtr-64x64.toml").hardware.plan)
        <= PAPER_CYCLES["paper-mtr-64x64"]
    )


@pytest.mark.parametrize(
    "optimisation",
    [
        {"forwarding": True},
        {"overlap": True},
        {"fused_addend": True},
        {"formulas": "cached"},
    ],
    ids=str,
)
def test_optimisation_reduces_cycles(optimisation):
    baseline = CoreOptions(method="wnaf", forwarding=False, overlap=False)
    before, after = (
        measure_mean_cycles(plan_core(P256, PIPELINED_MULTIPLIER, InverterOptions(), options))
        for options in (baseline, replace(baseline, **optimisation))
    )
    assert after < before


def test_squarer_reduces_cycles_of_a_multiplier_bound_core():
    options = CoreOptions(method="window", formulas="modified", sau_terms=3, fused_addend=True)
    before, after = (
        measure_mean_cycles(
            plan_core(P256, PIPELINED_MULTIPLIER, InverterOptions(), replace(options, squarers=count))
        )
        for count in (0, 1)
    )
    assert after < before


def test_registers_are_no_wider_than_range_analysis_needs():
    plan = plan_core(P256, MultiplierOptions(ranges="lazy"), InverterOptions(), CoreOptions())
    machine = plan.microcode.machine
    narrower_machine = replace(
        machine, register_range=machine.register_range._replace(high=machine.register_range.high // 2)
    )
    lower_program(trace_core_program(P256, plan.program_config), machine)
    with pytest.raises(RangeOverflow, match="more than a register has"):
        lower_program(trace_core_program(P256, plan.program_config), narrower_machine)


@pytest.mark.parametrize(
    ("multiplier", "inverter", "core", "message"),
    [
        ({"architecture": "word-serial", "word": OperandWidths(16, 32)}, {}, {}, "square word"),
        ({"architecture": "word-serial"}, {"algorithm": "divstep"}, {}, "set inverter.algorithm = fermat"),
        ({"stages": 1}, {}, {}, "stages, not 1"),
        ({}, {}, {"squarers": 1}, "as wide as the field"),
        ({}, {"algorithm": "fermat"}, {"mod_n_word": 0}, "needs products mod n"),
        ({}, {}, {"method": "window", "window": 5, "base_window": 4}, "at least core.window"),
        ({}, {}, {"window": 1}, "core.window must be 2 to"),
        ({}, {"algorithm": "kaliski"}, {"signing": True}, "needs a constant-time inverter"),
        ({}, {"constant_time": False}, {"signing": True}, "needs a constant-time inverter"),
        ({}, {}, {"signing": True, "mod_n_word": 0}, "core.signing = true needs products mod n"),
        ({}, {}, {"key_derivation": True}, "needs a signing core"),
        ({}, {}, {"endomorphism": True}, "P-256 has no cheap endomorphism"),
        (
            {},
            {},
            {"method": "jsf", "shared_storage": True, "signing": True},
            "set core.shared_storage = false",
        ),
        ({}, {}, {"method": "jsf", "endomorphism": True}, "jsf does not support core.endomorphism"),
        ({}, {}, {"other_keys": False}, "set core.fixed_key"),
        ({}, {}, {"fixed_key": EncodedPublicKey("04" + "01" * 64)}, "not a point of P-256"),
    ],
)
def test_invalid_options_raise_impossible_with_the_reason(multiplier, inverter, core, message):
    with pytest.raises(Impossible, match=message):
        plan_core(P256, MultiplierOptions(**multiplier), InverterOptions(**inverter), CoreOptions(**core))


def test_compressed_keys_are_rejected_where_p_is_1_mod_4():
    with pytest.raises(Impossible, match="on P-224 p ≡ 1 mod 4"):
        plan_core(
            get_curve("P-224"), PIPELINED_MULTIPLIER, InverterOptions(), CoreOptions(compressed_keys=True)
        )


def plan_jsf_core(multiplier=(), inverter=(), core=()):
    multiplier_options = MultiplierOptions(**{"stages": 3, "ranges": "lazy", **dict(multiplier)})
    return plan_core(
        P256, multiplier_options, InverterOptions(**dict(inverter)), CoreOptions("jsf", **dict(core))
    )


def list_schedule(plan):
    return [
        (len(instruction.scheduled_ops), instruction.cycles) for instruction in plan.microcode.instructions
    ]


def test_plans_with_equal_program_keys_have_equal_schedules():
    first = plan_jsf_core()
    second = plan_jsf_core(
        {"architecture": "interleaved"}, {"algorithm": "kaliski"}, {"shared_storage": True}
    )
    assert len({first.program_key, second.program_key}) == 1
    assert list_schedule(first) == list_schedule(second)


@pytest.mark.parametrize(
    "change",
    [
        {"multiplier": {"stages": 4}},
        {"multiplier": {"word": OperandWidths(32, 64)}},
        {"multiplier": {"ranges": "reduced"}},
        {"multiplier": {"architecture": "word-serial"}},
        {"inverter": {"algorithm": "fermat"}},
        {"core": {"sau_terms": 3}},
        {"core": {"forwarding": False}},
        {"core": {"formulas": "cached"}},
    ],
    ids=str,
)
def test_program_key_depends_on_what_the_compiler_reads(change):
    assert plan_jsf_core(**change).program_key != plan_jsf_core().program_key


def test_program_key_of_a_signing_core_depends_on_the_inverter():
    first, second = (
        plan_jsf_core(inverter={"algorithm": algorithm}, core={"signing": True})
        for algorithm in ("divstep", "jump-divstep")
    )
    assert first.program_key != second.program_key


def test_rtl_is_independent_of_the_hash_seed():
    script = (
        "import sys, hashlib, dse; from amaranth.back import rtlil;"
        "core = dse.load_design(sys.argv[1]).hardware.plan.create_component();"
        "print(hashlib.sha256(rtlil.convert(core, emit_src=False).encode()).hexdigest())"
    )
    command = [sys.executable, "-c", script, CORES_DIRECTORY / "ecp5.toml"]
    digests = {subprocess.check_output(command, env=os.environ | {"PYTHONHASHSEED": seed}) for seed in "12"}
    assert len(digests) == 1
