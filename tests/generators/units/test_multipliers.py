from dataclasses import replace
from itertools import count, cycle, product

import pytest

import dse
from dse.rtl.emit import emit_verilog
from dse.verification.checks import check_unit
from dse.verification.conformance.multipliers import ADDENDS, check_products, sample_extreme_operands
from generators.options import MultiplierOptions, OperandWidths
from generators.plan.unit_plan import plan_multiplier
from generators.units.multipliers import ARCHITECTURES, MONTGOMERY_REDUCTIONS
from generators.units.multipliers.factory import create_multiplier
from models.arithmetic.folding import is_sparse
from models.ecc.standard_curves import STANDARD_CURVES, get_curve
from models.ecc.toy_curves import find_toy_curve
from models.errors import Impossible

PLAIN_REDUCTIONS = ("solinas", "table", "barrett")
#: (architecture, reduction, basic multipliers)
VARIANTS = [
    *((architecture, reduction, None) for architecture in ARCHITECTURES for reduction in PLAIN_REDUCTIONS),
    *(("interleaved", reduction, None) for reduction in MONTGOMERY_REDUCTIONS),
    ("karatsuba-1", "solinas", 3),
    ("karatsuba-2", "solinas", 3),
    ("karatsuba-2", "solinas", 9),
]
WORD_SERIAL = [("word-serial", reduction, None) for reduction in MONTGOMERY_REDUCTIONS]

#: The conformance suite requests 1 to 8 stages with both ranges, and omits a depth that is `Impossible`.
#: These are the (ranges, stages) that it may omit for each variant.
UNSUPPORTED_DEPTHS = {
    **{
        (architecture, reduction, None): [("lazy", 8)]  # Barrett's `quotient` cut gives an eighth stage.
        for architecture in ("multiply-then-reduce", "karatsuba-1")
        for reduction in ("solinas", "table")
    },
    **{
        ("interleaved", reduction, None): [("reduced", 8), ("lazy", 7), ("lazy", 8)]
        for reduction in PLAIN_REDUCTIONS
    },
    **{
        ("interleaved", reduction, None): [
            ("reduced", 1),
            ("reduced", 8),
            ("lazy", 1),
            ("lazy", 7),
            ("lazy", 8),
        ]
        for reduction in MONTGOMERY_REDUCTIONS
    },
    ("karatsuba-2", "solinas", 3): [("reduced", 1), ("lazy", 1)],  # The serial level needs its own stage.
}


def format_test_id(variant):
    return "-".join(str(part) for part in variant if part)


for_each_variant = pytest.mark.parametrize("variant", VARIANTS, ids=format_test_id)


def make_options(variant, word, **overrides):
    architecture, reduction, basics = variant
    return MultiplierOptions(
        architecture, OperandWidths(*word), reduction=reduction, basics=basics, **overrides
    )


def assert_products_correct(variant_multiplier, pairs):
    assert set(check_products(variant_multiplier, pairs)) == {None}


@for_each_variant
def test_variant_passes_conformance_suite(variant):
    architecture, reduction, basics = variant
    report = dse.check_variant(architecture, {"reduction": reduction, "basics": basics or "auto"})
    assert report.failures == ()
    # All 5-bit pairs, 11 pairs at each depth, 31 with a full-width word, and 9 on P-256.
    depth_count = 16 - len(UNSUPPORTED_DEPTHS.get(variant, []))
    # A squarer needs an interval of 1, which CIOS and a serial Karatsuba level do not have.
    has_squarer = reduction not in MONTGOMERY_REDUCTIONS and variant != ("karatsuba-2", "solinas", 3)
    assert report.simulated == 32**2 + 11 * depth_count + 31 + 31 * has_squarer + 9


@for_each_variant
def test_narrow_word_supports_expected_depths(variant):
    """The suite retries an `Impossible` case with a full-width word, so its case count cannot show this."""
    architecture, reduction, basics = variant
    if architecture == "interleaved":
        min_stages = 2 if reduction in MONTGOMERY_REDUCTIONS else 1
    else:
        # The limb products take one stage to accumulate, and so does each serial Karatsuba level.
        level_count = {"multiply-then-reduce": 0, "karatsuba-1": 1, "karatsuba-2": 2}[architecture]
        min_stages = 2 + level_count - {None: 0, 3: 1, 9: 2}[basics]
    for ranges, stages in product(("reduced", "lazy"), range(1, 9)):
        options = make_options(variant, (3, 2), tile=OperandWidths(2, 2), ranges=ranges, stages=stages)
        if stages < min_stages or (ranges, stages) in UNSUPPORTED_DEPTHS.get(variant, []):
            with pytest.raises(Impossible, match=f"takes {min_stages} to .* stages, not {stages};"):
                create_multiplier(8191, options)
        else:
            assert create_multiplier(8191, options).stages == stages


@for_each_variant
@pytest.mark.parametrize(
    ("modulus", "word"),
    [
        (29, (3, 2)),
        (8191, (3, 5)),
        (8191, (4, 2)),
        (8191, (4, 4)),
        (8191, (6, 3)),
        (get_curve("P-256").p, (64, 64)),
    ],
    ids=["3x2", "3x5", "4x2", "4x4", "6x3", "64x64"],
)
def test_conformance_words_are_supported(variant, modulus, word):
    assert create_multiplier(modulus, make_options(variant, word)).options.word == word


