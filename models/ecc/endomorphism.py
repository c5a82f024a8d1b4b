"""Efficiently computable endomorphisms (GLV and GLS), and the constants of their scalar decomposition.

All constants are derived from the curve.
"""

from dataclasses import dataclass
from functools import cache
from itertools import count
from math import isqrt

from models.arithmetic.lattice import LatticeBasis, reduce_basis
from models.ecc.curves import Curve, Point
from models.ecc.points import compute_square_root
from models.errors import Impossible


@dataclass(frozen=True)
class Endomorphism:
    """The map (x, y) → (x_factor·x̄, y_factor·ȳ), which multiplies a point by `eigenvalue`.

    x̄ is the conjugate of x, which over F(p) is x.
    """

    curve: Curve
    x_factor: int
    y_factor: int
    eigenvalue: int

    def map_point(self, point: tuple[int, int]) -> Point:
        curve = self.curve
        x, y = (
            curve.to_field_element(factor) * curve.to_field_element(coordinate).conjugate() % curve.p
            for factor, coordinate in zip((self.x_factor, self.y_factor), point, strict=True)
        )
        return x, y

    @property
    def basis(self) -> LatticeBasis:
        """A shortest basis, of determinant n, of the lattice of (a, b) with a + b·eigenvalue ≡ 0 mod n."""
        return reduce_basis((self.curve.n, 0), (-self.eigenvalue, 1))

    @property
    def min_infinity_norm(self) -> int:
        """The smallest infinity norm of a nonzero lattice vector."""
        (a, b), (c, d) = self.basis
        return min(max(abs(x), abs(y)) for x, y in ((a, b), (c, d), (a + c, b + d), (a - c, b - d)))

    @property
    def subscalar_bits(self) -> int:
        """The bit length of each of the two subscalars."""
        return max(abs(first) + abs(second) for first, second in zip(*self.basis, strict=True)).bit_length()

    @property
    def subscalar_offsets(self) -> tuple[int, int]:
        """The offsets that make each subscalar non-negative, after rounding down in each basis vector."""
        first, second = (
            -sum(min(0, entry) for entry in column) for column in zip(*self.positive_basis, strict=True)
        )
        return first, second

    @property
    def positive_basis(self) -> LatticeBasis:
        """The basis, with signs such that (n, 0) is its linear combination with `basis_coefficients`."""
        (a, b), (c, d) = self.basis
        return (a, b) if d >= 0 else (-a, -b), (c, d) if b <= 0 else (-c, -d)

    @property
    def basis_coefficients(self) -> tuple[int, int]:
        (_, b), (_, d) = self.basis
        return abs(d), abs(b)


@cache
def derive_endomorphism(curve: Curve) -> Endomorphism:
    """Return the endomorphism of `curve`, or raise Impossible if it has none.

    Scott's two cases are supported: y² = x³ + b over F(p), and the twist over F(p²) of a curve over F(p).
    """
    p, n = curve.p, curve.n
    if curve.degree == 2:
        # The twist by u has b/a in u·F(p), and the factors are u/ū and (u/ū)^(3/2).
        u = curve.to_field_element(curve.b) * pow(curve.to_field_element(curve.a), -1, p)
        ratio = u * pow(u.conjugate(), -1, p)
        factors = ratio % p, compute_square_root(curve, ratio * ratio * ratio % p) or 0
        root = (p - 1) * pow(isqrt(n - (p - 1) ** 2), -1, n) % n
        eigenvalues = root, n - root
    elif curve.a == 0:
        factors, root = (_find_cube_root_of_unity(p), 1), _find_cube_root_of_unity(n)
        eigenvalues = root, root**2 % n
    else:
        raise Impossible(
            f"{curve.name} has no cheap endomorphism, which requires a = 0, as on secp256k1, or GLS-127; "
            "set core.endomorphism = false"
        )
    candidates = (Endomorphism(curve, *factors, eigenvalue) for eigenvalue in eigenvalues)
    return next(
        candidate
        for candidate in candidates
        if candidate.map_point(curve.g) == curve.multiply(candidate.eigenvalue, curve.g)
    )


def _find_cube_root_of_unity(modulus: int) -> int:
    """Return a primitive cube root of 1. With a = 0 and a prime order, both p and n are 1 mod 3."""
    return next(root for base in count(2) if (root := pow(base, modulus // 3, modulus)) != 1)
