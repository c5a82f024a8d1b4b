import pytest

from models.arithmetic.barrett import BarrettReduction


@pytest.mark.parametrize("modulus", [17, 29, 31, 131, 173, 251, 1031])
def test_remainder_of_any_high_part_is_below_three_moduli(modulus):
    barrett = BarrettReduction(modulus, [2 * modulus.bit_length() + 2])
    for high in range(2**barrett.high_bits):
        terms = (
            sign * (high << shift if shift > 0 else high >> -shift) for sign, shift in barrett.estimate_terms
        )
        quotient = sum(terms, barrett.rounding_constant) >> barrett.guard_bits
        assert 0 <= quotient <= 2 * high + 1
        remainder = (high << barrett.modulus_bits) - quotient * modulus + barrett.offset
        assert 0 <= remainder < 3 * modulus
        assert remainder + 2**barrett.modulus_bits - 1 <= barrett.largest
