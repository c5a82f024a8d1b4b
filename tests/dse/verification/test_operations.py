"""The RTL of shipped cores with further operations, against public vectors and third-party libraries."""

import hashlib
import random
import re

import ecdsa as python_ecdsa
import pytest
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, utils
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from dse.verification.checks import check_core
from dse.verification.leakage import find_leaks
from dse.verification.simulation.run import run_core
from dse.verification.vectors.operations import build_key_cache_vectors, generate_secret_scalars
from dse.verification.vectors.signatures import (
    Vector,
    compute_expected_verdict,
    generate_random_vectors,
    generate_valid_signatures,
    truncate_digest,
)
from models.ecc.ecdsa import VerifyRequest
from models.ecc.standard_curves import get_curve
from models.programs.operations import CompressedRequest, DeriveRequest, ReconstructRequest, SignRequest
from tests.support.shipped_cores import elaborate_shipped_core
from tests.support.vector_files import CAVP_DIRECTORY

P256 = get_curve("P-256")


def mark_full_size(design):
    """Return a decorator that runs a test with the other full-size tests of `design`, in one process."""
    return lambda test: pytest.mark.full_size(pytest.mark.xdist_group(design)(test))


def get_coordinates(key):
    numbers = key.public_numbers()
    return numbers.x, numbers.y


def read_cavp_signings():
    """Each case of SigGen.txt gives its private key and its nonce."""
    text = (CAVP_DIRECTORY / "FIPS_186-3/SigGen.txt").read_text()
    for bits, section in re.findall(r"(?s)\[P-256,SHA-(\d+)\](.*?)(?=\[)", text):
        for case in re.findall(r"Msg = (\w+)\s+" + r"\w+ = (\w+)\s+" * 6, section):
            digest = hashlib.new(f"sha{bits}", bytes.fromhex(case[0])).digest()
            d, x, y, k, r, s = (int(digits, 16) for digits in case[1:])
            yield Vector("CAVP", SignRequest(d, k, truncate_digest(P256, digest)), True, (r, s))
            yield Vector("CAVP key", DeriveRequest(d), True, (x, y))


def read_rfc_6979_signings():
    """The RFC's key and signatures. The `ecdsa` package derives the nonces."""
    text = (CAVP_DIRECTORY / "RFC6979/evppkey_ecdsa_rfc6979.txt").read_text()
    key = python_ecdsa.SigningKey.from_pem(
        re.search(r"(?s)PrivateKey=P-256_PRIV\n(.*?END PRIVATE KEY-----)", text)[1]
    )
    d = key.privkey.secret_multiplier
    case = r'DigestSign = (\w+)\nKey = P-256_PRIV\nNonceType = deterministic\nInput = "(\w+)"\nOutput = (\w+)'
    for name, message, signature in re.findall(case, text):
        hash_function = getattr(hashlib, name.lower())
        digest = hash_function(message.encode()).digest()
        request = SignRequest(
            d,
            python_ecdsa.rfc6979.generate_k(P256.n, d, hash_function, digest),
            truncate_digest(P256, digest),
        )
        yield Vector(f"RFC 6979, {name}", request, True, utils.decode_dss_signature(bytes.fromhex(signature)))


@mark_full_size("signer")
@pytest.mark.parametrize(
    ("read_signings", "count"), [(read_cavp_signings, 150), (read_rfc_6979_signings, 10)]
)
def test_signer_reproduces_published_signatures(read_signings, count):
    report = check_core(*elaborate_shipped_core("signer"), list(read_signings()))
    assert (report.failures, report.simulated) == ((), count)


