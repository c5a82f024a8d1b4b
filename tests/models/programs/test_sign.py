"""Signing and key reconstruction, on every scalar of a toy curve."""

import random
from collections import defaultdict
from itertools import product

import pytest

from dse.verification.vectors.operations import build_signing_vector
from generators.units.sha2 import Sha2Config
from models.arithmetic.sha2 import SHA256
from models.ecc.ecdsa import NonceSource, find_nonce
from models.ecc.standard_curves import get_curve
from models.ecc.toy_curves import find_toy_curve
from models.ir.interpreter import ArchitecturalState, interpret_program
from models.ir.operands import DividerDenominator, RecoderScalar
from models.programs.config import ProgramConfig
from models.programs.core import trace_core_program
from models.programs.formulas import FORMULAS
from models.programs.operations import CompressedRequest, DeriveRequest, ReconstructRequest, SignRequest
from tests.support.signing_oracles import (
    ORACLE_CURVES,
    generate_hedged_vectors,
    generate_openssl_vectors,
    read_appendix_vectors,
)


def trace_signer(curve, **options):
    """Return the program of a signer that has every defence, unless `options` turn one off."""
    defaults = {"nonce": NonceSource.HEDGED, "blinding": True, "verify_after_sign": True, "sign_window": 2}
    hash_timing = Sha2Config((SHA256,), "iterative")
    config = ProgramConfig(modes=("sign", "derive"), hash_timing=hash_timing, **defaults | options)
    return trace_core_program(curve, config)


@pytest.mark.parametrize("formulas", FORMULAS)
@pytest.mark.parametrize(("p_above_n", "window"), [(True, 1), (True, 3), (False, 2)])
def test_signing_is_correct_and_takes_one_path_for_every_nonce_and_digest(formulas, p_above_n, window):
    curve = find_toy_curve(5, p_above_n=p_above_n, zero_x=True)
    config = ProgramConfig(modes=("sign",), sign_window=window, sign_formulas=FORMULAS[formulas])
    program, paths = trace_core_program(curve, config), set()
    for nonce, digest in product(range(32), repeat=2):
        _, request, valid, signature = build_signing_vector(curve, "", SignRequest(7, nonce, digest))
        verdict, execution_counts, output = interpret_program(program, request)
        assert (verdict, output) == (valid, signature)
        paths |= {frozenset(execution_counts.items())} if valid else set()
    assert len(paths) == 1


@pytest.mark.parametrize("source", NonceSource)
@pytest.mark.parametrize(("blinding", "verify_after_sign"), list(product([True, False], repeat=2)))
@pytest.mark.parametrize(("p_above_n", "a", "teeth"), [(True, -3, 0), (False, 2, 2)])
def test_defended_signing_is_correct_and_its_path_depends_only_on_rejections(
    source, blinding, verify_after_sign, p_above_n, a, teeth
):
    """On a 5-bit curve, zero masks, equal shares and sums at infinity are all frequent."""
    curve, rng, paths = find_toy_curve(5, p_above_n=p_above_n, a=a), random.Random(0), defaultdict(set)
    program = trace_signer(
        curve, nonce=source, blinding=blinding, verify_after_sign=verify_after_sign, sign_teeth=teeth
    )
    for key in range(32):
        request = SignRequest(key, rng.randrange(32), rng.randrange(32))
        choice = find_nonce(curve, key, request.digest, request.nonce, source)
        verdict, execution_counts, output = interpret_program(program, request)
        assert (verdict, output) == (bool(choice), choice.signature if choice else ())
        if choice and not all(choice.rejections):
            paths[choice.rejections].add(frozenset(execution_counts.items()))
        expected_key = curve.multiply(key, curve.g) if 0 < key < curve.n else ()
        assert interpret_program(program, DeriveRequest(key)).output == expected_key
    assert {len(distinct) for distinct in paths.values()} == {1}


@pytest.mark.parametrize("name", ORACLE_CURVES)
def test_signing_matches_appendix_openssl_and_ecdsa_package(name):
    vectors_by_source = {
        NonceSource.DETERMINISTIC: read_appendix_vectors(name) or generate_openssl_vectors(name, 4),
        NonceSource.HEDGED: generate_hedged_vectors(name, 1),
    }
    for source, vectors in vectors_by_source.items():
        program = trace_signer(get_curve(name), nonce=source, sign_teeth=5)
        for vector in vectors:
            assert interpret_program(program, vector.inputs).output == vector.output


def test_repeated_nonce_input_gives_different_r():
    program = trace_signer(get_curve("P-256"), sign_teeth=5)
    first, second = (interpret_program(program, SignRequest(7, 9, digest)).output for digest in (1, 2))
    assert first[0] != second[0]


@pytest.mark.parametrize("blinding", [True, False])
def test_scalars_and_denominators_of_one_k_change_with_the_masks(blinding, monkeypatch):
    """In a deterministic signing, the `nonce` input feeds only the masks."""
    program = trace_signer(
        get_curve("P-256"), nonce=NonceSource.DETERMINISTIC, blinding=blinding, sign_teeth=5
    )
    commit_op, runs = ArchitecturalState.commit_op, []

    def record_op(state, op, result):
        if isinstance(op.destination, RecoderScalar | DividerDenominator):
            runs[-1].add(result)
        commit_op(state, op, result)

    monkeypatch.setattr(ArchitecturalState, "commit_op", record_op)
    for nonce in (1, 2):
        runs.append(set())
        assert interpret_program(program, SignRequest(7, nonce, 3)).verdict
    # Each of two passes has two shares and a Z, and the first inverts k.
    assert (len(runs[0]), runs[0] & runs[1]) == ((7, set()) if blinding else (3, runs[0]))


def test_reconstruction_is_correct_for_every_compressed_point():
    curve = find_toy_curve(5, p_above_n=True)
    assert curve.p % 4 == 3
    program = trace_core_program(curve, ProgramConfig(modes=("reconstruct", "compressed")))
    for x, parity, digest in product(range(32), range(2), range(32)):
        point = next(((x, y) for y in range(parity, curve.p, 2) if curve.contains(x, y)), None)
        key = point and curve.add(curve.multiply(digest, point), curve.g)
        result = interpret_program(
            program, CompressedRequest(ReconstructRequest((x, 0), curve.g, digest), parity)
        )
        assert (result.verdict, result.output) == (key is not None, key or ())
