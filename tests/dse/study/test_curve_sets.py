"""Several curves in the `curve` key, from a study to results, vector files and a bundle."""

import json
import re
from pathlib import Path

import pytest
import tomli_w

import dse
from dse.api.inputs import list_input_files
from dse.evaluation.jobs import profile_core
from dse.evaluation.measurement import build_timed_record
from dse.results.cells import parse_text_cell
from dse.results.row import flatten_record, parse_breakdown
from dse.search.cost_model import list_unit_designs
from dse.study.curves import parse_curve_set
from models.ecc.toy_curves import find_toy_curve
from tests.support.bundles import export_test_bundle, require_programs, run_command

WORD_SERIAL = {"multiplier.architecture": "word-serial", "multiplier.word": "7x7"}


def write_curve_file(path, bits, **keys):
    curve = find_toy_curve(bits, p_above_n=True, a=2)
    path.parent.mkdir(exist_ok=True)
    path.write_text(
        tomli_w.dumps({key: getattr(curve, key) for key in ("p", "a", "b", "gx", "gy", "n")} | keys)
    )
    return curve


@pytest.mark.parametrize("text", ["P-384 + P-256", "secp384r1+prime256v1", " p-384  +\tP-256 "])
def test_spellings_of_a_set_give_one_setting(text):
    source = parse_curve_set(text, Path())
    assert [curve.name for curve in source.curves] == ["P-384", "P-256"]
    assert source.setting == parse_text_cell("curve", text) == "P-384 + P-256"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("P-256 +", "lacks a curve on one side"),
        ("P-256 + + P-384", "lacks a curve on one side"),
        ("P-256 + secp256r1", "are the same curve"),
        ("P-256 + P-999", "P-999"),
        ("P-256 + absent.toml", "there is no curve file"),
        ("+".join(f"toy-{bits}" for bits in range(5, 14)), "at most 8 curves"),
        ("P-256 + " * 100_000, "at most 8 curves"),
    ],
    ids=lambda value: value[:24],
)
def test_bad_set_is_refused(text, message):
    with pytest.raises(dse.InputError, match=message):
        parse_curve_set(text, Path())


def test_curves_with_one_name_are_refused(tmp_path):
    write_curve_file(tmp_path / "mine.toml", 9, name="P-256")
    with pytest.raises(dse.InputError, match="are both named P-256"):
        parse_curve_set("P-256 + mine.toml", tmp_path)


def test_path_with_plus_signs_survives_a_design_file(tmp_path):
    path = tmp_path / "c++ + more/mine.toml"
    curve = write_curve_file(path, 9)
    design = dse.load_design({"curve": f"toy-7 + {path} + toy-8", **WORD_SERIAL})
    assert design.hardware.curves[1] == curve
    assert dse.load_design(design.settings) == design
    assert list_input_files(None, [design]) == [path]
    assert [unit.curve_setting for unit in list_unit_designs(design)] == [str(path)]


def test_list_sweeps_sets_and_a_unit_has_one_curve():
    study = dse.load_study(
        {"kind": ["core", "multiplier"], "curve": ["toy-7 + toy-9", "toy-7"], **WORD_SERIAL}
    )
    assert [len(design.hardware.curves) for design in study.designs] == [2, 1, 1]
    (reason,) = study.impossible.values()
    assert "not for 2 curves" in reason


def test_usual_columns_are_those_of_the_slowest_curve(tmp_path):
    design = dse.load_design({"curve": "toy-7 + toy-16 + toy-10", "clock": "100 MHz", **WORD_SERIAL})
    row = flatten_record(
        build_timed_record(design, {"min_period_ns": 1}, profile_core(tmp_path, design.hardware, 10))
    )
    rates = dict(parse_breakdown(row["rate_by_curve"]))
    assert list(rates) == ["toy-7", "toy-16", "toy-10"]
    small, large, medium = rates.values()
    assert small > medium > large == pytest.approx(row["rate_per_s"])


@require_programs("iverilog")
def test_bundle_passes_its_testbench_from_x_state(tmp_path):
    overrides = {"curve": "toy-7 + toy-12", **WORD_SERIAL, "core.signing": True, "core.nonce": "external"}
    overrides["core.nonce"] = "external"
    export_test_bundle(tmp_path, {}, **overrides)
    assert re.search(r"(?s)PASSED \d\d vectors.*status 0", run_command(tmp_path, "make", "icarus"))
    assert "// no curve" in (tmp_path / "tb/vectors.hex").read_text()
    assert "| `curve_select` | in | 3 |" in (tmp_path / "datasheet.md").read_text()
    manifest = json.loads((tmp_path / "manifest.json").read_text())
    curves = dse.load_design(tmp_path / "manifest.json").hardware.curves
    assert [int(constants["n"], 16) for constants in manifest["curves"]] == [curve.n for curve in curves]
    assert len(curves) == 2
