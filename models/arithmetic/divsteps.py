"""Divsteps, from Bernstein and Yang, "Fast constant-time gcd computation and modular inversion" (2019).

Each step depends only on δ and the low bit of g. This is the variant that starts at δ = ½, written with
the integer ζ = −(δ + ½).
"""

from typing import NamedTuple

INITIAL_ZETA = -1


def apply_divstep(zeta: int, f: int, g: int) -> tuple[int, int, int]:
    """Return (ζ, f, g) after one divstep. `f` must be odd."""
    if g & 1 and zeta < 0:
        return -zeta - 2, g, (g - f) >> 1
    return zeta - 1, f, (g + f * (g & 1)) >> 1


def count_divsteps(modulus: int, denominator: int) -> int:
    """Return the number of divsteps from (f, g) = (`modulus`, `denominator`) to g = 0."""
    zeta, f, g, step_count = INITIAL_ZETA, modulus, denominator, 0
    while g:
        zeta, f, g = apply_divstep(zeta, f, g)
        step_count += 1
    return step_count


def bound_divsteps(modulus: int) -> int:
    """Return ⌈(9437·L + 1)/4096⌉ for an L-bit `modulus`: 590 for L = 256.

    By Harrison's HOL Light proof, that many divsteps suffice for any 0 ≤ g ≤ f ≤ 2^L.
    """
    return -(-(9437 * modulus.bit_length() + 1) // 4096)


class DivstepTransition(NamedTuple):
    """The effect of k divsteps.

    (f, g) becomes (u·f + v·g, q·f + r·g) / 2^k, and ζ becomes (~ζ if `invert_zeta` else ζ) + `zeta_offset`.
    """

    u: int
    v: int
    q: int
    r: int
    invert_zeta: int
    zeta_offset: int


def compute_transition(step_count: int, zeta: int, ratio: int) -> DivstepTransition:
    """Return the transition of k = `step_count` divsteps from `zeta`, for g/f ≡ `ratio` mod 2^k.

    All ζ ≥ k − 1 have the same transition, and so do all ζ < −k.
    """
    start_zeta, f, g = zeta, 1, ratio
    u, v, q, r, invert_zeta = 1, 0, 0, 1, 0
    for _ in range(step_count):
        if g & 1 and zeta < 0:
            u, v, q, r, invert_zeta = 2 * q, 2 * r, q - u, r - v, 1 - invert_zeta
        else:
            u, v, q, r = 2 * u, 2 * v, q + u * (g & 1), r + v * (g & 1)
        zeta, f, g = apply_divstep(zeta, f, g)
    return DivstepTransition(u, v, q, r, invert_zeta, zeta - (~start_zeta if invert_zeta else start_zeta))
