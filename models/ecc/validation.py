"""Validation of user-supplied curve parameters."""

from math import isqrt

from models.arithmetic.primes import is_prime
from models.ecc.curves import Curve

#: The bit lengths of p that the generators support.
FIELD_BITS = range(5, 1025)
COFACTOR_REQUIREMENT = "n must be the order of the whole group"


def validate_field(p: int) -> None:
    """Raise ValueError unless `p` is a prime of a supported bit length."""
    if p.bit_length() not in FIELD_BITS:
        raise ValueError(f"p has {p.bit_length()} bits; it must have {FIELD_BITS[0]} to {FIELD_BITS[-1]}")
    if not is_prime(p):
        raise ValueError("p is not prime")


def validate_curve(curve: Curve) -> None:
    """Raise ValueError, naming the invalid parameter, unless a core can be generated for `curve`."""
    p, n = curve.p, curve.n
    validate_field(p)
    for name in ("a", "b", "gx", "gy"):
        if not 0 <= getattr(curve, name) < p:
            raise ValueError(f"{name} is not between 0 and p − 1")
    if is_singular(curve):
        raise ValueError("the curve is singular: 4a³ + 27b² = 0 mod p")
    if not curve.contains(*curve.g):
        raise ValueError("G is not on the curve")
    if n > compute_hasse_interval(p)[-1]:
        raise ValueError("n exceeds the Hasse bound p + 1 + 2√p on the number of points")
    if not is_prime(n):
        raise ValueError("n is not prime")
    if curve.multiply(n - 1, curve.g) != curve.negate(curve.g):
        raise ValueError("n is not the order of G")
    if has_cofactor(curve):
        raise ValueError(f"the curve has a cofactor: {COFACTOR_REQUIREMENT}")
    # The compiler and the generators identify the two fields by their moduli.
    if n == p:
        raise ValueError(
            "n equals p: the curve is anomalous, so its discrete logarithms are easy (Smart's attack), "
            "and a core needs two distinct moduli"
        )


def is_singular(curve: Curve) -> bool:
    return (4 * curve.a**3 + 27 * curve.b**2) % curve.p == 0


def compute_hasse_interval(p: int) -> range:
    """Return the possible orders of a curve over F(`p`)."""
    return range(p + 1 - isqrt(4 * p), p + 2 + isqrt(4 * p))


def has_cofactor(curve: Curve) -> bool:
    """Return whether the group has more than `curve.n` points, given that n is the order of G."""
    orders = compute_hasse_interval(curve.p)
    if curve.n not in orders:
        return True
    # n divides the group order. Both n and 2n lie in the Hasse interval only if p < 37.
    return 2 * curve.n in orders and _count_points(curve) != curve.n


def _count_points(curve: Curve) -> int:
    return 1 + sum(curve.contains(x, y) for x in range(curve.p) for y in range(curve.p))
