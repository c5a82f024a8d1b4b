from hypothesis import given
from hypothesis import strategies as st

from models.arithmetic.folding import FoldingReduction, derive_solinas_terms, is_sparse
from models.ecc.standard_curves import STANDARD_CURVES, get_curve

SPARSE_PRIMES = [curve.p for curve in STANDARD_CURVES if "brainpool" not in curve.name]


def fold_high_bits(modulus, high, bit_count):
    return sum(
        sign * (high >> start & 2**length - 1) << shift
        for start, length, shift, sign in derive_solinas_terms(modulus, bit_count)
    )


def test_derived_p224_fold_matches_fips_186():
    words = [3**k % 2**32 for k in range(20, 27)]
    a = dict(enumerate(words, 7))

    def join_words(*digits):
        return sum(digit << 32 * index for index, digit in enumerate(reversed(digits)))

    added = join_words(a[10], a[9], a[8], a[7], 0, 0, 0) + join_words(0, a[13], a[12], a[11], 0, 0, 0)
    subtracted = join_words(*reversed(words)) + join_words(a[13], a[12], a[11])
    assert fold_high_bits(get_curve("P-224").p, join_words(*reversed(words)), 224) == added - subtracted


def test_only_brainpool_primes_are_dense():
    assert [curve.p for curve in STANDARD_CURVES if is_sparse(curve.p)] == SPARSE_PRIMES


@given(st.sampled_from(SPARSE_PRIMES), st.data())
def test_fold_is_congruent_and_within_bounds(modulus, data):
    modulus_bits = modulus.bit_length()
    reduction = FoldingReduction(modulus, [2 * modulus_bits])
    high = data.draw(st.integers(0, 2**modulus_bits - 1))
    result = fold_high_bits(modulus, high, modulus_bits) + reduction.offset
    assert (result - (high << modulus_bits)) % modulus == 0
    assert 0 <= result <= reduction.largest - (2**modulus_bits - 1)
