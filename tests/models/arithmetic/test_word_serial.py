import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.arithmetic.word_serial import (
    STORE_TO_LOAD_LATENCY,
    AccumulatorMode,
    LeftOperandSelect,
    LimbFormat,
    WordDestination,
    compute_product_range,
    schedule_product,
)
from models.ecc.standard_curves import get_curve


@pytest.mark.parametrize(("skip_trivial", "product_count"), [(False, 2 * 9**2 + 9), (True, 9**2 + 4 * 9)])
def test_p256_product_omits_only_trivial_steps(skip_trivial, product_count):
    steps = schedule_product(LimbFormat(32, 9, skip_trivial), get_curve("P-256").p)
    assert sum(step.x != LeftOperandSelect.ZERO for step in steps) == product_count


def evaluate_product(limb_format, modulus, a, b):
    """Execute the steps of a product on integers, and check that no quotient word is read too early."""
    a_words, b_words = (limb_format.split_unsigned(number) for number in (a, b))
    word_modulus, accumulator, quotient, ready_cycles, result = 2**limb_format.width, 0, [], [], []
    for cycle, step in enumerate(schedule_product(limb_format, modulus)):
        product = a_words[step.i] * b_words[step.j] if step.x == LeftOperandSelect.OPERAND else 0
        if step.x == LeftOperandSelect.QUOTIENT:
            assert cycle >= ready_cycles[step.i]
            product = quotient[step.i] * step.constant
        if step.accumulator_mode == AccumulatorMode.BYPASS:
            quotient[step.i], ready_cycles[step.i] = product % word_modulus, cycle + STORE_TO_LOAD_LATENCY - 1
            continue
        is_carry = step.accumulator_mode == AccumulatorMode.CARRY
        accumulator = (accumulator // word_modulus if is_carry else accumulator) + product
        if step.store == WordDestination.QUOTIENT:
            quotient.append(accumulator % word_modulus)
            ready_cycles.append(cycle + STORE_TO_LOAD_LATENCY)
        elif step.store:
            result.append(accumulator % word_modulus)
    return sum(word * word_modulus**index for index, word in enumerate(result))


@given(st.integers(5, 70), st.integers(1, 7), st.data())
def test_scaled_product_is_congruent_and_within_its_bound(width, count, data):
    limb_format = LimbFormat(width, count, allows_scaling=True)
    modulus = 2 * data.draw(st.integers(1, limb_format.radix // 16)) + 1
    a, b = (data.draw(st.integers(0, 2 * modulus)) for _ in range(2))
    result = evaluate_product(limb_format, modulus, a, b)
    assert (result * limb_format.radix - a * b) % modulus == 0
    assert result <= compute_product_range(limb_format, modulus, a * b, a * b)[1]


def test_scaling_shortens_only_the_products_that_wait_for_a_quotient():
    plain, scaled = (LimbFormat(66, 4, allows_scaling=allows) for allows in (False, True))
    dense_prime, sparse_prime = get_curve("brainpoolP256r1").p, get_curve("P-256").p
    assert [len(schedule_product(each, dense_prime)) for each in (plain, scaled)] == [65, 43]
    assert schedule_product(scaled, sparse_prime) == schedule_product(plain, sparse_prime)
