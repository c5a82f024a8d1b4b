"""Hypothesis strategies for cores on toy curves.

Every design is valid by construction, so an `Impossible` from the generator fails the test that drew it.
"""

from itertools import product
from math import ceil
from typing import NamedTuple

from hypothesis import strategies as st

from dse.study.schema import OPTIONS
from generators.options import (
    CoreOptions,
    EncodedPublicKey,
    InverterOptions,
    MultiplierOptions,
    OperandWidths,
)
from generators.plan.core_plan import plan_core
from models.ecc.curves import Curve
from models.ecc.standard_curves import build_gls_curve
from models.ecc.toy_curves import find_toy_curve


class ToyCurveLimits(NamedTuple):
    """A curve, and the largest digits for which its small order n leaves every table entry finite."""

    curve: Curve
    #: The most teeth with one comb, and with two.
    max_teeth: tuple[int, int] = (3, 3)
    #: The widest fixed window with the endomorphism, or 0 if the curve has none. A wNAF allows one more bit.
    max_endomorphism_window: int = 0


TOY_CURVES = [
    ToyCurveLimits(find_toy_curve(7, p_above_n=True, zero_x=True), max_teeth=(3, 1)),
    ToyCurveLimits(find_toy_curve(7, p_above_n=False, a=0), max_teeth=(2, 1), max_endomorphism_window=2),
    ToyCurveLimits(find_toy_curve(8, p_above_n=True, a=5, same_length=False), max_teeth=(3, 2)),
    ToyCurveLimits(find_toy_curve(8, p_above_n=False, same_length=False), max_teeth=(3, 1)),
    ToyCurveLimits(find_toy_curve(11, p_above_n=True)),
    ToyCurveLimits(find_toy_curve(12, p_above_n=True, a=0), max_endomorphism_window=5),
    ToyCurveLimits(build_gls_curve("toy", 47, 22, 5), max_endomorphism_window=4),
]
WORDS = [OperandWidths(a, b) for a, b in product((3, 5, 6, 16), (4, 16))]
KARATSUBA_LEVELS = {"karatsuba-1": 1, "karatsuba-2": 2}
ONE_IN_THREE = st.sampled_from([False, False, True])


def sample_option(key):
    return st.sampled_from(list(OPTIONS[key].allowed_values))


def list_valid_words(architecture, field_bits):
    """A Karatsuba word covers either the whole field, or less than two of its parts."""
    if architecture == "word-serial":
        return [OperandWidths(bits, bits) for bits in (5, 6, 16)]
    if architecture not in KARATSUBA_LEVELS:
        return WORDS
    part_bits = ceil(field_bits / 2 ** KARATSUBA_LEVELS[architecture])
    return [word for word in WORDS if min(word) >= field_bits or min(max(word), field_bits) < 2 * part_bits]


def list_valid_stages(architecture, word, ranges, field_bits):
    """Return the pipeline depths from 2 to 5 that the multiplier must support."""
    is_single_step = min(word) >= field_bits
    if architecture in KARATSUBA_LEVELS:
        # A product in several steps takes one more stage for each level of accumulation.
        has_one_accumulator = architecture == "karatsuba-1" and 2 * min(word) >= field_bits
        return range(2 if is_single_step or has_one_accumulator else 3, 6)
    return range(2, 5 if ranges == "lazy" and (is_single_step or architecture == "interleaved") else 6)


@st.composite
def draw_multiplier_options(draw, curve):
    architecture, ranges = (draw(sample_option(f"multiplier.{key}")) for key in ("architecture", "ranges"))
    word = draw(st.sampled_from(list_valid_words(architecture, curve.p.bit_length())))
    stages = draw(
        st.none() | st.sampled_from(list_valid_stages(architecture, word, ranges, curve.p.bit_length()))
    )
    return MultiplierOptions(architecture, word, stages, ranges)


