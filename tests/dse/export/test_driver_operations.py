"""The driver's start, collect, abort and message calls."""

import hashlib
import random
from itertools import pairwise

import pytest
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from dse.verification.vectors.signatures import truncate_digest
from generators.bus.register_map import ACCEPT, REJECT
from models.ecc import ecdsa
from tests.support.bundles import (
    ALL_PORTS_DESIGN,
    HASH_KEYS,
    build_test_bundle,
    export_test_bundle,
    require_programs,
)
from tests.support.driver import build_driver

pytestmark = require_programs("verilator")
BAD_SIGNATURE, BUSY, PENDING, ABORTED, BAD_CALL, BAD_CURVE = (
    0xA53C_0000 + number for number in (2, 3, 5, 6, 7, 8)
)
DESIGN = {
    **ALL_PORTS_DESIGN,
    **HASH_KEYS,
    "curve": f"{ALL_PORTS_DESIGN['curve']} + toy-18-3mod4",
    "multiplier.architecture": "word-serial",
    "hash.architecture": "iterative",
    "bus": "wishbone",
    "reset": "async-low",
}
PRIVATE_KEY, NONCE, MESSAGE = 1234, 567, b"a message"
DIGEST = hashlib.sha256(MESSAGE).digest()


@pytest.fixture(name="call_driver", scope="module")
def build_shared_driver(tmp_path_factory):
    return build_driver(export_test_bundle(tmp_path_factory.mktemp("core"), DESIGN))


def sign_message(message, curve_index=0):
    """Return the encoded public key, and the raw signature of `message`."""
    curve = build_test_bundle(DESIGN).design.hardware.curves[curve_index]
    signature = ecdsa.sign_digest(
        curve, PRIVATE_KEY, truncate_digest(curve, hashlib.sha256(message).digest()), NONCE
    )
    x, y, r, s = (
        number.to_bytes(2 + curve_index) for number in (*curve.multiply(PRIVATE_KEY, curve.g), *signature)
    )
    return b"\x04" + x + y, r + s


def check_codes(call_driver, *steps):
    """Run `steps`, each an expected code followed by a call. Return the outputs."""
    results = call_driver(*(call for _, *call in steps), with_codes=True)
    assert [(step[1], code) for step, (code, _) in zip(steps, results, strict=True)] == [
        (name, code) for code, name, *_ in steps
    ]
    return [output for _, output in results]


def test_message_verifies_however_it_is_split(call_driver):
    rng, steps = random.Random(0), []
    for length in range(135):
        message = rng.randbytes(length)
        cuts = [0, *sorted(rng.choices(range(length + 1), k=4)), length]
        steps.append((PENDING, "raw_init", *sign_message(message)))
        steps += [(PENDING, "update", message[start:end]) for start, end in pairwise(cuts)]
        steps.append((ACCEPT, "final"))
    check_codes(call_driver, *steps, (PENDING, "raw_init", *sign_message(MESSAGE)), (REJECT, "final"))


def test_collect_returns_result_once_and_clears_interrupt(call_driver):
    key, signature = sign_message(MESSAGE)
    check_codes(
        call_driver,
        *((1, "probe"), (0, "enable")),
        *((PENDING, "raw_start", key, DIGEST, signature), (PENDING, "collect"), (0, "irq")),
        *((0, "wait"), (1, "irq"), (BAD_CALL, "collect_signature"), (ACCEPT, "collect"), (0, "irq")),
        (BAD_CALL, "collect"),
        *((PENDING, "raw_init", key, signature), (PENDING, "update", MESSAGE), (PENDING, "end")),
        *((0, "wait"), (1, "irq"), (ACCEPT, "collect"), (0, "irq")),
    )


