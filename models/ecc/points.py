"""Point decoding, recovery of a point from one coordinate, and fixed-base scalar multiplication."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache, reduce
from itertools import accumulate, count, product, repeat

from models.arithmetic.gaussian import GaussianInteger
from models.ecc.curves import Curve, Point


def multiply_generator(curve: Curve, scalar: int) -> Point:
    """Return `scalar`·G from a precomputed table, with one addition for each hexadecimal digit."""
    scalar %= curve.n
    return reduce(
        curve.add, (row[scalar >> 4 * i & 15] for i, row in enumerate(_build_generator_table(curve)))
    )


def find_points_by_x(curve: Curve, x_coordinates: Iterable[int]) -> Iterator[tuple[int, int]]:
    """Yield one point for each of `x_coordinates` that is on `curve`."""
    for x in x_coordinates:
        if y := compute_square_root(curve, curve.compute_y_squared(x)):
            yield x, y


def decode_point(curve: Curve, octets: bytes) -> Point:
    """Return the point that `octets` encode (SEC 1, section 2.3.4), or None if it is not a finite point."""
    byte_count, prefix = (curve.field_bits + 7) // 8, octets[:1]
    x, y = int.from_bytes(octets[1 : 1 + byte_count]), int.from_bytes(octets[1 + byte_count :])
    if prefix in (b"\x02", b"\x03") and len(octets) == 1 + byte_count:
        y = compute_square_root(curve, curve.compute_y_squared(x)) or 0
        y = y if y % 2 == octets[0] % 2 else curve.p - y
    elif prefix != b"\x04" or len(octets) != 1 + 2 * byte_count:
        return None
    return (x, y) if curve.contains(x, y) else None


def compute_square_root(curve: Curve, square: int) -> int | None:
    """Return a square root of `square` in the field of `curve`, or None for zero or a non-residue."""
    p, element = curve.p, curve.to_field_element(square)
    if pow(element, curve.q // 2, p) % p != 1:
        return None
    if curve.degree == 1:
        # Cipolla: where t² − 2ct + square is irreducible, t has the norm t^(p+1) = square.
        c = next(c for c in count() if pow(c * c - square, p // 2, p) == p - 1)
        return _compute_power_of_t((p + 1) // 2, (square, -2 * c), p)[0]
    # candidate² = square·error, where error has norm 1, so the factor (1 + error)^((p−1)/2) cancels it.
    candidate, error = pow(element, (p + 1) // 4, p), pow(element, p // 2, p)
    return candidate * (GaussianInteger(0, 1) if (error + 1) % p == 0 else pow(error + 1, p // 2, p)) % p


def find_points_by_y(curve: Curve, y_coordinates: Iterable[int]) -> Iterator[tuple[int, int]]:
    """Yield the point for each of `y_coordinates` that has exactly one, on a curve over F(p).

    Its x is the common root of the cubic and t^p − t.
    """
    p, a = curve.p, curve.a
    for y in y_coordinates if curve.degree == 1 else ():
        c = curve.b - y * y
        h0, h1, h2 = _compute_power_of_t(p, (c, a, 0), p)
        u, v = (h * pow(h2, p - 2, p) for h in (h1 - 1, h0))
        # The cubic modulo t² + ut + v is linear.
        x = -(u * v + c) * pow(u * u - v + a, p - 2, p) % p
        if curve.contains(x, y):
            yield x, y


@cache
def _build_generator_table(curve: Curve) -> list[list[Point]]:
    table: list[list[Point]] = []
    base: Point = curve.g
    for _ in range(0, curve.n.bit_length(), 4):
        *row, base = accumulate([None, *repeat(base, 16)], curve.add)
        table.append(row)
    return table


def _compute_power_of_t(exponent: int, modulus: Sequence[int], p: int) -> list[int]:
    """Return t^`exponent` modulo the monic polynomial `modulus` over F(`p`).

    Coefficients are in ascending order, and `modulus` omits its leading 1.
    """
    degree = len(modulus)
    power = [1] + [0] * (degree - 1)
    for bit in f"{exponent:b}":
        terms = [0] * (2 * degree)
        for i, j in product(range(degree), repeat=2):
            terms[i + j + int(bit)] += power[i] * power[j]
        for shift in reversed(range(degree)):
            leading_term = terms.pop()
            for i, coefficient in enumerate(modulus):
                terms[shift + i] -= leading_term * coefficient
        power = [term % p for term in terms]
    return power
