"""Cores with several curves, in RTL and in the microcode emulator."""

from dataclasses import replace

import pytest
from hypothesis import Phase, assume, given, reject, settings
from hypothesis import strategies as st

from dse import load_design
from dse.rtl.emit import emit_verilog
from dse.verification.checks import check_core
from dse.verification.vectors.signatures import Vector, generate_valid_signatures
from generators.options import CoreOptions, InverterOptions, MultiplierOptions, OperandWidths
from generators.plan.core_plan import plan_core
from models.ecc.standard_curves import get_curve
from models.ecc.toy_curves import find_toy_curve
from models.errors import Impossible
from models.ir.interface import CurveRequest
from models.ir.interpreter import KeyCacheState
from tests.support.lint import list_lint_warnings, list_slang_diagnostics, needs_verilator
from tests.support.strategies import TOY_CURVES, draw_core_plan

WORD_SERIAL = {"multiplier.architecture": "word-serial", "multiplier.word": "7x7"}
INTERLEAVED = {"multiplier.architecture": "interleaved", "multiplier.word": "5x5"}
ALL_OPERATIONS = {
    f"core.{key}": True for key in ("signing", "key_derivation", "compressed_keys", "implicit_keys")
}
TOY_SET = "toy-7-3mod4 + toy-13-3mod4 + toy-9-3mod4"


def plan_design(curve, settings):
    return load_design({"curve": curve, **settings}).hardware.plan


def emit_core(plan):
    return emit_verilog(plan.create_component(), "ecdsa_core")


def assert_rtl_matches_plan(plan):
    rtl = emit_core(plan)
    assert check_core(plan, rtl, cycle_check_count=40).failures == ()
    assert check_core(plan, rtl, stress_seed=1).failures == ()


@pytest.mark.parametrize(
    "settings",
    [
        {**WORD_SERIAL, "multiplier.reduction": "scaled", "core.compact_reconstruction": True},
        INTERLEAVED,
    ],
    ids=["word-serial", "interleaved"],
)
def test_every_operation_is_right_on_every_curve(settings):
    assert_rtl_matches_plan(plan_design(TOY_SET, {**settings, **ALL_OPERATIONS, "core.nonce": "external"}))


@pytest.mark.slow
@pytest.mark.parametrize("datapath", [WORD_SERIAL, INTERLEAVED], ids=["word-serial", "interleaved"])
def test_defended_signer_is_right_on_every_curve(datapath):
    settings = {**datapath, "core.signing": True, "core.key_derivation": True}
    assert_rtl_matches_plan(plan_design("toy-9 + toy-16", settings))


@pytest.mark.slow
@pytest.mark.parametrize("datapath", [WORD_SERIAL, INTERLEAVED], ids=["word-serial", "interleaved"])
def test_eight_curves_share_a_core(datapath):
    assert_rtl_matches_plan(plan_design(" + ".join(f"toy-{bits}" for bits in range(7, 15)), datapath))


@pytest.mark.slow
@pytest.mark.parametrize(
    "settings",
    [
        {
            "core.storage": "sram",
            "multiplier.reduction": "scaled",
            "core.signing": True,
            "core.nonce": "external",
        },
        {"core.method": "jsf"},
        # A number of toy-12 has 18 bits, and its two windows span 20.
        {"core.method": "window", "core.window": 2, "core.base_window": 10},
    ],
    ids=["sram", "jsf", "padding"],
)
def test_word_serial_variants_match_their_plans(settings):
    assert_rtl_matches_plan(
        plan_design("toy-18 + toy-12", {**WORD_SERIAL, "multiplier.word": "6x6", **settings})
    )


@st.composite
def draw_multi_curve_plan(draw):
    """Draw the plan of any core, and add curves to it."""
    single = draw(draw_core_plan())
    others = draw(st.lists(st.sampled_from([limits.curve for limits in TOY_CURVES]), min_size=1, max_size=2))
    curves = list(dict.fromkeys([*others, single.curve]))
    assume(len(curves) > 1)
    multiplier, inverter, core = single.options
    if multiplier.architecture == "word-serial":
        multiplier = replace(multiplier, reduction=draw(st.sampled_from(["tanik", "montgomery", "scaled"])))
    else:
        reduction = draw(st.sampled_from([None, "table", "barrett", "montgomery", "tanik"]))
        multiplier = replace(multiplier, architecture="interleaved", reduction=reduction)
    try:
        plan = plan_core(curves, multiplier, inverter, replace(core, fixed_key=None, other_keys=None))
        assert plan.cycles_worst  # Compilation can raise too.
    except Impossible:
        reject()
    return plan


