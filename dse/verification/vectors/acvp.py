"""The parser of the ECDSA sigVer vector sets of NIST's ACVP, revisions 1.0 and FIPS186-5.

A prompt has the inputs, a response has each case's `testPassed`, and an internal projection has both.
"""

from collections.abc import Iterator, Mapping

from pydantic import AliasChoices, Field, JsonValue, StrictBool

from dse.verification.vectors.file_cases import HexBytes, HexInteger, JsonObject, SignatureCase, validate_json

#: Whether each signature is valid, by (vsId, tcId).
type ExpectedResults = Mapping[tuple[int, int], bool]

RESPONSE_FILE_NAME = "expectedResults.json"
_FORMAT_NAME = "ACVP's ECDSA sigVer format"


class _PromptTest(JsonObject):
    tc_id: int
    message: HexBytes
    qx: HexInteger
    qy: HexInteger
    r: HexInteger
    s: HexInteger
    reason: str = ""


class _PromptGroup(JsonObject):
    curve: str
    hash_alg: str
    #: In a component test, `message` is the digest. Early servers wrote the key `component`.
    component_test: StrictBool = Field(False, validation_alias=AliasChoices("componentTest", "component"))
    conformance: str | None = None
    tests: list[_PromptTest]


class _Prompt(JsonObject):
    vs_id: int
    test_groups: list[_PromptGroup]


class _ResponseTest(JsonObject):
    tc_id: int
    test_passed: StrictBool | None = None


class _ResponseGroup(JsonObject):
    curve: str | None = None
    tests: list[_ResponseTest]


class _Response(JsonObject):
    vs_id: int
    test_groups: list[_ResponseGroup]


def is_acvp(document: JsonValue) -> bool:
    return isinstance(document, list) or (
        isinstance(document, dict) and bool({"vsId", "mode"} & set(document))
    )


def is_response(document: JsonValue) -> bool:
    """Return whether `document` is an ACVP response, whose test groups name no curve."""
    return is_acvp(document) and all(
        group.curve is None for response in _parse_responses(document) for group in response.test_groups
    )


def parse_expected_results(document: JsonValue) -> ExpectedResults:
    """Return the results that `document` states. A prompt states none."""
    expected_results = {}
    for response in _parse_responses(document):
        for test in (test for group in response.test_groups for test in group.tests):
            case_id = response.vs_id, test.tc_id
            if test.test_passed is not None:
                if case_id in expected_results:
                    raise ValueError(f"tcId {test.tc_id} occurs twice in vsId {response.vs_id}")
                expected_results[case_id] = test.test_passed
    return expected_results


def parse_acvp(document: JsonValue, expected_results: ExpectedResults) -> Iterator[SignatureCase]:
    """Yield every case of `document`. Raise ValueError for one that `expected_results` lacks."""
    for vector_set in _select_vector_sets(document):
        prompt = validate_json(_Prompt, vector_set, _FORMAT_NAME)
        for group in prompt.test_groups:
            # SP 800-106 appends one bit to the message, and hashlib takes only whole bytes.
            skip_reason = f"conformance {group.conformance} is not supported" if group.conformance else None
            for test in group.tests:
                if (prompt.vs_id, test.tc_id) not in expected_results:
                    raise ValueError(
                        f"tcId {test.tc_id} of vsId {prompt.vs_id} has no expected result; put the vector "
                        f"set's {RESPONSE_FILE_NAME} in the same directory, give it with another --vectors, "
                        "or give internalProjection.json"
                    )
                yield SignatureCase(
                    name=f"tcId {test.tc_id} {test.reason}".strip(),
                    curve_name=group.curve,
                    key=(test.qx, test.qy),
                    message=test.message,
                    hash_name=None if group.component_test else group.hash_alg,
                    signature=(test.r, test.s),
                    valid=expected_results[prompt.vs_id, test.tc_id],
                    skip_reason=skip_reason,
                )


def _parse_responses(document: JsonValue) -> list[_Response]:
    return [
        validate_json(_Response, vector_set, _FORMAT_NAME) for vector_set in _select_vector_sets(document)
    ]


def _select_vector_sets(document: JsonValue) -> list[dict[str, JsonValue]]:
    """Return the ECDSA sigVer vector sets of `document`.

    The protocol wraps vector sets in an array, after a header. A response need not name its algorithm.
    """
    selected, other_algorithms = [], []
    for element in document if isinstance(document, list) else [document]:
        if isinstance(element, dict) and "testGroups" in element:
            algorithm = f"{element.get('algorithm', 'ECDSA')} {element.get('mode', 'sigVer')}"
            if algorithm.casefold() == "ecdsa sigver":
                selected.append(element)
            else:
                other_algorithms.append(algorithm)
    if not selected:
        found = ", ".join(other_algorithms) or "no object with testGroups"
        raise ValueError(f"expected an ACVP vector set for ECDSA sigVer, but found {found}")
    return selected
