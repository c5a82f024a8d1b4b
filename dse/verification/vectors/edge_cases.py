"""Verification inputs that random signatures never reach, for any curve.

A verifier computes R = u1·G + u2·Q with u1 = digest / s and u2 = r / s. The digest and the key are
free, so any two of the scalars, the key and R can be chosen. The expected verdict comes from a verifier,
because on a toy curve an input that is meant to be invalid is sometimes valid by chance.
"""

import random
from collections.abc import Iterator
from itertools import islice

from models.ecc.curves import Curve, Point
from models.ecc.ecdsa import VerifyRequest
from models.ecc.points import find_points_by_x, find_points_by_y, multiply_generator

type NamedRequests = Iterator[tuple[str, VerifyRequest]]

#: The largest window widths for which collisions are generated, for Q and for G.
_MAX_KEY_WINDOW, _MAX_BASE_WINDOW = 7, 10


def build_edge_cases(curve: Curve) -> dict[str, VerifyRequest]:
    """Return, by name, the edge cases on `curve` that fit a core's ports. The result is deterministic."""
    builder = VectorBuilder(curve)
    generators = (
        _generate_key_cases,
        _generate_invalid_key_cases,
        _generate_digest_cases,
        _generate_range_cases,
        _generate_comparison_cases,
        _generate_final_sum_cases,
        _generate_accumulator_collision_cases,
        _generate_scalar_cases,
        _generate_last_digit_cases,
    )
    return {
        name: request
        for generate in generators
        for name, request in generate(builder)
        if fits_ports(curve, request)
    }


def fits_ports(curve: Curve, request: VerifyRequest) -> bool:
    """Return whether each value of `request` fits its field of a core's input ports."""
    bounds = (curve.q, curve.q, curve.n, curve.n, curve.n)
    return all(0 <= value < 1 << bound.bit_length() for value, bound in zip(request, bounds, strict=True))


def compute_exceptional_digits(n: int, max_width: int = _MAX_BASE_WINDOW) -> list[int]:
    """Return each digit d such that signed windows of up to `max_width` bits end in a doubling on 2d."""
    return sorted({sign * n % 2**width for width in range(1, max_width + 1) for sign in (1, -1)})


class VectorBuilder:
    """Builds requests backwards from a verifier's intermediate values. Unspecified values are random."""

    def __init__(self, curve: Curve) -> None:
        self.curve, self.n, self.bits = curve, curve.n, curve.n.bit_length()
        self.rng = random.Random(curve.n)

    def draw_scalar(self) -> int:
        return self.rng.randrange(1, self.n)

    def divide_mod_n(self, a: int, b: int) -> int:
        """Return `a` / `b` mod n, or 0 if `b` ≡ 0, which occurs on toy curves and affects only that case."""
        return a * pow(b, -1, self.n) % self.n if b % self.n else 0

    def build_request(self, key: Point, u1: int, u2: int, r: int) -> VerifyRequest:
        """Return the request with this `key` and `r` from which a verifier derives `u1` and `u2`."""
        s = self.divide_mod_n(r, u2)
        return VerifyRequest(*(key or (0, 0)), u1 * s % self.n, r, s)

    def compute_r(self, result: Point) -> int:
        return result[0] % self.n if result else self.draw_scalar()

    def build_for_private_key(
        self, d: int | None = None, u1: int | None = None, u2: int | None = None
    ) -> VerifyRequest:
        """Return a signature under Q = `d`·G with scalars `u1` and `u2`, valid unless R = ∞ or r = 0."""
        d, u1, u2 = (self.draw_scalar() if value is None else value for value in (d, u1, u2))
        result = multiply_generator(self.curve, u1 + u2 * d)
        return self.build_request(multiply_generator(self.curve, d), u1, u2, self.compute_r(result))

    def build_for_key(self, key: tuple[int, int], u1: int, u2: int) -> VerifyRequest:
        """Like `build_for_private_key`, for a `key` that is off the curve or has no known private key."""
        result = self.curve.add(multiply_generator(self.curve, u1), self.curve.multiply(u2, key))
        return self.build_request(key, u1, u2, self.compute_r(result))

    def build_for_result(self, result: tuple[int, int], r: int) -> VerifyRequest:
        """Return a request with this `r` for which u1·G + u2·Q = `result`."""
        u1, u2 = self.draw_scalar(), self.draw_scalar()
        key_multiple = self.curve.add(result, multiply_generator(self.curve, -u1))
        return self.build_request(self.curve.multiply(self.divide_mod_n(1, u2), key_multiple), u1, u2, r)

    def build_for_digest_and_s(self, digest: int, s: int) -> VerifyRequest:
        nonce = self.draw_scalar()
        r = self.compute_r(multiply_generator(self.curve, nonce))
        key = multiply_generator(self.curve, self.divide_mod_n(s * nonce - digest, r))
        return VerifyRequest(*(key or (0, 0)), digest, r, s)

    def pair_with_forgery(self, name: str, request: VerifyRequest) -> NamedRequests:
        """Yield `request`, and a forgery with its control flow: the same key and scalars, another r."""
        x, y, digest, r, s = request
        yield name, request
        forged = self.build_request(
            (x, y), self.divide_mod_n(digest, s), self.divide_mod_n(r, s), r % (self.n - 1) + 1
        )
        yield f"{name}, forged", forged


