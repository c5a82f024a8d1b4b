"""Step counts of binary GCD algorithms, which determine the inverters' latencies.

L is the bit length of the modulus.
"""

from typing import NamedTuple


class BinaryGcdSteps(NamedTuple):
    halvings: int
    subtractions: int


def count_binary_steps(modulus: int, denominator: int) -> BinaryGcdSteps:
    """Return the steps of Stein's algorithm (1967) from (u, v) = (`denominator`, `modulus`) to u = 0.

    If u is odd, (u, v) becomes (|u − v|, min(u, v)). Then u is halved.
    """
    u, v, halvings, subtractions = denominator, modulus, 0, 0
    while u:
        if u & 1:
            u, v, subtractions = abs(u - v), min(u, v), subtractions + 1
        u, halvings = u >> 1, halvings + 1
    return BinaryGcdSteps(halvings, subtractions)


def bound_binary_steps(modulus: int) -> BinaryGcdSteps:
    """Return the upper bounds on `count_binary_steps` for `modulus`: 2L − 1 halvings and L subtractions.

    Each halving removes one bit from the combined length of u and v, and v keeps at least one.
    A subtraction with its halving at least halves u + v, which starts below 2^(L + 1) and ends at 1.
    """
    modulus_bits = modulus.bit_length()
    return BinaryGcdSteps(2 * modulus_bits - 1, modulus_bits)


def count_plus_minus_steps(modulus: int, denominator: int) -> int:
    """Return the steps of Brent and Kung's plus-minus algorithm (1985), at up to two bits a step.

    It runs from (u, v) = (`denominator`, `modulus`) to u = 0. For odd u and v, either u + v or u − v is a
    multiple of 4. With |u| ≤ 2^α and |v| ≤ 2^β, the sign of δ = α − β replaces the comparison of u and v.
    """
    u, v, delta, step_count = denominator, modulus, 0, 0
    while u:
        if u & 1:
            multiple_of_four = u + v if (u ^ v) & 2 else u - v
            u, v, delta = multiple_of_four >> 2, u if delta < 0 else v, abs(delta) - 1
        else:
            shift = 1 if u & 2 else 2
            u, delta = u >> shift, delta - shift
        step_count += 1
    return step_count


def bound_plus_minus_steps(modulus: int) -> int:
    """Return the upper bound on `count_plus_minus_steps` for `modulus`: 2L + 1.

    Each step decreases α + β, which starts at 2L and is non-negative while u ≠ 0.
    """
    return 2 * modulus.bit_length() + 1
