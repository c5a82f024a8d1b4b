"""Reading vector files, and selecting the cases that are on a design's curves."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from pydantic import JsonValue

from dse.errors import InputError
from dse.runtime.files import read_text
from dse.verification.vectors import acvp
from dse.verification.vectors.cavp import parse_cavp
from dse.verification.vectors.curve_sets import interleave_curve_vectors
from dse.verification.vectors.edge_cases import fits_ports
from dse.verification.vectors.file_cases import SignatureCase
from dse.verification.vectors.signatures import MessageVerifyRequest, Vector, truncate_digest
from dse.verification.vectors.wycheproof import parse_wycheproof
from models.arithmetic.sha2 import choose_algorithm
from models.ecc.curves import Curve
from models.ecc.standard_curves import find_curve, normalize_curve_name

#: A CAVP section header also starts with "[".
_JSON_START = re.compile(r"\s*(\[\s*)?\{")


class VectorFile(NamedTuple):
    """The cases of one file that are on a curve."""

    vectors: list[Vector]
    #: The number of cases that cannot be run, by reason.
    skipped: dict[str, int]


def read_vector_files(paths: Iterable[Path], curves: Curve | Sequence[Curve]) -> dict[Path, VectorFile]:
    """Return the cases on `curves`, interleaved, of each Wycheproof, CAVP or ACVP file in `paths`.

    An ACVP response has no entry: it gives the expected results of the prompts in `paths`.
    """
    curves = [curves] if isinstance(curves, Curve) else curves
    documents = {path: _read_document(path) for path in paths}
    response_paths = []
    for path, document in documents.items():
        with _report_parse_errors(path):
            if acvp.is_response(document):
                response_paths.append(path)
    if response_paths and sum(map(acvp.is_acvp, documents.values())) == len(response_paths):
        raise InputError(
            f"{response_paths[0]} is an ACVP response, which has no inputs; give its prompt.json too"
        )
    files = {}
    for path, document in documents.items():
        if path not in response_paths:
            with _report_parse_errors(path):
                cases = [list(_parse_cases(path, document, response_paths, curve)) for curve in curves]
                files[path] = _build_vector_file(cases, curves)
    return files


@contextmanager
def _report_parse_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except json.JSONDecodeError as error:
        raise InputError(f"{path}: not JSON: {error}") from None
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None


def _read_document(path: Path) -> JsonValue:
    """Return the parsed content of a JSON file, or the text of any other file."""
    text = read_text(path)
    with _report_parse_errors(path):
        return json.loads(text) if _JSON_START.match(text) else text


def _parse_cases(
    path: Path, document: JsonValue, response_paths: Sequence[Path], curve: Curve
) -> Iterator[SignatureCase]:
    if isinstance(document, str):
        return parse_cavp(document)
    if not acvp.is_acvp(document):
        return parse_wycheproof(document, curve)
    return acvp.parse_acvp(
        document, acvp.parse_expected_results(document) or _read_responses(path, response_paths)
    )


def _read_responses(prompt_path: Path, response_paths: Sequence[Path]) -> acvp.ExpectedResults:
    """Return the expected results for a prompt: from `response_paths`, or else from its own directory."""
    # All of NIST's sample vector sets have the vsId 0, so a response beside the prompt takes precedence.
    paths = [path for path in response_paths if path.parent == prompt_path.parent] or list(response_paths)
    if not paths and (default_path := prompt_path.with_name(acvp.RESPONSE_FILE_NAME)).is_file():
        paths = [default_path]
    merged_results: dict[tuple[int, int], bool] = {}
    for path in paths:
        with _report_parse_errors(path):
            for (vs_id, tc_id), valid in acvp.parse_expected_results(_read_document(path)).items():
                if merged_results.setdefault((vs_id, tc_id), valid) != valid:
                    raise ValueError(
                        f"another response has a different result for tcId {tc_id} of vsId {vs_id}"
                    )
    return merged_results


def _build_vector_file(
    cases_by_curve: Sequence[Sequence[SignatureCase]], curves: Sequence[Curve]
) -> VectorFile:
    """Return the vectors of a file, from all its cases as they were parsed for each of `curves`."""
    skipped: Counter[str] = Counter()
    suites = []
    for cases, curve in zip(cases_by_curve, curves, strict=True):
        cases_by_name: dict[str, list[SignatureCase]] = {}
        for case in cases:
            cases_by_name.setdefault(case.curve_name, []).append(case)
        selected = [
            case for name, group in cases_by_name.items() for case in _select_cases(name, group, curve)
        ]
        skipped.update(case.skip_reason for case in selected if case.skip_reason)
        suites.append([_build_vector(case, curve, curves) for case in selected if not case.skip_reason])
    if not any(suites):
        raise ValueError(_explain_empty_selection(list(cases_by_name), skipped, curves))
    return VectorFile(interleave_curve_vectors(curves, suites), dict(skipped))


def _select_cases(curve_name: str, cases: list[SignatureCase], curve: Curve) -> list[SignatureCase]:
    """Return those of `cases`, which all name `curve_name`, that are on `curve`.

    They are selected together where possible, since a test of key validation has its key off the curve.
    """
    built_in_curve = find_curve(curve_name)
    if built_in_curve == curve:
        return cases
    if built_in_curve:
        # Only a valid case shows that the name is meant for `curve`: keys of invalid cases can lie on any
        # curve, and a key on both curves (which then differ only in G) is the built-in curve's.
        evidence = [case for case in cases if case.valid and not built_in_curve.contains(*case.key)]
    elif normalize_curve_name(curve_name) == normalize_curve_name(curve.name):
        return cases
    else:
        evidence = cases
    if not any(curve.contains(*case.key) for case in evidence):
        return []
    if all(curve.contains(*case.key) for case in cases if case.valid):
        return cases
    # The file uses one name, such as "explicit", for several curves.
    return [case for case in cases if curve.contains(*case.key)]


def _explain_empty_selection(
    curve_names: Sequence[str], skipped: Mapping[str, int], curves: Sequence[Curve]
) -> str:
    design_names = " or ".join(curve.name for curve in curves)
    if skipped:
        return f"every case on {design_names} is skipped: {'; '.join(skipped)}"
    message = f"the file has no cases on {design_names}"
    if curve_names:
        message += f", only on {', '.join(curve_names)}"
    for curve in curves:
        if (built_in_curve := find_curve(curve.name)) and built_in_curve != curve:
            message += f" (the design's curve has the name of {built_in_curve.name}, but other constants)"
    return f"{message}; give a Wycheproof, CAVP or ACVP file of ECDSA verifications on the design's curve"


def _build_vector(case: SignatureCase, curve: Curve, core_curves: Sequence[Curve]) -> Vector:
    """Return the vector of `case` on `curve`. The host rejects it unless it fits one of `core_curves`."""
    digest, engine_hash = case.compute_digest(), choose_algorithm(curve.n.bit_length()).hashlib_name
    request = case.signature and MessageVerifyRequest(
        *case.key, truncate_digest(curve, digest), *case.signature
    )
    if request and hashlib.new(engine_hash, case.message).digest() == digest:
        request.message = case.message
    reaches_core = request and any(fits_ports(other, request) for other in core_curves)
    return Vector(case.name, request if reaches_core else None, case.valid)
