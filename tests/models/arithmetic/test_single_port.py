"""Schedules for single-port memories, executed on a model that counts the accesses in each cycle."""

from collections import Counter, defaultdict

from hypothesis import given
from hypothesis import strategies as st

from models.arithmetic.single_port import schedule_single_port
from models.arithmetic.word_serial import (
    AccumulatorMode,
    LeftOperandSelect,
    LimbFormat,
    WordDestination,
    schedule_product,
    schedule_sum,
)


def execute_steps(steps, limb_format, operands, coefficients=(0,)):
    """Return the result of `steps`. A read before its write is a KeyError, and a port conflict fails."""
    words, mask = [limb_format.split_unsigned(x) for x in operands], 2**limb_format.width - 1
    factors, pending_writes, accesses = {}, defaultdict(dict), Counter()
    accumulator, quotient_count, result = 0, 0, []

    def write_factor(cycle, address, word):
        accesses["factors", cycle] += 1
        pending_writes[cycle][address] = word & mask

    for cycle, (left, i, j, constant, mode, store) in enumerate(steps):
        factors |= pending_writes[cycle - 1]
        accesses["registers", cycle] += left in (LeftOperandSelect.OPERAND, LeftOperandSelect.COEFFICIENT)
        accesses["factors", cycle] += left in (LeftOperandSelect.OPERAND, LeftOperandSelect.QUOTIENT)
        product = 0
        if left == LeftOperandSelect.OPERAND:
            product = factors["operand", i] * words[1][j]
        elif left == LeftOperandSelect.QUOTIENT:
            product = factors["quotient", i] * constant
        elif left == LeftOperandSelect.COEFFICIENT:
            product = coefficients[i] * words[i][j]
            if mode == AccumulatorMode.CLEAR:
                write_factor(cycle + 1, ("operand", j), words[i][j])
        if mode == AccumulatorMode.BYPASS:
            write_factor(cycle + 3, ("quotient", i), product)
        else:
            accumulator = product + (accumulator, accumulator >> limb_format.width, 0)[mode]
        if store == WordDestination.QUOTIENT:
            write_factor(cycle + 4, ("quotient", quotient_count), accumulator)
            quotient_count += 1
        elif store == WordDestination.RESULT:
            accesses["registers", cycle + 4] += 1
            result.append(accumulator & mask)
    assert max(accesses.values()) == 1
    return sum(word << limb_format.width * index for index, word in enumerate(result))


limb_formats = st.builds(LimbFormat, st.integers(5, 33), st.integers(1, 12), st.booleans())


@given(limb_formats, st.data())
def test_product_is_a_montgomery_product(limb_format, data):
    numbers = st.integers(1, limb_format.radix // 8)
    low_ones = data.draw(st.sampled_from([1, 2**limb_format.width - 1])) % (limb_format.radix // 8)
    modulus, a, b = data.draw(numbers) | low_ones, data.draw(numbers), data.draw(numbers)
    steps = schedule_single_port(schedule_product(limb_format, modulus))
    assert (execute_steps(steps, limb_format, [a, b]) * limb_format.radix - a * b) % modulus == 0


@given(limb_formats, st.lists(st.tuples(st.integers(-8, 8), st.integers(0, 2**400)), min_size=1, max_size=4))
def test_sum_is_a_linear_combination(limb_format, terms):
    coefficients, operands = zip(*terms, strict=True)
    steps = schedule_single_port(schedule_sum(limb_format, len(terms)))
    expected = sum(k * x for k, x in terms) % limb_format.radix
    assert execute_steps(steps, limb_format, operands, coefficients) == expected
