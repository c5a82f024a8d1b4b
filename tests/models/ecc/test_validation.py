from dataclasses import replace

import pytest

from models.ecc.curves import Curve
from models.ecc.standard_curves import STANDARD_CURVES, get_curve
from models.ecc.validation import validate_curve

P256 = get_curve("P-256")


@pytest.mark.parametrize("curve", STANDARD_CURVES, ids=lambda curve: curve.name)
def test_standard_curves_are_valid(curve):
    validate_curve(curve)


@pytest.mark.parametrize(
    ("curve", "message"),
    [
        (replace(P256, p=2**1279 - 1), "p has 1279 bits"),
        (replace(P256, p=P256.p + 2), "p is not prime"),
        (replace(P256, a=-3), "a is not between"),
        (replace(P256, b=2), "singular"),
        (replace(P256, gy=P256.gy + 1), "G is not on the curve"),
        (replace(P256, n=P256.n + 1), "n is not prime"),
        (replace(P256, n=2**521 - 1), "n exceeds the Hasse bound"),
        (replace(P256, n=65537), "not the order of G"),
        (Curve("28 points", p=23, a=1, b=1, gx=17, gy=3, n=7), "cofactor"),
        # Both n = 11 and the group order 22 lie in the Hasse interval.
        (Curve("22 points", p=17, a=2, b=3, gx=3, gy=6, n=11), "cofactor"),
        (Curve("anomalous", p=17, a=1, b=3, gx=2, gy=8, n=17), "n equals p: the curve is anomalous"),
    ],
)
def test_invalid_curve_error_names_the_cause(curve, message):
    with pytest.raises(ValueError, match=message):
        validate_curve(curve)
