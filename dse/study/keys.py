"""Public keys for `core.fixed_key`, from the SubjectPublicKeyInfo that OpenSSL writes as PEM or DER."""

from pathlib import Path

from cryptography.hazmat import asn1
from cryptography.x509 import ObjectIdentifier

from dse.errors import InputError, error_context
from dse.runtime.files import read_text, translate_read_errors
from dse.study.curve_files import DER_TAGS, decode_pem_block
from generators.options import EncodedPublicKey

_EC_PUBLIC_KEY = ObjectIdentifier("1.2.840.10045.2.1")
_OPENSSL_COMMAND = "openssl pkey -in private.pem -pubout"


# The ASN.1 types of RFC 5480, section 2.
@asn1.sequence
class _AlgorithmIdentifier:
    algorithm: ObjectIdentifier
    parameters: asn1.TLV


@asn1.sequence
class _SubjectPublicKeyInfo:
    algorithm: _AlgorithmIdentifier
    public_key: asn1.BitString


def read_public_key_file(path: Path) -> EncodedPublicKey:
    """Return the SEC 1 encoding of the key in the PEM or DER file at `path`.

    The file's curve parameters are not read: planning checks that the point is on the design's curve.
    """
    with translate_read_errors(path):
        content = path.read_bytes()
    text = None if content.startswith(DER_TAGS) else read_text(path)
    with error_context(path):
        try:
            der = content if text is None else decode_pem_block(text, "PUBLIC KEY", _OPENSSL_COMMAND)
        except ValueError as error:
            raise InputError(str(error)) from None
        try:
            info = asn1.decode_der(_SubjectPublicKeyInfo, der)
        except ValueError:
            info = None
        if info is None or info.algorithm.algorithm != _EC_PUBLIC_KEY:
            raise InputError(f"not an elliptic-curve public key, as `{_OPENSSL_COMMAND}` writes")
    return EncodedPublicKey(info.public_key.as_bytes().hex())