def _generate_key_cases(builder: VectorBuilder) -> NamedRequests:
    yield from builder.pair_with_forgery("ordinary", builder.build_for_private_key())
    for name, d in {"G": 1, "-G": -1, "2G": 2, "-3G": -3}.items():
        yield from builder.pair_with_forgery(f"Q = {name}", builder.build_for_private_key(d))
    for name, d in {
        "-2G": -2,
        "3G": 3,
        "G/2": builder.divide_mod_n(1, 2),
        "-G/3": builder.divide_mod_n(-1, 3),
    }.items():
        yield f"Q = {name}", builder.build_for_private_key(d)
    for key in find_points_by_x(builder.curve, [0]):
        yield from builder.pair_with_forgery(
            "key with x = 0", builder.build_for_key(key, builder.draw_scalar(), builder.draw_scalar())
        )


def _generate_invalid_key_cases(builder: VectorBuilder) -> NamedRequests:
    curve, p = builder.curve, builder.curve.q
    for axis, find_points in {"x": find_points_by_x, "y": find_points_by_y}.items():
        # The search is bounded because, where a = 0 and p ≡ 1 mod 3, no y has exactly one point.
        for key in islice(find_points(curve, range(min(p, 64))), 1):
            valid_request = builder.build_for_key(key, builder.draw_scalar(), builder.draw_scalar())
            yield f"key with a small {axis}", valid_request
            yield f"key with {axis} + p", valid_request._replace(**{axis: getattr(valid_request, axis) + p})
    # The group law does not use b, so it computes on the curve through the invalid key. With these scalars,
    # every method of scalar multiplication gets the same R there.
    x, y = builder.build_for_private_key()[:2]
    off_curve = x, (y + 1) % p
    yield "key off the curve, u1 = 0", builder.build_for_key(off_curve, 0, builder.draw_scalar() | 1)
    yield "key off the curve, u1 = 0, u2 = 2", builder.build_for_key(off_curve, 0, 2)
    # The group law is undefined for two points with the same x on different curves.
    u1 = next(u for u in iter(builder.draw_scalar, None) if (multiply_generator(curve, u) or curve.g)[0] != x)
    yield "key off the curve, u2 = 1", builder.build_for_key(off_curve, u1, 1)
    yield "key with y = 0", builder.build_for_key((x, 0), 0, 1)
    yield "key (0, 0)", builder.build_for_key((0, 0), builder.draw_scalar(), 2)
    all_ones = (1 << p.bit_length()) - 1
    yield "key of all ones", builder.build_for_private_key()._replace(x=all_ones, y=all_ones)


