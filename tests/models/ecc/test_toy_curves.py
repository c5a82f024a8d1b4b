from itertools import product

import pytest

from models.ecc.toy_curves import TOY_BITS, find_toy_curve
from models.ecc.validation import validate_curve

#: (p, b, gx, gy, n) of `toy-N` as found by exhaustive point counting. Stored results rely on them.
RELEASED_CURVES = {
    5: (31, 15, 4, 6, 29),
    6: (53, 6, 1, 2, 41),
    7: (89, 4, 1, 25, 79),
    8: (197, 3, 4, 45, 193),
    9: (421, 3, 1, 1, 419),
    10: (1009, 4, 1, 439, 967),
    11: (1993, 4, 1, 487, 1951),
    12: (4073, 4, 1, 1663, 4003),
    13: (8161, 6, 1, 2, 8117),
    14: (16369, 4, 1, 7581, 16363),
    15: (32713, 5, 2, 3403, 32587),
    16: (65437, 4, 6, 19384, 65179),
    17: (130981, 9, 1, 43781, 130553),
    18: (262069, 3, 1, 1, 261229),
}


def enumerate_points(curve):
    return [point for point in product(range(curve.p), repeat=2) if curve.contains(*point)]


@pytest.mark.parametrize("bits", TOY_BITS)
def test_toy_curves_match_the_released_constants(bits):
    curve = find_toy_curve(bits, p_above_n=True)
    assert (curve.p, curve.b, curve.gx, curve.gy, curve.n) == RELEASED_CURVES[bits]


@pytest.mark.parametrize("bits", TOY_BITS)
def test_toy_curve_with_p_3_mod_4_exists_at_every_size(bits):
    curve = find_toy_curve(bits, p_above_n=True, p_mod_4=3)
    validate_curve(curve)
    assert (curve.p % 4, curve.p.bit_length(), curve.n.bit_length()) == (3, bits, bits)


@pytest.mark.parametrize(("bits", "p_above_n"), list(product((5, 6, 7, 8), (False, True))))
def test_toy_curves_have_n_points(bits, p_above_n):
    curve = find_toy_curve(bits, p_above_n=p_above_n)
    validate_curve(curve)
    assert len(enumerate_points(curve)) + 1 == curve.n
    assert curve.p.bit_length() == curve.n.bit_length() == bits
    assert (curve.p > curve.n) == p_above_n
    assert curve.a == curve.p - 3


def test_toy_curve_options_select_the_curve():
    assert find_toy_curve(7, p_above_n=True, same_length=False).n.bit_length() == 6
    assert find_toy_curve(7, p_above_n=False, same_length=False).n.bit_length() == 8
    assert find_toy_curve(7, p_above_n=True, a=0).a == 0
    assert find_toy_curve(7, p_above_n=True, index=1) != find_toy_curve(7, p_above_n=True)
    for zero_x in (False, True):
        assert (
            any(x == 0 for x, _ in enumerate_points(find_toy_curve(7, p_above_n=True, zero_x=zero_x)))
            == zero_x
        )
