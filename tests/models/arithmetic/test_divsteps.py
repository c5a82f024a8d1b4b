from hypothesis import given
from hypothesis import strategies as st

from models.arithmetic.divsteps import apply_divstep, bound_divsteps, compute_transition, count_divsteps
from models.ecc.standard_curves import get_curve


def test_bound_matches_published_590_for_256_bits():
    assert bound_divsteps(get_curve("P-256").n) == 590


def test_bound_holds_for_all_small_pairs():
    assert all(count_divsteps(f, g) <= bound_divsteps(f) for f in range(3, 400, 2) for g in range(f))


@given(st.integers(1, 7), st.integers(-40, 40), st.integers(-(2**30), 2**30), st.integers(-(2**30), 2**30))
def test_transition_equals_repeated_divsteps(step_count, zeta, half, g):
    f = 2 * half + 1
    clamped_zeta = min(max(zeta, -step_count - 1), step_count - 1)
    u, v, q, r, invert_zeta, zeta_offset = compute_transition(
        step_count, clamped_zeta, g * pow(f, -1, 2**step_count) % 2**step_count
    )
    actual = (
        (~zeta if invert_zeta else zeta) + zeta_offset,
        (u * f + v * g) >> step_count,
        (q * f + r * g) >> step_count,
    )
    for _ in range(step_count):
        zeta, f, g = apply_divstep(zeta, f, g)
    assert actual == (zeta, f, g)
