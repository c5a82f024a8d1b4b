"""A deterministic search for small curves of prime order.

Stored results name these curves, so the search order must never change.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import islice
from math import isqrt

from models.arithmetic.primes import is_prime
from models.ecc.curves import Curve, Point
from models.ecc.points import find_points_by_x
from models.ecc.validation import compute_hasse_interval, has_cofactor, is_singular

TOY_BITS = range(5, 19)
#: The number of primes tried with each b, so that a b that suits no prime does not stall the search.
_PRIMES_PER_COEFFICIENT = 16


@cache
def find_toy_curve(
    bits: int,
    *,
    p_above_n: bool,
    a: int = -3,
    index: int = 0,
    same_length: bool = True,
    zero_x: bool | None = None,
    p_mod_4: int | None = None,
) -> Curve:
    """Return the `index`-th curve of prime order with coefficient `a` over a field of `bits` bits.

    `p_above_n` selects p > n or p < n. Unless `same_length` is set, n is one bit shorter or longer than p.
    `zero_x`, if given, requires or forbids a point with x = 0. `p_mod_4`, if given, is the residue of p.
    """
    if bits not in TOY_BITS:
        raise ValueError(f"a toy curve has {TOY_BITS[0]} to {TOY_BITS[-1]} bits, not {bits}")
    order_bits = bits if same_length else bits - 1 if p_above_n else bits + 1
    matching_curves = (
        curve
        for curve in _enumerate_prime_order_curves(bits, order_bits, a, p_mod_4)
        if (curve.p > curve.n) == p_above_n and zero_x in (None, pow(curve.b, curve.p // 2, curve.p) == 1)
    )
    for curve in islice(matching_curves, index, None):
        return curve
    raise ValueError(f"there are fewer than {index + 1} such curves of {bits} bits")


def _enumerate_prime_order_curves(bits: int, order_bits: int, a: int, p_mod_4: int | None) -> Iterator[Curve]:
    """Yield the curves whose prime order n ≠ p has `order_bits` bits, by ascending b, then descending p."""
    primes = list(islice(_enumerate_primes(bits, order_bits, p_mod_4), _PRIMES_PER_COEFFICIENT))
    for b in range(2, 2**bits):
        for p in primes:
            curve = _build_prime_order_curve(p, a % p, b) if p > b else None
            if curve and curve.n != p and curve.n.bit_length() == order_bits:
                yield curve


def _enumerate_primes(bits: int, order_bits: int, p_mod_4: int | None) -> Iterator[int]:
    """Yield, descending, the primes of `bits` bits over which a curve's order can have `order_bits` bits."""
    for p in range(2**bits - 1, 2 ** (bits - 1), -2):
        orders = compute_hasse_interval(p)
        allows_order = order_bits in (orders[0].bit_length(), orders[-1].bit_length())
        if allows_order and p_mod_4 in (None, p % 4) and is_prime(p):
            yield p


def _build_prime_order_curve(p: int, a: int, b: int) -> Curve | None:
    """Return y² = x³ + `a`·x + `b` over F(`p`) if its order is prime. G has the second smallest x."""
    # `multiply` reduces its scalar mod n, so the provisional n exceeds every possible order.
    curve = Curve(f"toy-{p}-{a}-{b}", p, a, b, 0, 0, compute_hasse_interval(p).stop)
    if is_singular(curve):
        return None
    _, (gx, gy) = islice(find_points_by_x(curve, range(p)), 2)
    curve = replace(curve, gx=gx, gy=min(gy, p - gy))
    curve = replace(curve, n=_find_order_multiple(curve))
    return curve if is_prime(curve.n) and not has_cofactor(curve) else None


def _find_order_multiple(curve: Curve) -> int:
    """Return the smallest m in the Hasse interval with m·G = ∞, by baby-step giant-step."""
    orders = compute_hasse_interval(curve.p)
    stride = isqrt(len(orders))
    baby_steps: dict[Point, int] = {}
    baby_step: Point = None
    for offset in range(stride):
        baby_steps.setdefault(curve.negate(baby_step), offset)
        baby_step = curve.add(baby_step, curve.g)
    multiple, giant_step = orders.start, curve.multiply(orders.start, curve.g)
    while giant_step not in baby_steps:
        multiple, giant_step = multiple + stride, curve.add(giant_step, baby_step)
    return multiple + baby_steps[giant_step]
