"""The verification program in the IR interpreter."""

from itertools import product
from statistics import fmean

import pytest

import dse
from benchmarks.published import SCOTT_VERIFICATIONS
from dse.verification.vectors.signatures import build_verify_suite, generate_valid_signatures
from models.ecc import ecdsa
from models.ecc.endomorphism import derive_endomorphism
from models.ecc.standard_curves import GLS127, get_curve
from models.ecc.toy_curves import find_toy_curve
from models.ir.interpreter import KeyCacheState, interpret_program
from models.programs.config import FinalComparison, ProgramConfig, ScalarMethod, TableCoordinates
from models.programs.core import trace_core_program
from models.programs.formulas import FORMULAS
from models.programs.operation_counts import count_field_ops, count_verification_products

P256 = get_curve("P-256")


def find_wrong_verdicts(curve, config, vectors):
    program = trace_core_program(curve, config)
    return [name for name, inputs, valid, _ in vectors if interpret_program(program, inputs)[0] != valid]


def test_reference_agrees_with_openssl():
    assert all(
        ecdsa.verify_signature(P256, inputs) == valid for _, inputs, valid, _ in build_verify_suite(P256)[::3]
    )


@pytest.mark.parametrize(
    "config",
    [
        ProgramConfig(ScalarMethod.JSF, comparison=FinalComparison.AFFINE),
        ProgramConfig(
            ScalarMethod.WNAF, 4, 7, FORMULAS["cached"], has_divider=False, radices=(2**264, 2**264)
        ),
        ProgramConfig(
            ScalarMethod.WINDOW, 5, 6, FORMULAS["modified"], TableCoordinates.CO_Z, multiplies_mod_n=False
        ),
    ],
)
def test_programs_agree_with_openssl(config):
    assert find_wrong_verdicts(P256, config, build_verify_suite(P256)) == []


@pytest.mark.parametrize("formulas", FORMULAS)
def test_formulas_pass_the_conformance_suite(formulas):
    report = dse.check_variant(formulas)
    assert report.failures == ()
    # The suite omits a curve or a table on which the formulas are `Impossible`, which must never happen here.
    toy_curves = [find_toy_curve(7, p_above_n=True, a=a) for a in (-3, 0, 2)]
    vector_count = sum(len(build_verify_suite(curve)) for curve in toy_curves) + 3 * 4
    assert report.simulated == len(TableCoordinates) * vector_count


def assert_correct_for_all_scalars(curve, config, private_keys):
    """Verify each sum with its correct r and with another. This reaches every exceptional addition."""
    n, program, key_cache = curve.n, trace_core_program(curve, config), KeyCacheState()
    multiples = [curve.multiply(k, curve.g) for k in range(n)]
    for d, u1, u2 in product(private_keys, range(n), range(1, n)):
        total = multiples[(u1 + u2 * d) % n]
        correct_r = total[0] % n if total else 0
        for r in {correct_r or 1, correct_r % (n - 1) + 1}:
            s = r * pow(u2, -1, n) % n
            assert interpret_program(
                program, ecdsa.VerifyRequest(*multiples[d], u1 * s % n, r, s), key_cache
            ).verdict == (r == correct_r)


@pytest.mark.parametrize("method", ScalarMethod)
@pytest.mark.parametrize("p_above_n", [True, False])
@pytest.mark.parametrize("key_step", [7, pytest.param(1, marks=pytest.mark.slow)])
def test_verification_is_correct_for_every_scalar_pair(method, p_above_n, key_step):
    curve = find_toy_curve(5, p_above_n=p_above_n)
    combs = {"teeth": 2, "base_teeth": 1, "combs": 1, "known_keys": 1}
    config = ProgramConfig(method, 3, 3, FORMULAS["modified"], TableCoordinates.CO_Z, **combs)
    assert_correct_for_all_scalars(curve, config, [*range(1, curve.n - 1, key_step), curve.n - 1])


@pytest.mark.parametrize("method", [ScalarMethod.WNAF, ScalarMethod.WINDOW])
def test_endomorphism_verification_is_correct_for_every_scalar_pair(method):
    curve = find_toy_curve(7, p_above_n=False, a=0)
    config = ProgramConfig(method, 2, 2, FORMULAS["cached"], TableCoordinates.CO_Z, endomorphism=True)
    assert_correct_for_all_scalars(curve, config, [1, derive_endomorphism(curve).eigenvalue])


def test_two_comb_verification_is_correct_for_every_scalar_pair():
    config = ProgramConfig(ScalarMethod.COMB, teeth=1, base_teeth=1, combs=2, known_keys=1)
    assert_correct_for_all_scalars(find_toy_curve(6, p_above_n=True), config, [1, 5])


@pytest.mark.parametrize(("use_endomorphism", "published"), SCOTT_VERIFICATIONS.items())
def test_gls_verification_multiplication_count_matches_scott(use_endomorphism, published):
    program = trace_core_program(
        GLS127, ProgramConfig(ScalarMethod.WNAF, 5, 8, endomorphism=use_endomorphism)
    )
    runs = [interpret_program(program, inputs) for inputs in generate_valid_signatures(GLS127, 8)]
    count = fmean(count_field_ops(run.execution_counts, GLS127.p).multiplications for run in runs)
    print(f"{count:.0f} multiplications")
    assert all(run.verdict for run in runs)
    assert count == pytest.approx(published, rel=0.05)


def test_executed_multiplications_match_the_analytic_count():
    program = trace_core_program(P256, ProgramConfig(ScalarMethod.JSF))
    runs = [
        count_field_ops(interpret_program(program, inputs)[1], P256.p)
        for inputs in generate_valid_signatures(P256, 20)
    ]
    assert fmean(run.multiplications for run in runs) == pytest.approx(
        float(count_verification_products(P256)), rel=0.015
    )