def _generate_digest_cases(builder: VectorBuilder) -> NamedRequests:
    n = builder.n
    for name, digest in {"0": 0, "n": n, "all ones": (1 << builder.bits) - 1}.items():
        yield from builder.pair_with_forgery(
            f"digest = {name}", builder.build_for_digest_and_s(digest, builder.draw_scalar())
        )
    for name, digest in {"1": 1, "n - 1": n - 1, "n + 1": n + 1}.items():
        yield f"digest = {name}", builder.build_for_digest_and_s(digest, builder.draw_scalar())


def _generate_range_cases(builder: VectorBuilder) -> NamedRequests:
    n, valid_request = builder.n, builder.build_for_private_key()
    for name, s in {"1": 1, "2": 2, "n - 1": n - 1, "2^k": 1 << builder.bits - 1, "n + 1": n + 1}.items():
        yield f"s = {name}", builder.build_for_digest_and_s(builder.draw_scalar(), s)
    for name, value in {"0": 0, "n": n, "all ones": (1 << builder.bits) - 1}.items():
        yield f"r = {name}", valid_request._replace(r=value)
        yield f"s = {name}", valid_request._replace(s=value)
    yield "r = s = 0", valid_request._replace(r=0, s=0)
    yield "r = digest = 0", valid_request._replace(r=0, digest=0)
    yield "all zeros", VerifyRequest(0, 0, 0, 0, 0)


def _generate_comparison_cases(builder: VectorBuilder) -> NamedRequests:
    """Yield cases for x(R) mod n = r, which is tested as x(R) = r or x(R) = r + n without wraparound."""
    p, n = builder.curve.q, builder.n
    for result in islice(find_points_by_x(builder.curve, range(1, p)), 1):
        x = result[0]
        yield "x(R) small", builder.build_for_result(result, x)
        yield "r = x(R) + n", builder.build_for_result(result, x + n)
        yield "r = x(R) + p", builder.build_for_result(result, x + p)
        yield "r + n = x(R) + p", builder.build_for_result(result, x + p - n)
        yield "r + n = x(R) + 2^L", builder.build_for_result(result, x + (1 << p.bit_length()) - n)
    for result in islice(find_points_by_x(builder.curve, reversed(range(min(p, n)))), 1):
        yield "x(R) just below n", builder.build_for_result(result, result[0])
    for name, x_range in {"just above n": range(n + 1, p), "just below p": range(p - 1, n, -1)}.items():
        for result in islice(find_points_by_x(builder.curve, x_range), 1):
            yield from builder.pair_with_forgery(
                f"x(R) {name}", builder.build_for_result(result, result[0] - n)
            )
            yield f"x(R) {name}, r not reduced", builder.build_for_result(result, result[0])
    for result in find_points_by_x(builder.curve, [0]):
        yield "x(R) = 0, r + n = p", builder.build_for_result(result, p - n)
        yield "x(R) = 0, r = p", builder.build_for_result(result, p)


def _generate_final_sum_cases(builder: VectorBuilder) -> NamedRequests:
    """Yield exceptional cases in the addition that joins two accumulators, and in the table of G ± Q."""
    d, u = builder.draw_scalar(), builder.draw_scalar()
    yield from builder.pair_with_forgery("u1·G = u2·Q", builder.build_for_private_key(d, u * d, u))
    yield from builder.pair_with_forgery("Q = G, u1 = u2", builder.build_for_private_key(1, u, u))
    yield "Q = -G, u1 = -u2", builder.build_for_private_key(-1, -u, u)
    yield "sum at infinity", builder.build_for_private_key(d, -u * d, u)
    yield "sum at infinity, Q = -G", builder.build_for_private_key(-1, u, u)
    # The results of a faulty addition that ignores the sign of y, or returns one of its operands.
    key = multiply_generator(builder.curve, d)
    for name, factor in {"2·u1·G": 2, "u1·G": 1}.items():
        r = builder.compute_r(multiply_generator(builder.curve, factor * u * d))
        yield f"sum at infinity, r from {name}", builder.build_request(key, -u * d, u, r)


