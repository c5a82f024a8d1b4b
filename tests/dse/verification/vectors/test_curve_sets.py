"""The vectors of a core with several curves."""

import hashlib
from itertools import pairwise

import pytest

import dse
from dse.verification.vectors.files import read_vector_files
from dse.verification.vectors.suite import build_core_suite
from models.ecc import ecdsa
from models.ecc.standard_curves import get_curve
from models.ir.interface import get_curve_index


def format_cavp_section(name, s_offsets):
    curve = get_curve(name)
    r, s = ecdsa.sign_digest(curve, 1, int.from_bytes(hashlib.sha256(b"\0").digest()), 2)
    return f"[{name},SHA-256]\n" + "".join(
        f"\nMsg = 00\nQx = {curve.gx:x}\nQy = {curve.gy:x}\nR = {r:x}\nS = {s + offset:x}\n"
        f"Result = {'F' if offset else 'P'}\n\n"
        for offset in s_offsets
    )


def test_file_cases_reach_the_core_if_they_fit_its_ports(tmp_path):
    path = tmp_path / "SigVer.rsp"
    path.write_text(format_cavp_section("P-256", [0, 2**256, 2**384]) + format_cavp_section("P-384", [0]))
    vectors = read_vector_files([path], [get_curve("P-384"), get_curve("P-256")])[path].vectors
    cases = [(get_curve_index(vector.inputs), vector.valid) for vector in vectors if vector.inputs]
    assert len(vectors) == 4
    assert sorted(cases) == [(0, True), (1, False), (1, True)]
    with pytest.raises(dse.InputError, match="no cases on P-192 or P-224, only on P-256, P-384"):
        read_vector_files([path], [get_curve("P-192"), get_curve("P-224")])


def test_suite_interleaves_curves_and_probes_their_selection():
    plan = dse.load_design(
        {"curve": "toy-7 + toy-12", "multiplier.architecture": "interleaved"}
    ).hardware.plan
    vectors = build_core_suite(plan)
    indices = [get_curve_index(vector.inputs) for vector in vectors]
    assert set(indices) == set(range(8))
    assert sum(first != second for first, second in pairwise(indices)) > len(indices) / 3
    assert not any(vector.valid for vector, index in zip(vectors, indices, strict=True) if index > 1)
    verdicts = {
        vector.name.partition(", with bit ")[2]: vector.valid
        for vector in vectors
        if "with bit" in vector.name
    }
    assert verdicts == {
        f"{bit} of {field} set": field == "msg_hash[0]"
        for bit in (7, 11)
        for field in ("pub_key[0]", "pub_key[1]", "msg_hash[0]", "msg_sign[0]", "msg_sign[1]")
    }
