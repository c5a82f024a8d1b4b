"""NIST's byte-oriented SHA-2 test vectors, from the package cryptography-vectors."""

import re
from pathlib import Path

import cryptography_vectors

_DIRECTORY = Path(cryptography_vectors.__file__).parent / "hashes/SHA2"


def read_nist_messages(algorithm, kind="Short"):
    """Return (message, digest) for each case. The short ones have every length from 0 to one block."""
    text = (_DIRECTORY / f"SHA{algorithm.digest_bits}{kind}Msg.rsp").read_text()
    cases = re.findall(r"Len = (\d+)\s+Msg = (\w+)\s+MD = (\w+)", text)
    return [(bytes.fromhex(message)[: int(bits) // 8], int(digest, 16)) for bits, message, digest in cases]