def _generate_accumulator_collision_cases(builder: VectorBuilder) -> NamedRequests:
    """Yield exceptional additions on a single left-to-right accumulator.

    One scalar has an isolated 1 bit where the other has zeros, so that every sparse recoding adds G or Q
    at that position. The key makes the accumulator equal to ± that point.
    """
    gap = min(_MAX_BASE_WINDOW + 2, builder.bits // 5)
    for location, position in {"midway": builder.bits // 2, "in the last addition": 0}.items():
        for point, (in_u1, in_u2) in {"G": (1, 0), "Q": (0, 1)}.items():
            for name, sign in {f"{point} + {point}": 1, f"-{point} + {point}": -1}.items():
                high1, high2 = (builder.draw_scalar() >> position + gap << gap for _ in range(2))
                low1, low2 = (builder.rng.getrandbits(max(0, position - gap)) for _ in range(2))
                d = builder.divide_mod_n(sign * in_u1 - high1, high2 - sign * in_u2)
                u1, u2 = (high1 + in_u1 << position) + low1, (high2 + in_u2 << position) + low2
                yield from builder.pair_with_forgery(
                    f"{name} {location}", builder.build_for_private_key(d, u1, u2)
                )


def _generate_scalar_cases(builder: VectorBuilder) -> NamedRequests:
    n, all_ones = builder.n, (1 << builder.bits - 1) - 1
    extremes = {"1": 1, "3": 3, "4": 4, "n - 1": n - 1, "2^k": all_ones + 1, "2^k - 1": all_ones}
    for name, u in extremes.items():
        yield f"u1 = {name}", builder.build_for_private_key(u1=u)
        yield f"u2 = {name}", builder.build_for_private_key(u2=u)
    yield "u1 = 0, u2 = 1", builder.build_for_private_key(u1=0, u2=1)
    yield "u1 = u2 = 1", builder.build_for_private_key(u1=1, u2=1)
    yield (
        "long runs",
        builder.build_for_private_key(
            u1=all_ones >> builder.bits // 2, u2=all_ones ^ all_ones >> builder.bits // 2
        ),
    )
    # A 1 in every w-th bit position is the densest NAF of width w; two, interleaved, are the densest JSF.
    for width in range(2, _MAX_KEY_WINDOW + 1):
        comb = sum(1 << i for i in range(0, builder.bits - 2, width))
        yield f"densest digits of width {width}", builder.build_for_private_key(u1=comb, u2=comb << 1)


def _generate_last_digit_cases(builder: VectorBuilder) -> NamedRequests:
    """Yield scalars that make the last addition of fixed signed windows a doubling.

    That needs u = 2·digit mod n, where the digit is the lowest of u + n or n − u, and so is ±n mod 2^w.
    A table for G may also be summed least significant digit first, with the top digit last.
    """
    n = builder.n
    for scalar, max_width in {"u1": _MAX_BASE_WINDOW, "u2": _MAX_KEY_WINDOW}.items():
        for digit in compute_exceptional_digits(n, max_width):
            yield f"{scalar} = {2 * digit}", builder.build_for_private_key(**{scalar: 2 * digit})
            yield f"{scalar} = n - {2 * digit}", builder.build_for_private_key(**{scalar: n - 2 * digit})
    for top_position in sorted(
        {(builder.bits - 1) // width * width for width in range(1, _MAX_BASE_WINDOW + 1)}
    ):
        yield (
            f"u1 = 2·(2^{builder.bits} - 2^{top_position})",
            builder.build_for_private_key(u1=2 * (2**builder.bits - 2**top_position)),
        )
