from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from models.ecc.points import find_points_by_x, find_points_by_y, multiply_generator
from models.ecc.standard_curves import get_curve
from models.ecc.toy_curves import find_toy_curve


@settings(max_examples=20)
@given(st.integers(-(2**200), 2**200))
def test_multiply_generator_matches_double_and_add(scalar):
    curve = get_curve("P-192")
    assert multiply_generator(curve, scalar) == curve.multiply(scalar, curve.g)


@pytest.mark.parametrize("index", range(4))
def test_find_points_matches_exhaustive_search(index):
    curve = find_toy_curve(7, p_above_n=True, index=index)
    points = {point for point in product(range(curve.p), repeat=2) if curve.contains(*point)}
    by_x = set(find_points_by_x(curve, range(curve.p)))
    assert by_x | set(map(curve.negate, by_x)) == points
    by_y = set(find_points_by_y(curve, range(curve.p)))
    assert by_y <= points
    assert len(by_y) > len(points) // 4


def test_square_root_handles_high_two_adicity():
    curve = get_curve("P-224")
    assert next(find_points_by_x(curve, [curve.gx])) in (curve.g, curve.negate(curve.g))
