from itertools import product
from operator import mul

from hypothesis import given
from hypothesis import strategies as st

from models.arithmetic.intervals import Interval

intervals = st.lists(st.integers(-4, 4), min_size=2, max_size=2).map(lambda ends: Interval(*sorted(ends)))


@given(st.lists(st.tuples(st.integers(-3, 3), intervals), min_size=1, max_size=3))
def test_bound_of_a_sum_is_tight(terms):
    coefficients, operands = zip(*terms, strict=True)
    points = product(*(range(low, high + 1) for low, high in operands))
    sums = [sum(map(mul, coefficients, point, strict=True)) for point in points]
    assert Interval.bound_sum(coefficients, operands) == (min(sums), max(sums))


def test_hull_is_the_smallest_enclosing_interval():
    enclosing = Interval(0, 1).compute_hull(Interval(5, 6), Interval(-2, 0))
    assert enclosing == (-2, 6)
    assert enclosing.contains_interval(Interval(-2, 6))
    assert not enclosing.contains_interval(Interval(-3, 6))
    assert not enclosing.contains_interval(Interval(-2, 7))