def test_stale_or_partial_verdict_is_never_accepted(call_driver):
    key, signature = sign_message(MESSAGE)
    start = (PENDING, "raw_start", key, DIGEST, signature)
    check_codes(
        call_driver,
        # A start that fails leaves the previous accept in VERDICT.
        *(start, (0, "wait"), (BAD_SIGNATURE, "der_start", key, DIGEST, b"0"), (BAD_SIGNATURE, "collect")),
        *(start, (BUSY, "raw", key, DIGEST, signature), (0, "wait"), (ACCEPT, "raw", key, DIGEST, signature)),
        (ABORTED, "collect"),
        # The verdict would not cover these bytes.
        *(start, (BAD_CALL, "update", b"more"), (0, "wait"), (BAD_CALL, "collect")),
        *((PENDING, "raw_init", key, signature), (PENDING, "update", MESSAGE), (PENDING, "end")),
        *((BAD_CALL, "update", b"more"), (BAD_CALL, "final")),
    )


def test_abort_discards_operation_and_next_one_succeeds(call_driver):
    key, signature = sign_message(MESSAGE)
    init = (PENDING, "raw_init", key, signature)
    check_codes(
        call_driver,
        *((0, "enable"), init, (PENDING, "update", bytes(70)), (1, "abort"), (0, "irq")),
        *((ABORTED, "update", MESSAGE), (ABORTED, "final")),
        *(init, (PENDING, "update", MESSAGE), (ACCEPT, "final")),
    )


def test_nonblocking_calls_give_outputs_of_blocking_ones(call_driver):
    secrets, (key, _) = (PRIVATE_KEY.to_bytes(2), NONCE.to_bytes(2)), sign_message(MESSAGE)
    outputs = check_codes(
        call_driver,
        (ACCEPT, "sign", *secrets, DIGEST),
        *((PENDING, "sign_init", *secrets), (PENDING, "update", MESSAGE), (ACCEPT, "sign_final")),
        *(
            (PENDING, "sign_start", *secrets, DIGEST),
            (0, "wait"),
            (BAD_CALL, "collect"),
            (ACCEPT, "collect_signature"),
        ),
        *((PENDING, "derive_start", secrets[0]), (0, "wait"), (ACCEPT, "collect_key")),
    )
    assert outputs[0] == outputs[3] == outputs[7] != bytes(len(outputs[0]))
    assert outputs[-1][:5] == key


def test_curves_alternate_with_their_own_sizes(call_driver):
    steps = []
    for index in (1, 0, 1):
        key, signature = sign_message(MESSAGE, index)
        steps += [(0, "curve", bytes([index])), (ACCEPT, "raw", key, DIGEST, signature)]
        steps += [(PENDING, "raw_init", key, signature), (PENDING, "update", MESSAGE), (ACCEPT, "final")]
    outputs = check_codes(
        call_driver,
        *steps,
        (ACCEPT, "derive", PRIVATE_KEY.to_bytes(3)),
        *((0, "curve", b"\0"), (BAD_SIGNATURE, "raw", key, DIGEST, signature)),
        *((0, "curve", b"\2"), (BAD_CURVE, "raw", key, DIGEST, signature)),
    )
    assert outputs[len(steps)].startswith(key)


@pytest.mark.slow
def test_each_curve_hashes_with_its_algorithm(tmp_path):
    curves = {
        "P-224": (ec.SECP224R1, hashes.SHA256),
        "brainpoolP384r1": (ec.BrainpoolP384R1, hashes.SHA384),
        "P-521": (ec.SECP521R1, hashes.SHA512),
    }
    design = {
        "curve": " + ".join(curves),
        "multiplier.architecture": "word-serial",
        "bus": "axi4-lite",
        "engine.hash": True,
    }
    steps, message = [], random.Random(0).randbytes(1001)
    for index, (curve, algorithm) in enumerate(curves.values()):
        key = ec.derive_private_key(PRIVATE_KEY, curve())
        signature = key.sign(message, ec.ECDSA(algorithm(), deterministic_signing=True))
        init = (
            PENDING,
            "der_init",
            key.public_key().public_bytes(Encoding.X962, PublicFormat.UncompressedPoint),
            signature,
        )
        steps += [(0, "curve", bytes([index])), init, (PENDING, "update", message), (ACCEPT, "final")]
    steps += [init, (PENDING, "update", message[1:]), (REJECT, "final")]
    check_codes(build_driver(export_test_bundle(tmp_path, design)), *steps)
