"""The C driver on the Verilated wrapper, under the address and undefined-behaviour sanitizers."""

import hashlib
import json
import os
import re
from pathlib import Path

import pytest
import tomli_w
from ecdsa import SECP112r1, SigningKey

from dse.verification.vectors.signatures import truncate_digest
from models.ecc import ecdsa
from tests.support.bundles import (
    ALL_PORTS_DESIGN,
    DEFENDED_DESIGN,
    build_test_bundle,
    export_test_bundle,
    require_programs,
    run_command,
)
from tests.support.driver import build_driver

pytestmark = require_programs("verilator")
#: A P-256 core that simulates quickly.
FAST_DESIGN = {"multiplier.word": "64x128", "multiplier.ranges": "lazy", "core.window": 4, "bus": "axi4-lite"}


def test_every_driver_function_with_non_byte_aligned_curve(tmp_path):
    call_driver = build_driver(export_test_bundle(tmp_path / "my core", DEFENDED_DESIGN, bus="apb"))
    curve = build_test_bundle(DEFENDED_DESIGN).design.hardware.curve
    d, k, g = 1234, 567, b"\x04" + b"".join(value.to_bytes(2) for value in curve.g)
    x, y = curve.multiply(d, curve.g)
    uncompressed, compressed = b"\x04" + x.to_bytes(2) + y.to_bytes(2), bytes([2 + y % 2]) + x.to_bytes(2)
    for digest in (b"", b"\xc3", b"\xc3\xf1", hashlib.sha512().digest()):
        raw = b"".join(
            value.to_bytes(2)
            for value in ecdsa.sign_with_source(
                curve, d, truncate_digest(curve, digest), k, ecdsa.NonceSource.HEDGED
            )
        )
        ((succeeded, signed),) = call_driver(("sign", d.to_bytes(2), k.to_bytes(2), digest))
        assert (succeeded, signed[:4]) == (True, raw)
        too_long = bytes([raw[0] | 0x80]) + raw[1:]
        cases = [
            (uncompressed, raw),
            (compressed, raw),
            (g, raw),
            (uncompressed[:-1], raw),
            (b"", raw),
            (uncompressed, too_long),
            (uncompressed, b""),
        ]
        verdicts = [
            verdict
            for verdict, _ in call_driver(*(("raw", key, digest, signature) for key, signature in cases))
        ]
        assert verdicts == [True, True] + [False] * 5
    derived, rebuilt, refused = call_driver(
        ("derive", d.to_bytes(2), b"", b""),
        ("reconstruct", bytes([2 + curve.gy % 2]) + g[1:3], g, (d - 1).to_bytes(2)),
        ("sign", bytes(2), k.to_bytes(2), b"1"),
    )
    assert derived == rebuilt == (True, uncompressed + bytes(2))
    assert refused == (False, bytes(7))


@pytest.mark.skipif(
    "DSE_VECTORS_DIR" not in os.environ, reason="needs Wycheproof's files in $DSE_VECTORS_DIR"
)
def test_der_verification_matches_wycheproof(tmp_path):
    file = Path(os.environ["DSE_VECTORS_DIR"]) / "ecdsa_secp256r1_sha256_test.json"
    cases = [(group, case) for group in json.loads(file.read_text())["testGroups"] for case in group["tests"]]
    calls = [
        (
            "der",
            bytes.fromhex(group["publicKey"]["uncompressed"]),
            hashlib.sha256(bytes.fromhex(case["msg"])).digest(),
            bytes.fromhex(case["sig"]),
        )
        for group, case in cases
    ]
    verdicts = [verdict for verdict, _ in build_driver(export_test_bundle(tmp_path, FAST_DESIGN))(*calls)]
    assert verdicts == [case["result"] == "valid" for _, case in cases]
    assert len(verdicts) > 450


@pytest.mark.slow
@require_programs("openssl")
def test_example_accepts_only_signed_image(tmp_path):
    output = run_command(
        export_test_bundle(tmp_path, FAST_DESIGN, name="boot", bus="wishbone"), "make", "example"
    )
    assert "The image is accepted" in output, output
    (tmp_path / "other.sha256").write_bytes(hashlib.sha256(b"other").digest())
    assert run_command(
        tmp_path, "build/host", "build/public.der", "other.sha256", "build/firmware.sig"
    ).endswith("status 1")


@pytest.fixture(name="custom_design")
def write_custom_curve(tmp_path):
    """Return a design on secp112r1, which the toolkit does not have built in."""
    curve, g = SECP112r1.curve, SECP112r1.generator
    constants = {"p": curve.p(), "a": curve.a(), "b": curve.b(), "gx": g.x(), "gy": g.y(), "n": g.order()}
    path = tmp_path / "curve.toml"
    path.write_text(tomli_w.dumps({key: hex(value) for key, value in constants.items()}))
    return {
        "curve": str(path),
        "multiplier.architecture": "word-serial",
        "multiplier.word": "29x29",
        "bus": "apb",
    }


@require_programs("openssl")
def test_example_accepts_image_on_custom_curve(tmp_path, custom_design):
    output = run_command(export_test_bundle(tmp_path / "my core", custom_design), "make", "example")
    assert output.endswith("The image is accepted\n\nstatus 0"), output


@require_programs("openssl")
def test_example_with_fixed_key_accepts_only_that_key(tmp_path, custom_design):
    key = SigningKey.from_secret_exponent(12345, SECP112r1)
    (tmp_path / "my key.pem").write_bytes(key.to_pem())
    overrides = {"core.fixed_key": key.verifying_key.to_string("uncompressed").hex(), "core.teeth": 2}
    directory = export_test_bundle(tmp_path / "core", custom_design, **overrides)
    output = run_command(directory, "make", "example")
    assert re.search(r"(?s)NOT accepted.*accepts only its fixed key.*KEY=private.pem\s+status 0", output), (
        output
    )
    output = run_command(directory, "make", "example", "KEY=../my key.pem")
    assert output.endswith("The image is accepted\n\nstatus 0"), output


def test_example_on_toy_curve_fails_with_reason(tmp_path):
    output = run_command(export_test_bundle(tmp_path, ALL_PORTS_DESIGN, bus="apb"), "make", "example")
    assert "openssl cannot sign on a curve of fewer than 64 bits" in output
    assert output.endswith("status 2")


@pytest.mark.slow
@require_programs("openssl")
def test_example_hashes_image_in_hardware(tmp_path, custom_design):
    directory = export_test_bundle(tmp_path / "core", custom_design | {"engine.hash": True}, name="boot")
    output = run_command(directory, "make", "example")
    assert output.endswith("The image is accepted\n\nstatus 0"), output
    with (directory / "build/firmware.bin").open("ab") as image:
        image.write(b"\0")
    arguments = (f"build/{name}" for name in ("host", "public.der", "firmware.bin", "firmware.sig"))
    assert run_command(directory, *arguments).endswith("status 1")
