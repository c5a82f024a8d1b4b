import json

import pytest
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import utils

from dse.errors import InputError
from models.ecc.ecdsa import verify_signature
from models.ecc.standard_curves import get_curve
from tests.support.vector_files import sign_message

P256 = get_curve("P-256")
X, Y, R, S = sign_message(b"hello", hashes.SHA512())
DER = utils.encode_dss_signature(R, S)


def format_wycheproof(group_type, *signatures):
    tests = [
        {"tcId": tc_id, "msg": b"hello".hex(), "sig": signature.hex(), "result": result}
        for tc_id, (signature, result) in enumerate(signatures, 1)
    ]
    key = {"curve": "secp256r1", "wx": f"00{X:x}", "wy": f"{Y:x}"}
    return json.dumps(
        {"testGroups": [{"type": group_type, "publicKey": key, "sha": "SHA-512", "tests": tests}]}
    )


VALID_FILE = format_wycheproof("EcdsaVerify", (DER, "valid"))


def test_malformed_der_is_rejected_by_the_host_and_acceptable_is_skipped(read_content):
    oversized = utils.encode_dss_signature(R + 2**256, S)
    invalid = [(signature, "invalid") for signature in (DER + b"\0", DER[:-1], oversized)]
    (accepted, *rejected), skipped = read_content(
        format_wycheproof("EcdsaVerify", (DER, "valid"), (DER, "acceptable"), *invalid)
    )
    assert accepted.valid and verify_signature(P256, accepted.inputs)
    assert rejected == [(f"tcId {tc_id}", None, False, ()) for tc_id in (3, 4, 5)]
    assert skipped == {"marked acceptable, so that either verdict is correct": 1}


def test_p1363_signature_must_have_the_exact_length(read_content):
    encoded = R.to_bytes(32) + S.to_bytes(32)
    content = format_wycheproof("EcdsaP1363Verify", (encoded, "valid"), (b"\0" + encoded, "invalid"))
    exact, padded = read_content(content).vectors
    assert verify_signature(P256, exact.inputs)
    assert padded.inputs is None


def test_older_schema_with_key_is_read(read_content):
    assert read_content(VALID_FILE.replace("publicKey", "key")) == read_content(VALID_FILE)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        pytest.param(VALID_FILE.encode("utf-16"), "not UTF-8", id="utf-16"),
        pytest.param(VALID_FILE[:-9], "not JSON", id="truncated"),
        pytest.param("{}", "testGroups is missing", id="empty"),
        pytest.param('{"testGroups": 3}', "testGroups is 3: Input should be a valid list", id="not a list"),
        pytest.param('{"testGroups": [3]}', r"testGroups\[0\] is 3: expected an object", id="not an object"),
        pytest.param(VALID_FILE.replace("EcdsaVerify", "EddsaVerify"), "type is 'EddsaVerify'", id="type"),
        pytest.param(VALID_FILE.replace("SHA-512", "MD5"), "unknown hash function 'MD5'", id="hash"),
        pytest.param(VALID_FILE.replace('"valid"', "true"), r"tests\[0\].result is True", id="result"),
        pytest.param(
            VALID_FILE.replace('"sig": "', '"sig": "zz'), r"tests\[0\].sig is 'zz.*hex digits", id="hex"
        ),
    ],
)
def test_invalid_file_error_names_the_cause(read_content, content, message):
    with pytest.raises(InputError, match=message):
        read_content(content)