@st.composite
def draw_method_options(draw, limits):
    """Draw the keys of `[core]` that configure the scalar multiplications."""
    is_prime_field = limits.curve.degree == 1
    method = draw(
        st.sampled_from([m for m in OPTIONS["core.method"].allowed_values if is_prime_field or m != "comb"])
    )
    endomorphism = method in ("wnaf", "window") and limits.max_endomorphism_window > 0 and draw(st.booleans())
    max_window = limits.max_endomorphism_window + (method == "wnaf") if endomorphism else 5
    window, combs = draw(st.integers(2, min(4, max_window))), draw(st.integers(1, 2))
    return {
        "method": method,
        "endomorphism": endomorphism,
        "window": window,
        "base_window": draw(st.integers(window, min(window + 1, max_window))),
        "table": "affine" if endomorphism and not is_prime_field else draw(sample_option("core.table")),
        "known_keys": draw(st.sampled_from([1, 2, 4])),
        "combs": combs,
        **{key: draw(st.integers(1, limits.max_teeth[combs - 1])) for key in ("teeth", "base_teeth")},
        **{key: draw(sample_option(f"core.{key}")) for key in ("formulas", "comparison")},
    }


@st.composite
def draw_operation_options(draw, curve):
    """Draw the keys of `[core]` that add to plain verification. A curve over F(p²) supports none."""
    if curve.degree > 1:
        return {}
    signing, hex_digits = draw(ONE_IN_THREE), 2 * ceil(curve.field_bits / 8)
    x, y = curve.multiply(9, curve.g)
    return {
        "signing": signing,
        "key_derivation": signing and draw(st.booleans()),
        "nonce": draw(sample_option("core.nonce")),
        "blinding": draw(st.booleans()),
        "verify_after_sign": draw(st.booleans()),
        "sign_teeth": draw(st.sampled_from([None, 1])),
        "sign_window": draw(st.integers(1, 3)),
        "sign_formulas": draw(sample_option("core.sign_formulas")),
        "compressed_keys": curve.p % 4 == 3 and draw(ONE_IN_THREE),
        "implicit_keys": draw(ONE_IN_THREE),
        "fixed_key": EncodedPublicKey(f"04{x:0{hex_digits}x}{y:0{hex_digits}x}")
        if draw(ONE_IN_THREE)
        else None,
        "other_keys": draw(st.sampled_from([None, True])),
    }


@st.composite
def draw_core_plan(draw):
    """Draw the plan of any core."""
    limits = draw(st.sampled_from(TOY_CURVES))
    multiplier = draw(draw_multiplier_options(limits.curve))
    operations = draw(draw_operation_options(limits.curve))
    if multiplier.architecture == "word-serial":
        algorithms = st.none()
    elif operations.get("signing"):
        algorithms = st.sampled_from(["divstep", "jump-divstep", "fermat"])
    else:
        algorithms = sample_option("inverter.algorithm")
    can_share_storage = limits.curve.degree == 1 and not any(
        operations[key] for key in ("signing", "compressed_keys", "implicit_keys", "fixed_key")
    )
    method = draw(draw_method_options(limits))
    has_key_cache = method["method"] == "comb" and (operations["other_keys"] or not operations["fixed_key"])
    can_use_sram = has_key_cache or multiplier.architecture == "word-serial"
    core = CoreOptions(
        **method,
        **operations,
        multipliers=draw(st.integers(1, 2)),
        mod_n_word=draw(st.sampled_from([None, 1, 3])),
        **{key: draw(sample_option(f"core.{key}")) for key in ("sau_terms", "sau_stages")},
        storage=draw(sample_option("core.storage").filter(lambda value: value != "sram" or can_use_sram)),
        **{key: draw(st.booleans()) for key in ("fused_addend", "forwarding", "isolation", "overlap")},
        shared_storage=can_share_storage and draw(ONE_IN_THREE),
    )
    return plan_core(limits.curve, multiplier, InverterOptions(draw(algorithms)), core)
