"""The parser of the SigVer response files of NIST's CAVP."""

import re
from collections.abc import Iterator

from dse.verification.vectors.file_cases import SignatureCase

_CASE_KEYS = ("Msg", "Qx", "Qy", "R", "S", "Result")
_SECTION_HEADER = re.compile(r"\[\s*(?P<curve>[^,]+?)\s*(?:,\s*(?P<hash>.+?)\s*)?\]")
#: The pattern of a key's value, and its description. The default is that of an integer.
_VALUE_FORMATS = {
    "Msg": ("(?:[0-9a-f]{2})+", "pairs of hex digits"),
    "Result": (r"[PF](?:\s*\(.*\))?", "P or F"),
}


def parse_cavp(text: str) -> Iterator[SignatureCase]:
    """Yield every case of `text`.

    Under a section header such as `[P-256,SHA-256]`, each case has a line for each of `_CASE_KEYS`, in order.
    """
    section = None
    values: list[str] = []
    for line_number, line in enumerate(map(str.strip, text.splitlines()), 1):
        if not line or line.startswith("#"):
            continue
        if not values and (header := _SECTION_HEADER.fullmatch(line)):
            section = header
            continue
        if section is None:
            raise ValueError(
                f"line {line_number}: expected Wycheproof or ACVP JSON, "
                f"or a CAVP section such as [P-256,SHA-256], not {line[:40]!r}"
            )
        values.append(_parse_value(line, line_number, _CASE_KEYS[len(values)]))
        if len(values) == len(_CASE_KEYS):
            message, *integers, result = values
            x, y, r, s = (int(digits, 16) for digits in integers)
            yield SignatureCase(
                name=f"line {line_number}, {result}",
                curve_name=section["curve"],
                key=(x, y),
                message=bytes.fromhex(message),
                # The files of FIPS 186-2 name no hash function, since SHA-1 was the only one.
                hash_name=section["hash"] or "SHA-1",
                signature=(r, s),
                valid=result[0] in "Pp",
            )
            values = []
    if values:
        raise ValueError(f"the last case ends before its {_CASE_KEYS[len(values)]}")


def _parse_value(line: str, line_number: int, key: str) -> str:
    pattern, description = _VALUE_FORMATS.get(key, ("[0-9a-f]+", "hex digits"))
    if match := re.fullmatch(rf"{key}\s*=\s*({pattern})", line, re.IGNORECASE):
        return match[1]
    raise ValueError(
        f"line {line_number}: expected '{key} = <{description}>' as in SigVer.rsp, not {line[:40]!r}"
    )
