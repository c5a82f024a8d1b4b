"""What the parsers of vector files share: the parsed case, message hashing and JSON validation."""

import hashlib
import re
import reprlib
from dataclasses import dataclass
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict, JsonValue, ValidationError
from pydantic.alias_generators import to_camel

#: hashlib's name for each hash function, by its Wycheproof, CAVP or ACVP name without punctuation.
_HASH_FUNCTIONS = {
    "SHA1": "sha1",
    **{f"{family}{bits}": f"sha{bits}" for family in ("SHA", "SHA2") for bits in (224, 256, 384, 512)},
    **{f"{family}512{bits}": f"sha512_{bits}" for family in ("SHA", "SHA2") for bits in (224, 256)},
    **{f"SHA3{bits}": f"sha3_{bits}" for bits in (224, 256, 384, 512)},
}
#: SHAKE's output lengths for ECDSA, in bytes (RFC 8692).
_SHAKE_FUNCTIONS = {"SHAKE128": (hashlib.shake_128, 32), "SHAKE256": (hashlib.shake_256, 64)}


@dataclass(frozen=True)
class SignatureCase:
    """One verification as a file states it, before it is matched to a design's curve."""

    name: str
    curve_name: str
    key: tuple[int, int]
    message: bytes
    #: None if `message` is already the digest.
    hash_name: str | None
    #: None if the encoded signature is malformed.
    signature: tuple[int, int] | None
    valid: bool
    #: Why the case cannot be run, if it cannot.
    skip_reason: str | None = None

    def compute_digest(self) -> bytes:
        if self.hash_name is None:
            return self.message
        name = "".join(filter(str.isalnum, self.hash_name.upper()))
        if name in _SHAKE_FUNCTIONS:
            shake, byte_count = _SHAKE_FUNCTIONS[name]
            return shake(self.message).digest(byte_count)
        if name not in _HASH_FUNCTIONS:
            raise ValueError(f"{self.name}: unknown hash function {self.hash_name!r}")
        return hashlib.new(_HASH_FUNCTIONS[name], self.message).digest()


def _require_hex_digits(value: object) -> str:
    if not (isinstance(value, str) and re.fullmatch(r"[0-9a-fA-F\s]*", value)):
        raise ValueError("expected a string of hex digits")
    return "".join(value.split())


type HexBytes = Annotated[bytes, BeforeValidator(lambda value: bytes.fromhex(_require_hex_digits(value)))]
type HexInteger = Annotated[int, BeforeValidator(lambda value: int(_require_hex_digits(value), 16))]


class JsonObject(BaseModel):
    """A JSON object whose keys are the field names in camel case. Other keys are ignored."""

    model_config = ConfigDict(alias_generator=to_camel)


def validate_json[T: JsonObject](schema: type[T], document: JsonValue, format_name: str) -> T:
    """Return `document` as a `schema`. Raise ValueError with the JSON path of the first invalid value."""
    try:
        return schema.model_validate(document)
    except ValidationError as error:
        detail = error.errors()[0]
    path = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in detail["loc"]).lstrip(".")
    if detail["type"] == "missing":
        raise ValueError(f"{path} is missing, which {format_name} requires")
    problem = "expected an object" if detail["type"] == "model_type" else detail["msg"]
    raise ValueError(f"{path} is {reprlib.repr(detail['input'])}: {problem.removeprefix('Value error, ')}")
