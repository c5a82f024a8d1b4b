from hypothesis import given
from hypothesis import strategies as st

from models.arithmetic.addition_chains import find_addition_chain
from models.ecc.standard_curves import get_curve


@given(st.integers(2, 2**40), st.integers(1, 4))
def test_chain_evaluates_to_its_exponent(exponent, max_entries):
    chain, dictionary, power = find_addition_chain(exponent, max_entries), {1}, 1
    for link in chain.links:
        assert {link.high, link.low} <= dictionary
        dictionary.add(link.exponent)
    for bit_position in reversed(range(chain.length)):
        power = 2 * power + sum(k for k, mask in chain.window_masks.items() if mask >> bit_position & 1)
    assert power == exponent
    assert set(chain.window_masks) <= dictionary and len(dictionary) <= max_entries


def test_three_entries_save_a_fifth_over_square_and_multiply():
    exponent = get_curve("P-256").n - 2
    binary_cost = exponent.bit_length() + exponent.bit_count() - 2
    assert find_addition_chain(exponent, max_entries=1).multiplication_count == binary_cost
    assert find_addition_chain(exponent, max_entries=3).multiplication_count < 0.8 * binary_cost
