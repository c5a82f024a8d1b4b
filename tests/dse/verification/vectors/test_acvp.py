import hashlib
import json

import pytest
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import utils

from dse.errors import InputError
from dse.verification.vectors.files import read_vector_files
from models.ecc.ecdsa import verify_signature
from models.ecc.standard_curves import get_curve
from tests.support.vector_files import sign_message

P256 = get_curve("P-256")
MESSAGE = b"hello"
DIGEST = hashlib.sha256(MESSAGE).digest()
HEADER = {"acvVersion": "1.0"}


def build_prompt(hash_name="SHA2-256", digest=DIGEST, message=MESSAGE, **group_keys):
    """Return a vector set with a valid (tcId 1) and an invalid (tcId 2) signature of `digest`."""
    x, y, r, s = sign_message(digest, utils.Prehashed(hashes.SHAKE256(len(digest))))
    valid_test = {
        "message": message.hex().upper(),
        "qx": f"{x:X}",
        "qy": f"{y:X}",
        "r": f"{r:X}",
        "s": f"{s:X}",
    }
    tests = [{"tcId": 1, **valid_test}, {"tcId": 2, **valid_test, "s": f"{s + 1:X}"}]
    group = {"tgId": 1, "curve": "P-256", "hashAlg": hash_name, "tests": tests, **group_keys}
    return {
        "vsId": 42,
        "algorithm": "ECDSA",
        "mode": "sigVer",
        "revision": "FIPS186-5",
        "testGroups": [group],
    }


def build_projection(*arguments, **keywords):
    projection = build_prompt(*arguments, **keywords)
    for test in projection["testGroups"][0]["tests"]:
        test["testPassed"] = test["tcId"] == 1
    return projection


def build_response(results=(True, False), vs_id=42):
    tests = [{"tcId": tc_id, "testPassed": result} for tc_id, result in enumerate(results, 1)]
    return {"vsId": vs_id, "testGroups": [{"tgId": 1, "tests": tests}]}


def save_json(path, document):
    path.write_text(json.dumps(document))
    return path


def assert_valid_then_invalid(vectors):
    assert [(vector.valid, verify_signature(P256, vector.inputs)) for vector in vectors] == [
        (True, True),
        (False, False),
    ]


@pytest.mark.parametrize(
    ("hash_name", "algorithm"),
    [
        ("SHA-1", hashes.SHA1()),
        ("SHA2-224", hashes.SHA224()),
        ("SHA2-384", hashes.SHA384()),
        ("SHA2-512/224", hashes.SHA512_224()),
        ("SHA2-512/256", hashes.SHA512_256()),
        ("SHA3-256", hashes.SHA3_256()),
        ("SHA3-512", hashes.SHA3_512()),
        ("SHAKE-128", hashes.SHAKE128(32)),
        ("SHAKE-256", hashes.SHAKE256(64)),
    ],
)
def test_internal_projection_is_read_with_each_hash(read_content, hash_name, algorithm):
    hasher = hashes.Hash(algorithm)
    hasher.update(MESSAGE)
    assert_valid_then_invalid(read_content(build_projection(hash_name, hasher.finalize())).vectors)


@pytest.mark.parametrize("key", ["componentTest", "component"])
def test_component_test_message_is_the_digest(read_content, key):
    digest = bytes(range(64))
    assert_valid_then_invalid(
        read_content(build_projection("SHA2-512", digest, digest, **{key: True})).vectors
    )


def test_array_wrapper_may_hold_other_algorithms(read_content):
    other_set = {"vsId": 1, "algorithm": "ACVP-AES-ECB", "testGroups": [{"tests": [{"tcId": 1}]}]}
    assert_valid_then_invalid(read_content([HEADER, other_set, build_projection()]).vectors)


def test_prompt_uses_expected_results_in_its_directory(read_content, tmp_path):
    save_json(tmp_path / "expectedResults.json", [HEADER, build_response()])
    assert_valid_then_invalid(read_content([HEADER, build_prompt()]).vectors)


def test_prompt_uses_a_response_given_under_any_name(tmp_path):
    paths = [save_json(tmp_path / "b.json", build_response()), save_json(tmp_path / "a.json", build_prompt())]
    files = read_vector_files(paths, P256)
    assert list(files) == paths[1:]
    assert_valid_then_invalid(files[paths[1]].vectors)


@pytest.mark.parametrize(
    ("response", "tc_id"),
    [
        (None, 1),
        (build_response(vs_id=43), 1),
        (build_response([True]), 2),
        (build_response([True, None]), 2),
    ],
    ids=["no response", "other vector set", "missing case", "null result"],
)
def test_case_without_expected_result_is_an_error(read_content, tmp_path, response, tc_id):
    if response:
        save_json(tmp_path / "expectedResults.json", response)
    with pytest.raises(InputError, match=f"tcId {tc_id} of vsId 42 has no expected result"):
        read_content(build_prompt())


def test_conflicting_responses_are_an_error(tmp_path):
    documents = (build_prompt(), build_response(), build_response([True, True]))
    paths = [save_json(tmp_path / f"{index}.json", document) for index, document in enumerate(documents)]
    with pytest.raises(InputError, match="a different result for tcId 2"):
        read_vector_files(paths, P256)


def test_randomized_hashing_cases_are_skipped_and_counted(read_content):
    vectors, skipped = read_content(
        [{**build_projection(conformance="SP800-106"), "vsId": 43}, build_projection()]
    )
    assert_valid_then_invalid(vectors)
    assert skipped == {"conformance SP800-106 is not supported": 2}


@pytest.mark.parametrize(
    ("document", "message"),
    [
        (build_response(), "is an ACVP response, which has no inputs"),
        ({**build_projection(), "mode": "sigGen"}, "ECDSA sigVer, but found ECDSA sigGen"),
        ([HEADER], "found no object with testGroups"),
        ([build_projection(), build_projection()], "tcId 1 occurs twice"),
        (build_projection(conformance="SP800-106"), "every case on P-256 is skipped"),
        (build_response(["false"]), r"tests\[0\].testPassed is 'false'"),
    ],
)
def test_invalid_file_error_names_the_cause(read_content, document, message):
    with pytest.raises(InputError, match=message):
        read_content(document)
