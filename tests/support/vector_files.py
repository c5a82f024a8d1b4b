"""Locating public vector files, and writing small ones."""

import os
from pathlib import Path

import cryptography_vectors
import pytest
from cryptography.hazmat.primitives.asymmetric import ec, utils

from dse.verification.vectors.files import read_vector_files

CAVP_DIRECTORY = Path(cryptography_vectors.__file__).parent / "asymmetric/ECDSA"


def locate_wycheproof_file(name):
    """Return the path of Wycheproof's file `name`, or skip the test if `$DSE_VECTORS_DIR` is not set."""
    if "DSE_VECTORS_DIR" not in os.environ:
        pytest.skip("needs Wycheproof's files in $DSE_VECTORS_DIR")
    return Path(os.environ["DSE_VECTORS_DIR"]) / name


def read_vectors(path, curve):
    return read_vector_files([path], curve)[path].vectors


def sign_message(message, hash_algorithm, private_key=7):
    """Return (x, y, r, s): a P-256 public key, and OpenSSL's signature of `message` under it."""
    key = ec.derive_private_key(private_key, ec.SECP256R1())
    public_key = key.public_key().public_numbers()
    return (
        public_key.x,
        public_key.y,
        *utils.decode_dss_signature(key.sign(message, ec.ECDSA(hash_algorithm))),
    )


def format_cavp_section(header, *cases):
    """Return a SigVer.rsp section, from (message, x, y, r, s, result) for each case."""
    return f"[{header}]\n" + "".join(
        f"\nMsg = {message.hex()}\nQx = {x:x}\nQy = {y:x}\nR = {r:x}\nS = {s:x}\nResult = {result}\n"
        for message, x, y, r, s, result in cases
    )
