"""Generated verification vectors: edge cases, and random signatures, intact or corrupted."""

import random
from typing import NamedTuple

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, utils

from dse.verification.vectors.edge_cases import VectorBuilder, build_edge_cases
from models.ecc import ecdsa
from models.ecc.curves import Curve
from models.ecc.ecdsa import VerifyRequest
from models.ecc.standard_curves import get_curve
from models.ir.interface import OperationRequest

OPENSSL_CURVES: dict[Curve, ec.EllipticCurve] = {
    get_curve(curve.name): curve
    for curve in (
        ec.SECP192R1(),
        ec.SECP224R1(),
        ec.SECP256R1(),
        ec.SECP384R1(),
        ec.SECP521R1(),
        ec.SECP256K1(),
        ec.BrainpoolP256R1(),
        ec.BrainpoolP384R1(),
    )
}


class Vector(NamedTuple):
    """One operation, its expected verdict and, if it succeeds, the expected values on its output port.

    `inputs` is None if the host rejects the case, because it is malformed or does not fit the ports.
    """

    name: str
    inputs: OperationRequest | None
    valid: bool
    output: tuple[int, ...] = ()


class MessageVerifyRequest(VerifyRequest):
    """A verification whose digest is the hash of `message`, by the algorithm that an engine uses."""

    message: bytes | None = None


def build_verify_suite(curve: Curve) -> list[Vector]:
    """Return the edge cases on `curve`, followed by 8 random vectors."""
    edge_cases = [
        build_verify_vector(curve, name, request) for name, request in build_edge_cases(curve).items()
    ]
    return edge_cases + generate_random_vectors(curve, 8)


def build_verify_vector(curve: Curve, name: str, request: VerifyRequest) -> Vector:
    return Vector(name, request, compute_expected_verdict(curve, request))


def generate_valid_signatures(
    curve: Curve, count: int, seed: int = 0, key: tuple[int, int] | None = None
) -> list[VerifyRequest]:
    """Return `count` valid signatures of random digests, all under `key` or else each under a random key."""
    rng = random.Random(seed)
    if key:
        return [_build_signature_for_key(curve, key, rng) for _ in range(count)]
    sign = _sign_with_openssl if curve in OPENSSL_CURVES else _sign_with_reference
    return [sign(curve, rng) for _ in range(count)]


def generate_random_vectors(
    curve: Curve, count: int, seed: int = 0, key: tuple[int, int] | None = None
) -> list[Vector]:
    """Return `count` random signatures, of which every second one has one value corrupted."""
    rng = random.Random(f"corruption {seed}")
    vectors = []
    for index, request in enumerate(generate_valid_signatures(curve, count, seed, key)):
        name = f"random {index}"
        if index % 2:
            field = rng.choice(VerifyRequest._fields)
            modulus = curve.q if field in ("x", "y") else curve.n
            bits, value = modulus.bit_length(), getattr(request, field)
            corruptions = (value ^ 1 << rng.randrange(bits), rng.getrandbits(bits), -value % modulus)
            name, request = f"{name}, {field} changed", request._replace(**{field: rng.choice(corruptions)})
        vectors.append(build_verify_vector(curve, name, request))
    return vectors


def compute_expected_verdict(curve: Curve, request: VerifyRequest) -> bool:
    """Return OpenSSL's verdict on `request`, or the reference model's on a curve that OpenSSL lacks."""
    if curve not in OPENSSL_CURVES:
        return ecdsa.verify_signature(curve, request)
    byte_count = (curve.p.bit_length() + 7) // 8
    encoded = b"\x04" + request.x.to_bytes(byte_count) + request.y.to_bytes(byte_count)
    # OpenSSL takes the leftmost bits of a digest. SHAKE256 serves only to declare its length.
    digest = (request.digest << 8 * byte_count - curve.n.bit_length()).to_bytes(byte_count)
    algorithm = ec.ECDSA(utils.Prehashed(hashes.SHAKE256(byte_count)))
    try:
        key = ec.EllipticCurvePublicKey.from_encoded_point(OPENSSL_CURVES[curve], encoded)
        key.verify(utils.encode_dss_signature(request.r, request.s), digest, algorithm)
    except ValueError, InvalidSignature:
        return False
    return True


def truncate_digest(curve: Curve, digest: bytes) -> int:
    """Return the leftmost bits of `digest`, as many as n has (FIPS 186-5, section 6.4.2)."""
    return int.from_bytes(digest) >> max(0, 8 * len(digest) - curve.n.bit_length())


def _sign_with_openssl(curve: Curve, rng: random.Random) -> VerifyRequest:
    key, digest = ec.derive_private_key(rng.randrange(1, curve.n), OPENSSL_CURVES[curve]), rng.randbytes(64)
    signature = key.sign(digest, ec.ECDSA(utils.Prehashed(hashes.SHA512()), deterministic_signing=True))
    public_key = key.public_key().public_numbers()
    return VerifyRequest(
        public_key.x, public_key.y, truncate_digest(curve, digest), *utils.decode_dss_signature(signature)
    )


def _build_signature_for_key(curve: Curve, key: tuple[int, int], rng: random.Random) -> VerifyRequest:
    """Return a valid signature under `key`. Random u1 and u2 determine it and its digest."""
    while True:
        request = VectorBuilder(curve).build_for_key(
            key, rng.randrange(1, curve.n), rng.randrange(1, curve.n)
        )
        if compute_expected_verdict(curve, request):
            return request


def _sign_with_reference(curve: Curve, rng: random.Random) -> VerifyRequest:
    while True:
        private_key, nonce = rng.randrange(1, curve.n), rng.randrange(1, curve.n)
        digest = rng.getrandbits(curve.n.bit_length())
        public_key = curve.multiply(private_key, curve.g)
        signature = ecdsa.sign_digest(curve, private_key, digest, nonce)
        if public_key and signature:
            return VerifyRequest(*public_key, digest, *signature)