@pytest.mark.parametrize("options", [{"reduction": "barret"}, {"ranges": "Reduced"}], ids=str)
def test_unknown_option_value_is_rejected(options):
    with pytest.raises(ValueError, match=f"'{next(iter(options.values()))}' is not a valid"):
        create_multiplier(8191, MultiplierOptions(**options))


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_full_width_word_has_interval_of_one(architecture):
    assert create_multiplier(8191, make_options((architecture, None, None), (64, 64))).interval == 1


@pytest.mark.parametrize("reduction", PLAIN_REDUCTIONS)
def test_carry_save_product_is_reduced_correctly(reduction):
    options = make_options(
        ("multiply-then-reduce", reduction, None), (64, 64), tile=OperandWidths(64, 3), carry_save=True
    )
    variant_multiplier = create_multiplier(8191, replace(options, stages=3, ranges="lazy"))
    assert_products_correct(
        replace(variant_multiplier, addends=ADDENDS), sample_extreme_operands(variant_multiplier, 60)
    )


@pytest.mark.parametrize("variant", WORD_SERIAL, ids=format_test_id)
def test_word_serial_multiplies_all_pairs_in_toy_field(variant):
    plan = plan_multiplier(find_toy_curve(6, p_above_n=True), make_options(variant, (5, 5)))
    report = check_unit(plan, emit_verilog(plan.create_component(), "multiplier"), count=2**12)
    assert (report.simulated, report.failures) == (2**12, ())


@pytest.mark.parametrize(
    ("curve", "variant", "word", "interval"),
    [
        ("P-256", ("multiply-then-reduce", None, None), (64, 64), 16),
        ("P-256", ("karatsuba-1", None, None), (128, 128), 3),
        ("P-256", ("karatsuba-2", None, None), (64, 64), 9),
        ("P-256", ("karatsuba-2", None, 3), (32, 64), 6),
        ("P-224", ("interleaved", "montgomery", None), (32, 32), 2 * 7**2 + 7),
        ("P-224", ("interleaved", "tanik", None), (32, 32), 7**2),
        ("brainpoolP256r1", ("interleaved", "tanik", None), (32, 32), 2 * 8**2 + 8),
    ],
)
def test_interval_equals_textbook_word_product_count(curve, variant, word, interval):
    assert plan_multiplier(get_curve(curve), make_options(variant, word)).interval == interval


@pytest.mark.parametrize("curve", STANDARD_CURVES, ids=lambda curve: curve.name)
def test_default_reduction_matches_prime_and_uses_plain_domain(curve):
    plan = plan_multiplier(curve, MultiplierOptions())
    assert (plan.options.reduction == "solinas") == ("brainpool" not in curve.name)
    assert plan.domain == "plain"


@pytest.mark.parametrize(
    ("curve", "variant", "word", "reason"),
    [
        ("brainpoolP256r1", ("interleaved", "solinas", None), (64, 64), "needs a sparse prime"),
        ("P-256", ("karatsuba-1", "tanik", None), (64, 64), "set multiplier.architecture = interleaved"),
        ("P-256", ("karatsuba-1", None, 9), (64, 64), "3 products, too few for 9 basic multipliers"),
        ("P-256", ("karatsuba-2", None, None), (64, 128), "would leave half of a 64x128 basic multiplier"),
        ("P-256", ("word-serial", "barrett", None), (33, 33), "barrett needs a full-width adder"),
    ],
)
def test_impossible_options_report_reason(curve, variant, word, reason):
    with pytest.raises(Impossible, match=reason):
        plan_multiplier(get_curve(curve), make_options(variant, word))


@pytest.mark.slow
@pytest.mark.parametrize("variant", VARIANTS + WORD_SERIAL, ids=format_test_id)
def test_verilog_multiplies_all_pairs_in_8_bit_field(variant):
    word = (5, 5) if variant in WORD_SERIAL else (3, 2)
    curves = (find_toy_curve(8, p_above_n=True, index=index) for index in count())
    curve = next(curve for curve in curves if is_sparse(curve.p) or variant[1] != "solinas")
    plan = plan_multiplier(curve, make_options(variant, word))
    report = check_unit(plan, emit_verilog(plan.create_component(), "multiplier"), count=2**16)
    assert (report.simulated, report.failures) == (2**16, ())


@pytest.mark.slow
@pytest.mark.parametrize("curve", STANDARD_CURVES, ids=lambda curve: curve.name)
@for_each_variant
def test_extreme_products_are_correct_on_standard_curves(variant, curve):
    if variant[1] == "solinas" and "brainpool" in curve.name:
        variant = (variant[0], None, variant[2])
    variant_multiplier = create_multiplier(curve.p, make_options(variant, (50, 72), ranges="lazy"))
    assert_products_correct(
        replace(variant_multiplier, addends=ADDENDS), sample_extreme_operands(variant_multiplier, 8)
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("variant", "curve"),
    [
        pytest.param(variant, curve, id=f"{format_test_id(variant)}-{curve.name}")
        for variant, curve in zip(VARIANTS + WORD_SERIAL, cycle(STANDARD_CURVES[:6]), strict=False)
    ],
)
def test_verilog_multiplies_extreme_operands(variant, curve):
    plan = plan_multiplier(curve, make_options(variant, (60, 60)))
    report = check_unit(plan, emit_verilog(plan.create_component(), "multiplier"))
    assert report.passed, report.failures[:3]
