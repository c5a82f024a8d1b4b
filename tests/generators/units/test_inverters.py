import random

import pytest

import dse
from benchmarks.published import PAPER_INVERTER_CYCLES
from dse.rtl.emit import emit_verilog
from dse.verification.checks import check_unit
from dse.verification.simulation.run import run_unit
from dse.verification.vectors.operands import generate_operand_pairs
from generators.options import InverterOptions
from generators.plan import resolve
from generators.plan.unit_plan import plan_inverter
from generators.units.inverters import ALGORITHMS
from models.ecc.standard_curves import STANDARD_CURVES, get_curve
from models.ecc.toy_curves import find_toy_curve
from models.errors import Impossible

VARIANTS = [
    *(InverterOptions(algorithm) for algorithm in ALGORITHMS),
    *(InverterOptions("jump-divstep", steps) for steps in (2, 3)),
    InverterOptions("divstep", constant_time=True),
    InverterOptions("jump-divstep", 4, constant_time=True),
]


def format_test_id(options):
    return "-".join(
        filter(None, (options.algorithm, str(options.steps or ""), options.constant_time and "ct"))
    )


for_each_variant = pytest.mark.parametrize("options", VARIANTS, ids=format_test_id)


def create_inverter(options, *moduli):
    return ALGORITHMS[options.algorithm](moduli, resolve.resolve_inverter_options(options))


@for_each_variant
def test_variant_passes_conformance_suite(options):
    keys = {"steps": options.steps or "auto", "constant_time": bool(options.constant_time)}
    report = dse.check_variant(options.algorithm, keys)
    assert report.failures == ()
    # All divisions mod 13 and mod 19, four on P-256, and the cycle bound for each denominator of nine primes.
    denominator_count = sum(prime - 1 for prime in (3, 5, 7, 17, 31, 127, 257, 1021, 2039))
    assert report.simulated == 13 * 12 + 19 * 18 + 4 + denominator_count


def test_compact_binary_mean_latency_is_below_the_papers():
    n, rng = get_curve("P-256").n, random.Random(2)
    inverter = create_inverter(InverterOptions("compact-binary"), n)
    assert sum(inverter.cycles(n, rng.randrange(1, n)) for _ in range(50)) / 50 < PAPER_INVERTER_CYCLES


def test_standalone_modulus_defaults_to_n():
    curve = find_toy_curve(8, p_above_n=True)
    moduli = [plan_inverter(curve, InverterOptions(modulus=modulus)).modulus for modulus in (None, "n", "p")]
    assert moduli == [curve.n, curve.n, curve.p]


def test_variable_time_algorithm_rejects_constant_time():
    with pytest.raises(Impossible, match="the latency of kaliski depends on its operand"):
        plan_inverter(find_toy_curve(8, p_above_n=True), InverterOptions("kaliski", constant_time=True))


@pytest.mark.slow
@for_each_variant
@pytest.mark.parametrize("modulus", ["p", "n"])
def test_verilog_divides_all_pairs_in_8_bit_field(options, modulus):
    plan = plan_inverter(
        find_toy_curve(8, p_above_n=True), InverterOptions(**vars(options) | {"modulus": modulus})
    )
    report = check_unit(plan, emit_verilog(plan.create_component(), "inverter"), count=2**16)
    assert report.passed, report.failures[:3]
    assert report.simulated == plan.modulus * (plan.modulus - 1)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "curve", "modulus"),
    [
        pytest.param(options, curve, modulus, id=f"{format_test_id(options)}-{curve.name}-{modulus}")
        for index, options in enumerate(VARIANTS)
        for curve, modulus in (
            (get_curve("P-256"), "n"),
            (STANDARD_CURVES[index % len(STANDARD_CURVES)], "p"),
        )
    ],
)
def test_verilog_matches_model_cycles_on_extreme_operands(options, curve, modulus):
    plan = plan_inverter(curve, InverterOptions(**vars(options) | {"modulus": modulus}))
    pairs = [(a, b) for a, b in generate_operand_pairs(plan.modulus, plan.modulus, 400) if b]
    rtl, inverter = emit_verilog(plan.create_component(), "inverter"), create_inverter(options, plan.modulus)
    runs = run_unit(rtl, pairs, bits=inverter.width, interval=None, max_cycles=plan.latency)
    assert list(map(tuple, runs)) == [
        (plan.compute_expected_result(a, b), inverter.cycles(plan.modulus, b)) for a, b in pairs
    ]
