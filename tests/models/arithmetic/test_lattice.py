from hypothesis import given
from hypothesis import strategies as st

from models.arithmetic.lattice import reduce_basis


@given(st.integers(2, 500), st.integers(0, 500))
def test_reduced_basis_spans_the_lattice_and_has_its_shortest_vector(modulus, factor):
    (a, b), (c, d) = reduce_basis((modulus, 0), (-factor, 1))
    assert a * d - b * c == modulus
    assert (a + b * factor) % modulus == (c + d * factor) % modulus == 0
    squared_norms = [
        min(y * factor % modulus, -y * factor % modulus) ** 2 + y * y for y in range(1, modulus + 1)
    ]
    assert min(a * a + b * b, c * c + d * d) == min(squared_norms)
