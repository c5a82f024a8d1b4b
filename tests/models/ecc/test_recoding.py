import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.ecc.recoding import (
    JOINT_ENTRIES,
    CombRecoding,
    JointSparseRecoding,
    Recoding,
    RegularRecoding,
    ShamirRecoding,
    SlidingWindowRecoding,
)

BITS = 23
SCALARS = st.integers(0, 2**BITS - 1)


def decode_joint_digits(digits):
    return [
        tuple(-k if digit.negative else k for k in JOINT_ENTRIES[digit.entry]) if digit else (0, 0)
        for digit in digits
    ]


def decode_odd_digits(digits):
    return [(2 * digit.entry + 1) * (-1 if digit.negative else 1) if digit else 0 for digit in digits]


def evaluate_digits(digits, width=1):
    return sum(digit << width * position for position, digit in enumerate(reversed(digits)))


def is_within_bounds(recoding: Recoding, digits):
    nonzero = [digit for digit in digits if digit]
    in_table = all(digit.entry < recoding.entry_count for digit in nonzero)
    return in_table and len(digits) == recoding.digit_count and len(nonzero) <= recoding.max_nonzero_digits


def test_joint_sparse_form_matches_the_published_example():
    first, second = zip(*decode_joint_digits(JointSparseRecoding(7).recode_scalars(53, 102)), strict=True)
    assert first == (0, 1, 0, 0, -1, 0, -1, -1)
    assert second == (0, 1, 1, 0, 1, 0, -1, 0)


@given(st.sampled_from([ShamirRecoding(BITS), JointSparseRecoding(BITS)]), SCALARS, SCALARS)
def test_joint_digits_represent_both_scalars(recoding: Recoding, first, second):
    digits = recoding.recode_scalars(first, second)
    assert [evaluate_digits(row) for row in zip(*decode_joint_digits(digits), strict=True)] == [first, second]
    assert is_within_bounds(recoding, digits)


@given(st.integers(2, 10), SCALARS)
def test_sliding_window_digits_represent_the_scalar(width, scalar):
    digits = SlidingWindowRecoding(BITS, width).recode_scalars(scalar)
    assert evaluate_digits(decode_odd_digits(digits)) == scalar
    assert is_within_bounds(SlidingWindowRecoding(BITS, width), digits)


@given(st.integers(1, 10), SCALARS)
def test_regular_digits_represent_the_scalar_and_are_nonzero(width, scalar):
    recoding, order = RegularRecoding(BITS, width), 2**BITS - 15
    digits = recoding.recode_scalars((scalar + 2**recoding.span - 1) * pow(2, -1, order) % order)
    assert (evaluate_digits(decode_odd_digits(digits), width) - scalar) % order == 0
    assert all(digits) and is_within_bounds(recoding, digits)


@pytest.mark.parametrize(
    "recoding",
    [
        ShamirRecoding(8000),
        JointSparseRecoding(8000),
        SlidingWindowRecoding(8000, 2),
        SlidingWindowRecoding(8000, 5),
    ],
)
def test_density_matches_the_measured_density(recoding: Recoding):
    rng = random.Random(0)
    digits = recoding.recode_scalars(*(rng.getrandbits(recoding.bits) for _ in range(recoding.scalar_count)))
    assert sum(map(bool, digits)) / len(digits) == pytest.approx(float(recoding.density), rel=0.03)


@given(SCALARS, st.integers(1, 5), st.integers(1, 3))
def test_comb_digits_represent_twice_the_scalar_minus_all_ones(scalar, teeth, combs):
    comb = CombRecoding(BITS, teeth, combs)
    tables = [list(comb.generate_table_multiples(index))[-1] for index in range(combs)]
    multiples = [
        (-1 if d.negative else 1) * tables[i % combs][d.entry]
        for i, d in enumerate(comb.recode_scalars(scalar))
    ]
    assert (
        evaluate_digits([sum(multiples[i : i + combs]) for i in range(0, len(multiples), combs)])
        == 2 * scalar + 1 - 2**comb.span
    )
