"""The reference model of RFC 6979, against the RFC's appendix and two other implementations."""

import hashlib
from itertools import product

import pytest
from ecdsa.rfc6979 import generate_k

from models.ecc.ecdsa import NonceSource, find_nonce, sign_digest, sign_with_source
from models.ecc.standard_curves import get_curve
from models.ecc.toy_curves import find_toy_curve
from tests.support.signing_oracles import (
    ORACLE_CURVES,
    generate_hedged_vectors,
    generate_openssl_vectors,
    read_appendix_vectors,
)


@pytest.mark.parametrize("name", ORACLE_CURVES)
def test_signatures_match_appendix_openssl_and_ecdsa_package(name):
    vectors_by_source = {
        NonceSource.DETERMINISTIC: read_appendix_vectors(name) + generate_openssl_vectors(name, 4),
        NonceSource.HEDGED: generate_hedged_vectors(name, 3),
    }
    for source, vectors in vectors_by_source.items():
        for _, (key, nonce, digest), _, expected in vectors:
            assert sign_with_source(get_curve(name), key, digest, nonce, source) == expected


def test_candidate_that_gives_zero_is_followed_by_the_next():
    curve, rejections = find_toy_curve(5, p_above_n=True, zero_x=True), set()
    for key, digest in product(range(1, 9), range(32)):
        octets = bytes([digest << 3])
        candidates = (generate_k(curve.n, key, hashlib.sha256, octets, retries) for retries in range(99))
        expected_k = next(k for k in candidates if sign_digest(curve, key, digest, k))
        choice = find_nonce(curve, key, digest, 0, NonceSource.DETERMINISTIC)
        assert choice.k == expected_k
        rejections.add(choice.rejections)
    assert {(0, 0), (1, 0), (0, 1), (1, 1)} <= rejections
