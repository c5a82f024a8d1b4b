"""Curve files: TOML constants, or the ECParameters structure that OpenSSL writes as PEM or DER."""

import base64
import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from cryptography.hazmat import asn1
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509 import ObjectIdentifier

from dse.errors import InputError, error_context, resolve_name
from dse.runtime.files import read_text, read_toml, translate_read_errors
from models.ecc.curves import Curve
from models.ecc.points import decode_point
from models.ecc.standard_curves import STANDARD_CURVES, find_curve
from models.ecc.validation import COFACTOR_REQUIREMENT, validate_curve, validate_field

_CONSTANT_KEYS = ("p", "a", "b", "gx", "gy", "n")
_COFACTOR_KEYS = ("h", "cofactor")
_PEM_HEADER = re.compile(r"^\s*-----BEGIN ([A-Z0-9 ]+)-----", re.MULTILINE)
#: The tags of SEQUENCE and OBJECT IDENTIFIER, one of which starts every DER ECParameters.
DER_TAGS = (b"\x30", b"\x06")
_PRIME_FIELD = ObjectIdentifier("1.2.840.10045.1.1")
_OPENSSL_COMMAND = "openssl ecparam -name NAME -param_enc explicit"


# The ASN.1 types of SEC 1, section C.2.
@asn1.sequence
class _FieldId:
    field_type: ObjectIdentifier
    parameters: asn1.TLV


@asn1.sequence
class _Coefficients:
    a: bytes
    b: bytes
    seed: asn1.BitString | None


@asn1.sequence
class _SpecifiedDomain:
    version: int
    field: _FieldId
    coefficients: _Coefficients
    base: bytes
    order: int
    cofactor: int | None


def read_curve_file(path: Path) -> Curve:
    """Return the validated curve in the TOML, PEM or DER file at `path`, whatever its suffix."""
    with translate_read_errors(path):
        content = path.read_bytes()
    parse_content: Callable[[], Curve]
    if content.startswith(DER_TAGS):
        parse_content = partial(_parse_der, content, path.stem)
    elif _PEM_HEADER.search(text := read_text(path)):
        parse_content = partial(_parse_pem, text, path.stem)
    else:
        parse_content = partial(_parse_toml_table, read_toml(path), path.stem)
    with error_context(path):
        try:
            curve = parse_content()
            validate_curve(curve)
        except ValueError as error:
            raise InputError(str(error)) from None
    return curve


def _parse_toml_table(table: dict[str, object], default_name: str) -> Curve:
    known_keys = (*_CONSTANT_KEYS, *_COFACTOR_KEYS, "name")
    values = {resolve_name("key", key, known_keys): value for key, value in table.items()}
    if len(values) < len(table):
        raise ValueError("a key is given twice, in different letter cases")
    if missing_keys := [key for key in _CONSTANT_KEYS if key not in values]:
        raise ValueError(f'{", ".join(missing_keys)} missing; give each as a "0x..." string')
    for key in _COFACTOR_KEYS:
        _require_unit_cofactor(_parse_integer(key, values.get(key, 1)))
    constants = {key: _parse_integer(key, values[key]) for key in _CONSTANT_KEYS}
    for key in ("a", "b"):
        if constants[key] < 0:
            constants[key] += constants["p"]
    return Curve(str(values.get("name", default_name)), **constants)


def _parse_integer(key: str, value: object) -> int:
    try:
        # Standards print long constants in groups of digits.
        return int("".join(str(value).split()), 0)
    except ValueError:
        raise ValueError(f'{key} is not a number; give it as a "0x..." string') from None


def _require_unit_cofactor(cofactor: int) -> None:
    if cofactor != 1:
        raise ValueError(f"the cofactor is {cofactor}, not 1: {COFACTOR_REQUIREMENT}")


def decode_pem_block(text: str, label: str, command: str) -> bytes:
    """Return the DER content of the only block in `text` with `label`, which `command` would write."""
    blocks = re.findall(rf"-----BEGIN {label}-----([^-]*)-----END {label}", text)
    if len(blocks) != 1:
        raise ValueError(
            f"expected one complete {label} block, as `{command}` writes, "
            f"but found {len(blocks)} among: {', '.join(_PEM_HEADER.findall(text)) or 'no PEM blocks'}"
        )
    try:
        return base64.b64decode("".join(blocks[0].split()), validate=True)
    except ValueError as error:
        raise ValueError(f"the {label} block is not valid base64: {error}") from None


def _parse_pem(text: str, default_name: str) -> Curve:
    # OpenSSL labels the parameters of the SM2 curve differently.
    text = text.replace("SM2 PARAMETERS", "EC PARAMETERS")
    return _parse_der(decode_pem_block(text, "EC PARAMETERS", _OPENSSL_COMMAND), default_name)


def _parse_der(der: bytes, default_name: str) -> Curve:
    """Return the curve of an ECParameters structure. A standard curve keeps its standard name."""
    try:
        if der.startswith(b"\x06"):
            identifier = asn1.decode_der(ObjectIdentifier, der)
        else:
            identifier, domain = None, asn1.decode_der(_SpecifiedDomain, der)
    except ValueError:
        raise ValueError(f"not a valid ECParameters structure, as `{_OPENSSL_COMMAND}` writes") from None
    if identifier:
        return _get_curve_by_oid(identifier)
    if domain.field.field_type != _PRIME_FIELD:
        raise ValueError("the field is not a prime field; curves over binary fields are not supported")
    _require_unit_cofactor(1 if domain.cofactor is None else domain.cofactor)
    p = domain.field.parameters.parse(int)
    # Decompressing G takes a square root, which terminates only for a prime p.
    validate_field(p)
    a, b = int.from_bytes(domain.coefficients.a), int.from_bytes(domain.coefficients.b)
    curve = Curve(default_name, p, a, b, 0, 0, domain.order)
    # The hybrid form of X9.62, with prefix 06 or 07, has both coordinates like the uncompressed form.
    generator = decode_point(curve, re.sub(rb"\A[\x06\x07]", b"\x04", domain.base))
    if generator is None:
        raise ValueError("G is not on the curve")
    curve = replace(curve, gx=generator[0], gy=generator[1])
    return next((standard for standard in STANDARD_CURVES if standard == curve), curve)


def _get_curve_by_oid(identifier: ObjectIdentifier) -> Curve:
    try:
        curve = find_curve(ec.get_curve_for_oid(identifier)().name)
    except LookupError:
        curve = None
    if curve is None:
        raise ValueError(
            f"the file only names a curve (OID {identifier.dotted_string}) that is not built in; "
            "write its constants with `openssl ecparam -in FILE -param_enc explicit`"
        )
    return curve