@pytest.mark.slow
@settings(max_examples=30, phases=[Phase.generate])
@given(draw_multi_curve_plan())
def test_random_cores_match_their_plans(plan):
    assert_rtl_matches_plan(plan)


@pytest.mark.parametrize("architecture", ["word-serial", "interleaved"])
def test_smaller_curve_takes_about_the_cycles_of_its_own_core(architecture):
    def count_cycles(curve, curve_index):
        plan = plan_design(curve, {"multiplier.architecture": architecture, "multiplier.word": "33x33"})
        (request,) = generate_valid_signatures(plan.curves[curve_index], 1)
        run = plan.run_microcode(plan.select_curve(request, curve_index))
        assert run.verdict
        return run.cycles

    small, large = (count_cycles("P-192 + P-384", index) for index in range(2))
    assert small < large / 4
    assert small == pytest.approx(count_cycles("P-192", 0), rel=0.02)


@pytest.mark.parametrize("checks_rtl", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_cached_key_is_not_used_on_another_curve(checks_rtl):
    # The curves differ only in G, so the same point is a key on both.
    first = find_toy_curve(11, p_above_n=True)
    gx, gy = first.multiply(5, first.g)
    curves = [first, replace(first, name="other", gx=gx, gy=gy)]
    multiplier = MultiplierOptions("interleaved", OperandWidths(16, 16))
    plan = plan_core(curves, multiplier, InverterOptions(), CoreOptions("comb", known_keys=2, teeth=2))
    key, key_cache, vectors = first.multiply(9, first.g), KeyCacheState(), []
    for index in (0, 1, 0, 1):
        (request,) = generate_valid_signatures(curves[index], 1, key=key)
        vectors.append(Vector(f"curve {index}", CurveRequest(request, index), True))
    runs = [plan.run_microcode(vector.inputs, key_cache) for vector in vectors]
    assert [run.cycles_by_phase.get("table", 0) > 100 for run in runs] == [True, True, False, False]
    assert all(run.verdict for run in runs)
    if checks_rtl:
        assert check_core(plan, emit_core(plan), vectors).failures == ()


@needs_verilator
@pytest.mark.parametrize(
    "settings",
    [
        WORD_SERIAL,
        {**INTERLEAVED, "multiplier.reduction": "tanik", "core.method": "window", "core.window": 2},
    ],
    ids=["word-serial", "montgomery"],
)
def test_rtl_is_lint_clean(settings, tmp_path):
    verilog = emit_core(plan_design("toy-7 + toy-13", settings)).verilog
    assert list_lint_warnings(verilog, tmp_path) == []
    assert list_slang_diagnostics(verilog) == []


@pytest.mark.parametrize(
    ("names", "multiplier", "core", "reason"),
    [
        (
            ("P-256", "P-384"),
            {},
            {},
            "multiply-then-reduce is wired for one prime, and this core has 2 curves",
        ),
        (
            ("P-256", "brainpoolP256r1"),
            {"architecture": "interleaved", "reduction": "solinas"},
            {},
            "solinas reduction needs a sparse prime",
        ),
        (
            ("P-256", "P-224"),
            {"architecture": "word-serial"},
            {"compressed_keys": True},
            "on P-224 p ≡ 1 mod 4",
        ),
        (("secp256k1", "P-256"), {"architecture": "word-serial"}, {"endomorphism": True}, "P-256"),
        (("P-256", "P-384"), {"architecture": "word-serial"}, {"fixed_key": "02"}, "a point of one curve"),
        (("P-256", "P-384"), {"architecture": "interleaved", "reduction": "scaled"}, {}, "scaled needs"),
        (
            ("P-256", "P-384"),
            {"architecture": "word-serial"},
            {"method": "jsf", "implicit_keys": True, "compact_reconstruction": True},
            "needs core.method = wnaf, not jsf",
        ),
    ],
)
def test_unserved_set_is_impossible(names, multiplier, core, reason):
    with pytest.raises(Impossible, match=reason):
        plan_core(
            list(map(get_curve, names)),
            MultiplierOptions(**multiplier),
            InverterOptions(),
            CoreOptions(**core),
        )
