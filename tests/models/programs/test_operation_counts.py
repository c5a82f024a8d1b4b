"""Operation counts against the main paper's Appendix A and Scott's table."""

import pytest

from benchmarks.published import SCOTT_SCALAR_MULTIPLICATIONS
from models.ecc.standard_curves import get_curve
from models.programs.formulas import FORMULAS
from models.programs.operation_counts import (
    count_formula_ops,
    count_scalar_multiplication_products,
    count_verification_products,
    round_up_count,
)

P256 = get_curve("P-256")


def test_counts_match_appendix_a():
    counts = count_formula_ops(P256)
    assert (counts["DBL"].multiplications, counts["ADD"].multiplications) == (8, 11)
    assert count_verification_products(P256) == 3456
    assert round_up_count(count_verification_products(P256)) == 4000


def test_shamir_method_adds_in_three_of_four_columns():
    assert count_verification_products(P256, "shamir") == 256 * 8 + 192 * 11


@pytest.mark.parametrize(
    ("curve", "formulas", "double", "add"),
    [
        # The published costs, as (all multiplications, the squarings among them).
        ("P-256", "paper", (8, 4), (11, 3)),
        ("P-256", "cached", (8, 4), (11, 3)),
        ("brainpoolP256r1", "paper", (10, 6), (11, 3)),
        ("secp256k1", "paper", (7, 4), (11, 3)),
        ("P-256", "chudnovsky", (9, 4), (11, 3)),
        ("brainpoolP256r1", "modified", (8, 4), (13, 4)),
    ],
)
def test_formula_counts_match_the_published_costs(curve, formulas, double, add):
    counts = count_formula_ops(get_curve(curve), FORMULAS[formulas])
    assert (counts["DBL"][:2], counts["ADD"][:2]) == (double, add)


@pytest.mark.parametrize(
    ("curve_name", "method", "use_endomorphism", "published"), SCOTT_SCALAR_MULTIPLICATIONS
)
def test_scalar_multiplication_counts_match_scott(curve_name, method, use_endomorphism, published):
    assert float(
        count_scalar_multiplication_products(get_curve(curve_name), method, use_endomorphism=use_endomorphism)
    ) == pytest.approx(published, rel=0.05)
