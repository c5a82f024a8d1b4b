"""Signings whose expected signatures come from RFC 6979's appendix, OpenSSL and the `ecdsa` package."""

import hashlib
import random
import re

import ecdsa as python_ecdsa
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, utils

from dse.verification.vectors.nonce_rejections import group_by_rejections
from dse.verification.vectors.operations import build_signing_vectors
from dse.verification.vectors.signatures import Vector, truncate_digest
from models.ecc.standard_curves import get_curve
from models.programs.operations import SignRequest
from tests.support.vector_files import CAVP_DIRECTORY

#: By curve name: OpenSSL's curve, that of the `ecdsa` package, and the hash that RFC 6979 uses for it.
ORACLE_CURVES = {
    "P-256": (ec.SECP256R1(), python_ecdsa.NIST256p, hashes.SHA256()),
    "P-384": (ec.SECP384R1(), python_ecdsa.NIST384p, hashes.SHA384()),
    "P-521": (ec.SECP521R1(), python_ecdsa.NIST521p, hashes.SHA512()),
    "brainpoolP256r1": (ec.BrainpoolP256R1(), python_ecdsa.BRAINPOOLP256r1, hashes.SHA256()),
}


def read_appendix_vectors(name):
    """Return the deterministic signings of RFC 6979, appendix A.2, on the curve `name` with its own hash."""
    text = (CAVP_DIRECTORY / "RFC6979/evppkey_ecdsa_rfc6979.txt").read_text()
    if not (pem := re.search(rf"(?s)PrivateKey={name}_PRIV\n(.*?END PRIVATE KEY-----)", text)):
        return []
    key, hash_name = python_ecdsa.SigningKey.from_pem(pem[1]).privkey.secret_multiplier, _get_hash_name(name)
    pattern = rf"DigestSign = {hash_name.upper()}\nKey = {name}_PRIV\nNonceType = deterministic\n"
    cases = re.findall(pattern + r'Input = "(\w+)"\nOutput = (\w+)', text)
    assert [message for message, _ in cases] == ["sample", "test"]
    return [
        _build_vector(name, key, 5, message.encode(), utils.decode_dss_signature(bytes.fromhex(signature)))
        for message, signature in cases
    ]


def generate_openssl_vectors(name, count):
    """Return `count` random signings with OpenSSL's deterministic signatures."""
    openssl_curve, _, hash_algorithm = ORACLE_CURVES[name]
    scheme, vectors = ec.ECDSA(hash_algorithm, deterministic_signing=True), []
    for key, nonce, message in _draw_inputs(name, count):
        signature = ec.derive_private_key(key, openssl_curve).sign(message, scheme)
        vectors.append(_build_vector(name, key, nonce, message, utils.decode_dss_signature(signature)))
    return vectors


def generate_hedged_vectors(name, count):
    """Return `count` random signings by the `ecdsa` package, with the nonce as its extra entropy."""
    curve, vectors = ORACLE_CURVES[name][1], []
    for key, nonce, message in _draw_inputs(name, count):
        signature = python_ecdsa.SigningKey.from_secret_exponent(key, curve).sign_deterministic(
            message,
            getattr(hashlib, _get_hash_name(name)),
            sigencode=lambda r, s, _: (int(r), int(s)),
            extra_entropy=nonce.to_bytes(curve.baselen),
        )
        vectors.append(_build_vector(name, key, nonce, message, signature))
    return vectors


def list_equal_time_signings(plan):
    """Return successful signings on the curve of `plan` that reject equally many candidates for k."""
    source = plan.program_config.nonce
    requests = [vector.inputs for vector in build_signing_vectors(plan.curve, 12, source) if vector.valid]
    return max(group_by_rejections(plan.curve, source, requests), key=len)


def _get_hash_name(name):
    return ORACLE_CURVES[name][2].name


def _draw_inputs(name, count):
    """Yield keys, nonces and messages. The first nonces are 0 and all ones, which are no valid k."""
    n, rng = get_curve(name).n, random.Random(name)
    nonces = [0, 2 ** n.bit_length() - 1, *(rng.getrandbits(n.bit_length()) for _ in range(count))]
    return ((rng.randrange(1, n), nonce, rng.randbytes(20)) for nonce in nonces[:count])


def _build_vector(name, key, nonce, message, signature):
    digest = truncate_digest(get_curve(name), hashlib.new(_get_hash_name(name), message).digest())
    return Vector(f"{name}, {message.hex()}", SignRequest(key, nonce, digest), True, signature)
