import pytest

from dse.verification.vectors.signatures import (
    build_verify_suite,
    generate_random_vectors,
    generate_valid_signatures,
    truncate_digest,
)
from models.ecc.ecdsa import verify_signature
from models.ecc.standard_curves import STANDARD_CURVES, get_curve
from models.ecc.toy_curves import find_toy_curve


@pytest.mark.parametrize(
    "curve", [*STANDARD_CURVES, find_toy_curve(8, p_above_n=False)], ids=lambda curve: curve.name
)
def test_random_signatures_are_valid_and_deterministic(curve):
    signatures = generate_valid_signatures(curve, 2, seed=5)
    assert all(verify_signature(curve, request) for request in signatures)
    assert (
        signatures
        == generate_valid_signatures(curve, 2, seed=5)
        != generate_valid_signatures(curve, 2, seed=6)
    )
    assert signatures[0].x != signatures[1].x


@pytest.mark.parametrize(
    "name", ["P-192", *(pytest.param(curve.name, marks=pytest.mark.slow) for curve in STANDARD_CURVES[1:])]
)
def test_openssl_and_the_reference_agree_on_built_in_vectors(name):
    curve = get_curve(name)
    assert [
        name
        for name, request, valid, _ in build_verify_suite(curve)
        if verify_signature(curve, request) != valid
    ] == []


def test_openssl_verdict_handles_a_digest_that_is_not_byte_aligned():
    curve = get_curve("P-521")
    assert [vector.valid for vector in generate_random_vectors(curve, 2)] == [True, False]


def test_corrupted_vectors_get_a_computed_verdict():
    curve = get_curve("P-192")
    vectors = generate_random_vectors(curve, 120)
    assert all(vector.valid for vector in vectors[::2])
    # (r, −s) is valid whenever (r, s) is.
    assert {vector.name.partition(", ")[2] for vector in vectors[1::2] if vector.valid} == {"s changed"}


def test_digests_are_truncated_to_their_leftmost_bits():
    assert truncate_digest(get_curve("P-256"), bytes(range(64))) == int.from_bytes(bytes(range(32)))
    assert truncate_digest(get_curve("P-256"), b"\x01\x02") == 0x0102
    assert truncate_digest(find_toy_curve(5, p_above_n=True), b"\xaf\xff") == 0b10101
