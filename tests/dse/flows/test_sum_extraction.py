from collections import Counter
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dse.flows.sum_extraction import InnerSumFinder, Term, Word
from dse.flows.word_netlist import Operation

RESULT = [10, 11, 12]
ADDER = Operation("adder", "$add", {}, {"A": [2, 3], "B": [4, 5]}, {"Y": RESULT})

vectors = st.builds(Word, st.lists(st.integers(0, 5), min_size=1, max_size=6).map(tuple), st.booleans())


def decode_integer(bits, is_signed):
    return int("".join(map(str, reversed(bits))), 2) - (is_signed and bits[-1]) * 2 ** len(bits)


def find_inner_sums(operand, other_reads=()):
    return list(InnerSumFinder([ADDER], Counter([*operand, *other_reads])).find_inner_sums(operand))


@given(vectors)
def test_vector_weights_bounds_and_trimming_match_twos_complement(vector):
    minimum, maximum = vector.bounds()
    for variables in product((0, 1), repeat=4):
        levels = (0, 1, *variables)
        expected = decode_integer([levels[bit] for bit in vector.bits], vector.signed)
        assert sum(levels[bit] * weight for bit, weight in vector.weights()) == expected
        assert sum(levels[bit] * weight for bit, weight in vector.trimmed().weights()) == expected
        assert decode_integer([levels[vector.bit(index)] for index in range(8)], True) == expected
        assert minimum <= expected <= maximum


def test_term_bounds_include_sign_and_scale():
    assert Term(Word((2, 3, 4), True), Word((5, 6))).scaled(-2).bounds() == (-3 * 3 * 2, 4 * 3 * 2)


@pytest.mark.parametrize(
    ("operand", "expected_span", "expected_remainder"),
    [
        (RESULT, (0, 3, False), ["0"] * 3),
        ([7, *RESULT, 8], (1, 4, False), [7, "0", "0", "0", 8]),
        ([7, 10, 11, 11, 11], (1, 3, True), [7, "0", "0", "0", "0"]),
    ],
)
def test_finder_locates_result_in_operand(operand, expected_span, expected_remainder):
    [inner] = find_inner_sums(operand)
    assert (inner.start, inner.end, inner.is_extended) == expected_span
    remainder = list(operand)
    inner.clear_bits(remainder)
    assert remainder == expected_remainder


@pytest.mark.parametrize(("operand", "other_reads"), [(RESULT, [12]), ([10, 12, 11], []), (RESULT * 2, [])])
def test_finder_skips_shared_or_permuted_result(operand, other_reads):
    assert find_inner_sums(operand, other_reads) == []


@pytest.mark.parametrize(
    "operand", [RESULT, RESULT[:2], ["0", *RESULT], [*RESULT, "0"], [*RESULT, 12], ["0", *RESULT, 12, 12]]
)
def test_constant_merges_only_if_truncation_preserves_sum(operand):
    [inner] = find_inner_sums(operand)
    for value, is_signed, sum_width in product(range(-10, 11), (False, True), range(1, 8)):
        constant = Word(tuple(value >> index & 1 for index in range(6)), True)
        levels = {"0": 0} | {net: value >> index & 1 for index, net in enumerate(RESULT)}
        error = decode_integer([levels[bit] for bit in operand], is_signed) - (value << inner.start)
        if inner.can_merge([Term(constant)], is_signed, sum_width):
            assert error % 2**sum_width == 0, (value, is_signed, sum_width)
        else:
            assert value not in (0, 1)
            assert sum_width > inner.end
