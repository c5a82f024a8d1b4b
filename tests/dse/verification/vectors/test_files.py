"""Selecting the cases of a vector file that are on a design's curve."""

import hashlib
from dataclasses import replace

import pytest
from cryptography.hazmat.primitives import hashes

import dse
from dse.errors import InputError
from models.ecc import ecdsa
from models.ecc.standard_curves import get_curve
from models.ecc.toy_curves import find_toy_curve
from tests.support.vector_files import format_cavp_section, sign_message

P256 = get_curve("P-256")
CUSTOM_CURVE = replace(find_toy_curve(12, p_above_n=True), name="my-curve")
OTHER_CURVE = find_toy_curve(12, p_above_n=True, index=1)
P256_CASE = (b"hello", *sign_message(b"hello", hashes.SHA256()), "P")


def build_valid_case(curve):
    digest = int.from_bytes(hashlib.sha256(b"hello").digest()) >> 256 - curve.n.bit_length()
    return b"hello", *curve.multiply(7, curve.g), *ecdsa.sign_digest(curve, 7, digest, 11), "P"


VALID_CASE = build_valid_case(CUSTOM_CURVE)
OFF_CURVE_CASE = (b"hello", 1, 1, 1, 1, "F")


@pytest.mark.parametrize(
    ("curve_name", "cases", "expected"),
    [
        pytest.param("MY_CURVE", [OFF_CURVE_CASE], [False], id="named, with only invalid keys"),
        pytest.param(
            "alias", [VALID_CASE, OFF_CURVE_CASE], [True, False], id="other name, keys on the curve"
        ),
        pytest.param("P-384", [VALID_CASE, OFF_CURVE_CASE], [True, False], id="name of a built-in curve"),
        pytest.param("explicit", [VALID_CASE, build_valid_case(OTHER_CURVE)], [True], id="shared name"),
    ],
)
def test_cases_are_selected_by_name_or_by_key(read_content, curve_name, cases, expected):
    # Each case has a section of its own, as each key has a test group of its own in Wycheproof's files.
    sections = [format_cavp_section(f"{curve_name},SHA-256", case) for case in cases]
    vectors, _ = read_content(
        "".join([format_cavp_section("P-256,SHA-256", P256_CASE), *sections]), CUSTOM_CURVE
    )
    assert [vector.valid for vector in vectors] == expected
    assert [ecdsa.verify_signature(CUSTOM_CURVE, vector.inputs) for vector in vectors] == expected


@pytest.mark.parametrize(
    "curve",
    [replace(CUSTOM_CURVE, name="secp256r1"), replace(P256, gy=P256.p - P256.gy)],
    ids=["other equation", "other generator"],
)
def test_custom_curve_with_a_standard_name_does_not_take_the_standard_cases(read_content, curve):
    invalid_curve_case = (*VALID_CASE[:-1], "F")
    with pytest.raises(InputError, match="has the name of P-256, but other constants"):
        read_content(format_cavp_section("P-256,SHA-256", P256_CASE, invalid_curve_case), curve)


def test_renamed_standard_curve_takes_the_standard_cases(read_content):
    content = format_cavp_section("P-256,SHA-256", P256_CASE, OFF_CURVE_CASE)
    assert read_content(content, replace(P256, name="mine")) == read_content(content, P256)


def test_file_for_other_curves_error_lists_them(read_content):
    content = format_cavp_section("P-384,MD5", P256_CASE) + format_cavp_section("K-163,SHA-1", OFF_CURVE_CASE)
    with pytest.raises(InputError, match="has no cases on P-224, only on P-384, K-163"):
        read_content(content, get_curve("P-224"))


def test_check_simulates_a_file_on_a_curve_that_is_not_built_in(tmp_path):
    path = tmp_path / "vectors.rsp"
    path.write_text(format_cavp_section("alias,SHA-256", VALID_CASE, OFF_CURVE_CASE))
    (report,) = dse.check({"curve": "toy-12", "multiplier.word": "6x12"}, vectors=[path], jobs=1).values()
    assert (report.failures, report.simulated) == ((), 2)
