"""Whole cores, simulated in RTL on toy curves."""

from dataclasses import replace
from itertools import product
from pathlib import Path

import pytest
from hypothesis import Phase, given, settings

from dse import load_design
from dse.rtl.emit import emit_verilog
from dse.verification.checks import check_core
from dse.verification.leakage import find_leaks
from dse.verification.simulation.run import run_core
from generators.options import CoreOptions, InverterOptions, MultiplierOptions, OperandWidths
from generators.plan.core_plan import plan_core
from models.ecc import ecdsa
from models.ecc.toy_curves import find_toy_curve
from tests.support.signing_oracles import list_equal_time_signings
from tests.support.strategies import draw_core_plan

CORES_DIRECTORY = Path(__file__).parents[3] / "configs/cores"


def assert_rtl_matches_plan(plan):
    """Check each vector's verdict, port protocol and cycle count; then again with randomised handshakes."""
    rtl = emit_verilog(plan.create_component(), "ecdsa_core")
    assert check_core(plan, rtl, cycle_check_count=1000).failures == ()
    assert check_core(plan, rtl, stress_seed=1).failures == ()


@settings(max_examples=8, phases=[Phase.generate])
@given(draw_core_plan())
def test_random_core_matches_its_plan(plan):
    assert_rtl_matches_plan(plan)


@pytest.mark.slow
@settings(max_examples=60, phases=[Phase.generate])
@given(draw_core_plan())
def test_many_random_cores_match_their_plans(plan):
    assert_rtl_matches_plan(plan)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("multiplier", "core"),
    [
        (MultiplierOptions("word-serial", OperandWidths(6, 6)), {"sau_terms": 4}),
        (MultiplierOptions(), {"storage": "ram", "squarers": 1, "fused_addend": True, "sau_terms": 4}),
        (MultiplierOptions(), {"method": "comb", "teeth": 2, "multipliers": 2, "sau_terms": 3}),
    ],
    ids=["word-serial", "ram", "flops"],
)
def test_traced_signals_exist_in_the_rtl(multiplier, core):
    plan = plan_core(
        find_toy_curve(10, p_above_n=True), multiplier, InverterOptions(), CoreOptions(signing=True, **core)
    )
    requests = list_equal_time_signings(plan)
    assert len(plan.traced_signals) >= 3
    assert find_leaks(plan, emit_verilog(plan.create_component(), "ecdsa_core"), requests) == []


@pytest.mark.parametrize("p_above_n", [True, False])
@pytest.mark.parametrize(
    ("name", "key_count"),
    [("paper-mtr-64x64", 3), ("smallest", 1), pytest.param("smallest", 3, marks=pytest.mark.slow)],
)
def test_verdict_is_correct_for_every_signature_and_hash(name, key_count, p_above_n):
    curve = find_toy_curve(5, p_above_n=p_above_n)
    multiplier, inverter, core = load_design(CORES_DIRECTORY / f"{name}.toml").hardware.plan.options
    # Words and windows shrink with the curve, so that a number is still several words.
    word = OperandWidths(6, 6) if name == "smallest" else OperandWidths(2, 2)
    plan = plan_core(
        curve, replace(multiplier, word=word, reduction=None), inverter, replace(core, base_window=3)
    )
    public_keys = [curve.multiply(d, curve.g) for d in (5, 1, -1)[:key_count]]
    requests = [
        ecdsa.VerifyRequest(*key, *scalars) for key in public_keys for scalars in product(range(32), repeat=3)
    ]
    runs = run_core(
        emit_verilog(plan.create_component(), "ecdsa_core"),
        plan.interface,
        requests,
        max_cycles=plan.cycles_worst,
        jobs=2,
    )
    assert [run.verdict for run in runs] == [ecdsa.verify_signature(curve, request) for request in requests]
    assert sum(run.verdict for run in runs) > 10 * curve.n * key_count
