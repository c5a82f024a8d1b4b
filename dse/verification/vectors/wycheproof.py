"""The parser of Project Wycheproof's ECDSA verification files."""

from collections.abc import Iterator
from typing import Literal

from cryptography.hazmat.primitives.asymmetric.utils import decode_dss_signature
from pydantic import AliasChoices, Field, JsonValue

from dse.verification.vectors.file_cases import HexBytes, HexInteger, JsonObject, SignatureCase, validate_json
from models.ecc.curves import Curve

_ACCEPTABLE_REASON = "marked acceptable, so that either verdict is correct"


class _WycheproofKey(JsonObject):
    curve: str
    wx: HexInteger
    wy: HexInteger


class _WycheproofTest(JsonObject):
    tc_id: int
    comment: str = ""
    msg: HexBytes
    sig: HexBytes
    result: Literal["valid", "invalid", "acceptable"]


class _WycheproofGroup(JsonObject):
    type: Literal["EcdsaVerify", "EcdsaP1363Verify"]
    public_key: _WycheproofKey = Field(validation_alias=AliasChoices("publicKey", "key"))
    sha: str
    tests: list[_WycheproofTest]


class _WycheproofFile(JsonObject):
    test_groups: list[_WycheproofGroup]


def parse_wycheproof(document: JsonValue, curve: Curve) -> Iterator[SignatureCase]:
    """Yield every case of `document`. The order of `curve` gives the length of a P1363 signature."""
    for group in validate_json(_WycheproofFile, document, "Wycheproof's ECDSA format").test_groups:
        key, is_der = group.public_key, group.type == "EcdsaVerify"
        for test in group.tests:
            yield SignatureCase(
                name=f"tcId {test.tc_id} {test.comment}".strip(),
                curve_name=key.curve,
                key=(key.wx, key.wy),
                message=test.msg,
                hash_name=group.sha,
                signature=_decode_der(test.sig) if is_der else _decode_p1363(test.sig, curve),
                valid=test.result == "valid",
                skip_reason=_ACCEPTABLE_REASON if test.result == "acceptable" else None,
            )


def _decode_der(encoded: bytes) -> tuple[int, int] | None:
    try:
        return decode_dss_signature(encoded)
    except ValueError:
        return None


def _decode_p1363(encoded: bytes, curve: Curve) -> tuple[int, int] | None:
    byte_count = (curve.n.bit_length() + 7) // 8
    return divmod(int.from_bytes(encoded), 256**byte_count) if len(encoded) == 2 * byte_count else None
