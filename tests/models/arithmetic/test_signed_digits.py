from hypothesis import given
from hypothesis import strategies as st

from models.arithmetic.signed_digits import recode_signed_digits


@given(st.integers(-(2**70), 2**70))
def test_digits_sum_to_number_with_at_most_its_hamming_weight(number):
    digits = recode_signed_digits(number)
    assert sum(sign << shift for sign, shift in digits) == number
    assert len(digits) <= number.bit_count()
