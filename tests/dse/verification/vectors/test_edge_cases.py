"""Checks, with affine arithmetic, that each edge case has the property that its name states."""

from functools import cache

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dse.verification.vectors.edge_cases import build_edge_cases, fits_ports
from models.ecc.curves import Curve
from models.ecc.ecdsa import VerifyRequest, verify_signature
from models.ecc.standard_curves import get_curve
from models.ecc.toy_curves import find_toy_curve

P256 = get_curve("P-256")
P, N = P256.p, P256.n
get_edge_cases = cache(build_edge_cases)


def compute_scalars(request):
    w = pow(request.s, -1, N)
    return request.digest * w % N, request.r * w % N


def compute_summands(request):
    u1, u2 = compute_scalars(request)
    return P256.multiply(u1, P256.g), P256.multiply(u2, request[:2])


def compute_result(request):
    return P256.add(*compute_summands(request))


def compute_naf(scalar, width):
    digits = []
    for _ in range(257):
        digit = (scalar + 2 ** (width - 1)) % 2**width - 2 ** (width - 1) if scalar % 2 else 0
        digits.insert(0, digit)
        scalar = (scalar - digit) // 2
    return digits


def find_collisions(request, widths):
    """Return the exceptional additions, such as "-G + G", of left-to-right wNAF on one accumulator."""
    encountered, accumulator = set(), None
    for digits in zip(*map(compute_naf, compute_scalars(request), widths, strict=True), strict=True):
        accumulator = P256.add(accumulator, accumulator)
        for name, base, digit in zip("GQ", (P256.g, request[:2]), digits, strict=True):
            if digit:
                point = P256.multiply(abs(digit), base if digit > 0 else P256.negate(base))
                if accumulator and accumulator[0] == point[0]:
                    encountered.add(f"{'' if accumulator == point else '-'}{name} + {name}")
                accumulator = P256.add(accumulator, point)
    return encountered


@pytest.mark.parametrize(
    ("name", "valid", "has_property"),
    [
        ("Q = -G", True, lambda case: case[:2] == P256.negate(P256.g)),
        ("key with x = 0", True, lambda case: case.x == 0),
        ("digest = n", True, lambda case: compute_scalars(case)[0] == 0),
        ("digest = all ones", True, lambda case: case.digest == 2**256 - 1),
        ("x(R) just above n", True, lambda case: compute_result(case)[0] == case.r + N),
        ("u1·G = u2·Q", True, lambda case: len(set(compute_summands(case))) == 1),
        ("u2 = n - 1", True, lambda case: compute_scalars(case)[1] == N - 1),
        ("u1·G = u2·Q, forged", False, lambda case: len(set(compute_summands(case))) == 1),
        ("sum at infinity", False, lambda case: compute_result(case) is None),
        ("r + n = x(R) + p", False, lambda case: case.r < N and compute_result(case)[0] == (case.r + N) % P),
        (
            "r + n = x(R) + 2^L",
            False,
            lambda case: case.r < N and compute_result(case)[0] == (case.r + N) % 2**256,
        ),
        ("r = x(R) + n", False, lambda case: compute_result(case)[0] == case.r - N),
        ("s = n + 1", False, lambda case: verify_signature(P256, case._replace(s=1))),
        ("key with x + p", False, lambda case: verify_signature(P256, case._replace(x=case.x - P))),
        ("key with y + p", False, lambda case: verify_signature(P256, case._replace(y=case.y - P))),
        ("key off the curve, u1 = 0", False, lambda case: compute_result(case)[0] == case.r),
    ],
)
def test_edge_case_has_the_property_in_its_name(name, valid, has_property):
    assert has_property(get_edge_cases(P256)[name])
    assert verify_signature(P256, get_edge_cases(P256)[name]) == valid


@pytest.mark.parametrize("widths", [(2, 2), (10, 5)])
@pytest.mark.parametrize("collision", ["G + G", "-G + G", "Q + Q", "-Q + Q"])
def test_collisions_occur_for_any_window_width(collision, widths):
    for name in (f"{collision} midway", f"{collision} midway, forged", f"{collision} in the last addition"):
        assert find_collisions(get_edge_cases(P256)[name], widths) == {collision}
    assert verify_signature(P256, get_edge_cases(P256)[f"{collision} midway"])


def test_scalars_with_a_final_doubling_are_all_covered():
    exceptional = {
        u
        for width in range(1, 8)
        for u in range(N - 2 ** (width + 1), N, 2)
        if (u - 2 * (u % 2 ** (width + 1) - 2**width)) % N == 0
    }
    covered = {
        compute_scalars(case)[1] for name, case in get_edge_cases(P256).items() if name.startswith("u2 =")
    }
    assert exceptional
    assert exceptional | {N - u for u in exceptional} <= covered


@given(bits=st.integers(5, 10), p_above_n=st.booleans())
def test_edge_cases_fit_the_ports_on_any_curve(bits, p_above_n):
    curve = find_toy_curve(bits, p_above_n=p_above_n)
    verdicts = [verify_signature(curve, case) for case in get_edge_cases(curve).values()]
    assert all(fits_ports(curve, case) for case in get_edge_cases(curve).values())
    assert min(verdicts.count(True), verdicts.count(False)) > 40


def test_off_curve_key_is_never_added_to_a_point_with_the_same_x():
    # On this curve, the first u1 that is drawn gives x(u1·G) = x(Q).
    curve = Curve("31-0-3", p=31, a=0, b=3, gx=4, gy=6, n=43)
    assert not verify_signature(curve, build_edge_cases(curve)["key off the curve, u2 = 1"])


def test_fits_ports_checks_each_field_width():
    curve = find_toy_curve(7, p_above_n=True, same_length=False)
    assert fits_ports(curve, VerifyRequest(127, 127, 63, 63, 63))
    assert not any(
        fits_ports(curve, case)
        for case in (
            VerifyRequest(128, 0, 0, 0, 0),
            VerifyRequest(0, 0, 0, 64, 0),
            VerifyRequest(0, 0, 0, 0, -1),
        )
    )
