"""Basis reduction of two-dimensional integer lattices."""

from functools import cache

type LatticeVector = tuple[int, int]
type LatticeBasis = tuple[LatticeVector, LatticeVector]


@cache
def reduce_basis(first: LatticeVector, second: LatticeVector) -> LatticeBasis:
    """Return a shortest basis of the lattice that `first` and `second` span, by Lagrange reduction.

    Each swap negates one vector, so the determinant keeps its sign.
    """
    while True:
        (a, b), (c, d) = first, second
        squared_norm = c * c + d * d
        quotient = (2 * (a * c + b * d) + squared_norm) // (2 * squared_norm)
        a, b = a - quotient * c, b - quotient * d
        if a * a + b * b >= squared_norm:
            return (a, b), second
        first, second = second, (-a, -b)