@pytest.mark.slow
def test_1000_signatures_verify_in_openssl_and_leak_nothing():
    (plan, rtl), rng = elaborate_shipped_core("signer"), random.Random(1)
    keys, nonces = generate_secret_scalars(P256, 1000, seed=1), generate_secret_scalars(P256, 1000, seed=2)
    keys = keys[:4] + keys[:3:-1]
    requests = [
        SignRequest(key, nonce, rng.getrandbits(256)) for key, nonce in zip(keys, nonces, strict=True)
    ]
    results = run_core(rtl, plan.interface, requests, max_cycles=plan.cycles_worst)
    for request, result in zip(requests, results, strict=True):
        public_key = get_coordinates(ec.derive_private_key(request.key, ec.SECP256R1()).public_key())
        assert compute_expected_verdict(
            P256, VerifyRequest(*public_key, request.digest, *divmod(result.outputs["signature"], 2**256))
        )
    assert len({result[1:3] for result in results}) == 1
    assert find_leaks(plan, rtl, requests) == []


@mark_full_size("known-key")
def test_key_cache_hits_are_visible_in_cycle_counts():
    plan, rtl = elaborate_shipped_core("known-key")
    signers = [ec.derive_private_key(d, ec.SECP256R1()) for d in (5, P256.n - 5, 6)]
    requests = []
    for index in (0, 0, 1, 0, 1, 2, 1, 0):
        signature = signers[index].sign(b"", ec.ECDSA(hashes.SHA256()))
        digest = int.from_bytes(hashlib.sha256().digest())
        requests.append(
            VerifyRequest(
                *get_coordinates(signers[index].public_key()), digest, *utils.decode_dss_signature(signature)
            )
        )
    results = run_core(rtl, plan.interface, requests, max_cycles=plan.cycles_worst)
    assert all(result.verdict for result in results)
    assert [index for index, result in enumerate(results) if result.cycles < 2000] == [1, 3, 4, 6]


@pytest.mark.slow
def test_key_cache_is_consistent_after_reset_during_precomputation():
    """The stress test aborts a quarter of the operations, and a new key spends most cycles on its table."""
    assert (
        check_core(
            *elaborate_shipped_core("known-key"), build_key_cache_vectors(P256, 2) * 8, stress_seed=3
        ).failures
        == ()
    )


@mark_full_size("gls127")
def test_gls_core_verifies_reference_signatures():
    plan, rtl = elaborate_shipped_core("gls127")
    report = check_core(plan, rtl, generate_random_vectors(plan.curve, 40))
    assert (report.failures, report.simulated) == ((), 40)


@mark_full_size("v2x")
def test_compressed_and_implicit_keys_match_third_party_libraries():
    vectors, rng, curve = [], random.Random(0), python_ecdsa.NIST256p
    for inputs in generate_valid_signatures(P256, 20):
        key = ec.EllipticCurvePublicNumbers(inputs.x, inputs.y, ec.SECP256R1()).public_key()
        octets = key.public_bytes(Encoding.X962, PublicFormat.CompressedPoint)
        vectors.append(Vector("verification", CompressedRequest(inputs, octets[0] - 2), True))
        point, authority = (
            python_ecdsa.VerifyingKey.from_string(octets, curve).pubkey.point,
            curve.generator * inputs.s,
        )
        expected_key = point * inputs.digest + authority
        request = ReconstructRequest((inputs.x, 0), (authority.x(), authority.y()), inputs.digest)
        vectors.append(
            Vector(
                "reconstruction",
                CompressedRequest(request, octets[0] - 2),
                True,
                (expected_key.x(), expected_key.y()),
            )
        )
    for x in (rng.randrange(P256.p) for _ in range(20)):
        request = CompressedRequest(ReconstructRequest((x, 0), P256.g, 1), 1)
        try:
            point = get_coordinates(
                ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256R1(), b"\x03" + x.to_bytes(32))
            )
            vectors.append(Vector("some x", request, True, P256.add(point, P256.g)))
        except ValueError:
            vectors.append(Vector("an x on no point", request, False))
    assert 5 < sum(not vector.valid for vector in vectors) < 15
    assert check_core(*elaborate_shipped_core("v2x"), vectors).failures == ()
