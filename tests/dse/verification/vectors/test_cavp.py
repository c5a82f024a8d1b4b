import pytest
from cryptography.hazmat.primitives import hashes

from dse.errors import InputError
from dse.verification.vectors.signatures import compute_expected_verdict
from models.ecc.ecdsa import verify_signature
from models.ecc.standard_curves import get_curve
from tests.support.vector_files import CAVP_DIRECTORY, format_cavp_section, read_vectors, sign_message

RESPONSE = "# A comment\n" + format_cavp_section(
    "P-256,SHA-512", (b"hello", *sign_message(b"hello", hashes.SHA512()), "P (0 )")
)


@pytest.mark.parametrize(
    "text",
    [RESPONSE, "\ufeff" + RESPONSE.replace("\n", " \r\n"), RESPONSE.upper()],
    ids=["plain", "BOM and CRLF", "upper case"],
)
def test_response_is_read_as_editors_save_it(read_content, text):
    [vector] = read_content(text).vectors
    assert vector.valid and verify_signature(get_curve("P-256"), vector.inputs)


@pytest.mark.parametrize(("edition", "count"), [("FIPS_186-2", 15), ("FIPS_186-3", 75)])
@pytest.mark.parametrize("name", ["P-224", "P-256", "P-521"])
def test_nist_verdicts_match_openssl(name, edition, count):
    curve = get_curve(name)
    vectors = read_vectors(CAVP_DIRECTORY / edition / "SigVer.rsp", curve)
    assert len(vectors) == count
    assert all(
        (bool(request) and compute_expected_verdict(curve, request)) == valid
        for _, request, valid, _ in vectors
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        pytest.param("", "has no cases on P-256", id="empty"),
        pytest.param("r,s\n1,2\n", "line 1: expected Wycheproof or ACVP JSON, or a CAVP section", id="csv"),
        pytest.param(RESPONSE.replace("Qy", "d"), "line 6: expected 'Qy = <hex digits>'", id="key"),
        pytest.param(
            RESPONSE.replace("Msg = ", "Msg = 0"), "line 4: expected 'Msg = <pairs", id="odd length"
        ),
        pytest.param(RESPONSE.replace("Result = P (0 )", ""), "ends before its Result", id="truncated"),
    ],
)
def test_invalid_file_error_names_the_cause(read_content, content, message):
    with pytest.raises(InputError, match=message):
        read_content(content)
