import tomllib
from pathlib import Path

import pytest
import tomli_w

import dse
from dse.study.parser import parse_assignments
from dse.study.schema import OPTIONS
from models.ecc.toy_curves import find_toy_curve

ROOT = Path(__file__).parents[3]
TOY_CURVE = find_toy_curve(8, p_above_n=False)
CONSTANTS = {key: hex(getattr(TOY_CURVE, key)) for key in ("p", "a", "b", "gx", "gy", "n")}


def list_values(study, key):
    return [design.settings[key] for design in study.designs]


def test_lists_expand_to_cartesian_product():
    study = dse.load_study({"clock": ["100 MHz", "max"], "multiplier": {"word": ["32x32", "64x64"]}})
    assert list_values(study, "multiplier.word") == ["32x32", "32x32", "64x64", "64x64"]
    assert list_values(study, "clock") == ["100 MHz", "max"] * 2


def test_keys_and_values_are_normalized():
    canonical = {
        "curve": "P-256",
        "clock": "250 MHz",
        "multiplier": {"architecture": "interleaved", "word": "64x64"},
    }
    respelled = {
        "Curve": "PRIME256V1",
        "TARGET": "Generic45",
        "clock": ["4 ns", "250mhz"],
        "Multiplier": {"Architecture": "Interleaved", "word": ["64X64", "64 × 64"], "stages": "Auto"},
    }
    assert dse.load_design(respelled) == dse.load_design(canonical)


def test_equal_hardware_is_deduplicated():
    stages = dse.load_design({"kind": "multiplier"}).settings["multiplier.stages"]
    study = {"kind": "multiplier", "multiplier.stages": ["auto", stages], "core.method": ["jsf", "wnaf"]}
    assert len(dse.load_study(study).designs) == 1


def test_spaces_inherit_top_level_keys_and_overrides():
    spaces = [{"multiplier": {"word": ["16x32", "32x32"]}}, {"clock": "max", "multiplier": {"word": "64x64"}}]
    study = {"clock": "100 MHz", "space": spaces}
    assert list_values(dse.load_study(study), "clock") == ["100 MHz", "100 MHz", "max"]
    assert list_values(dse.load_study(study, {"clock": "5 ns"}), "clock") == ["200 MHz"] * 3


def test_assignments_accept_unquoted_values():
    overrides = parse_assignments(["multiplier.word=[32x32, 64x64]", 'curve="P-384"', "choose.max_area=9kGE"])
    study = dse.load_study({"choose": {"min_rate": "5/s"}}, overrides)
    assert list_values(study, "multiplier.word") == ["32x32", "64x64"]
    assert list_values(study, "curve") == ["P-384"] * 2
    assert str(study.goal) == "lowest area, rate ≥ 5/s, area ≤ 9 kGE"


def test_paths_are_relative_to_study_file(tmp_path):
    (tmp_path / "curves").mkdir()
    (tmp_path / "curves" / "custom.toml").write_text(tomli_w.dumps({**CONSTANTS, "a": "-3"}))
    (tmp_path / "cells.lib").touch()
    target = {"files": ["cells.lib"], "dont_use": "*X32"}
    study = {"curve": "curves/custom.toml", "target": target, "multiplier": {"word": "4x4"}}
    (tmp_path / "study.toml").write_text(tomli_w.dumps(study))
    design = dse.load_design(tmp_path / "study.toml")
    assert design.hardware.curve == TOY_CURVE
    assert design.settings["target"] == {"files": [str(tmp_path / "cells.lib")], "dont_use": ["*X32"]}
    assert dse.load_design(tomllib.loads(design.to_toml())) == design


@pytest.mark.parametrize(
    ("overrides", "message"),
    [({"gy": "0x0"}, "not on the curve"), ({"p": "FB"}, "p is not a number"), ({"q": 1}, "unknown key 'q'")],
)
def test_invalid_curve_file_is_rejected(tmp_path, overrides, message):
    (tmp_path / "curve.toml").write_text(tomli_w.dumps({**CONSTANTS, **overrides}))
    with pytest.raises(dse.InputError, match=message):
        dse.load_study({"curve": str(tmp_path / "curve.toml")})


@pytest.mark.parametrize(
    ("study", "message"),
    [
        ({"clok": "max"}, "unknown key 'clok'; did you mean 'clock'"),
        ({"multipler": {"word": "8x8"}}, "did you mean 'multiplier'"),
        ({"multiplier": {"wrd": "8x8"}}, r"unknown \[multiplier\] key 'wrd'; did you mean 'word'"),
        ({"multiplier": {"architecture": "interleave"}}, "did you mean 'interleaved'"),
        ({"multiplier": {"clock": "max"}}, "move it above the first table"),
        ({"multiplier": "interleaved"}, r"write \[multiplier\]"),
        ({"word": "8x8"}, r"belongs in \[multiplier\]"),
        ({"multiplier.word": 64}, "two widths"),
        ({"multiplier.word": []}, "the list is empty"),
        ({"multiplier.stages": 99}, "give 1 to"),
        ({"multiplier.stages": True}, "not allowed"),
        ({"clock": 250}, "clock: 250 has no unit"),
        ({"clock": "max", "Clock": "max"}, "given twice"),
        ({"curve": "P-255"}, "unknown curve 'P-255'"),
        ({"target": "nangate"}, "did you mean 'nangate45'"),
        ({"target": "absent.lib"}, "there is no Liberty file"),
        ({"target": {"dont_use": ["X"]}}, "needs either files"),
        ({"space": [{"choose": {"minimize": "area"}}]}, r"\[\[space\]\] 1: .* for the whole study"),
        ({"choose": {"min_rate": 1000}}, "min_rate: 1000 has no unit"),
        ({"choose": {"minimise": "area"}}, "did you mean 'minimize'"),
        ({"choose": {"minimize": "area", "maximize": "rate"}}, "not both"),
        ({"search": {"builds": 0}}, "search.builds"),
    ],
)
def test_invalid_study_error_names_cause_and_fix(study, message):
    with pytest.raises(dse.InputError, match=message):
        dse.load_study(study)


def test_study_above_combination_limit_is_rejected():
    words = [f"{a}x{b}" for a in range(1, 101) for b in range(1, 101)]
    with pytest.raises(dse.InputError, match="1,000,000 combinations, and the limit is 250,000"):
        dse.load_study({"multiplier.word": words, "clock": [f"{mhz} MHz" for mhz in range(1, 101)]})


def test_load_design_rejects_multiple_points():
    with pytest.raises(dse.InputError, match=r"one value for each of clock$"):
        dse.load_design({"clock": ["max", "1 MHz"]})


def test_impossible_point_raises_only_without_other_points():
    impossible = {"multiplier.architecture": "word-serial", "inverter.algorithm": "divstep"}
    (reason,) = dse.load_study({"space": [impossible, {}]}).impossible.values()
    with pytest.raises(dse.InputError) as caught:
        dse.load_design(impossible)
    assert str(caught.value) == reason


@pytest.mark.parametrize("path", sorted((ROOT / "configs").rglob("*.toml")), ids=lambda path: path.name)
def test_shipped_designs_round_trip_through_toml(path):
    for design in dse.load_study(path).designs:
        assert dse.load_design(tomllib.loads(design.to_toml())) == design


def test_reference_page_describes_every_option():
    page = (ROOT / "docs" / "studies.md").read_text(encoding="utf-8")
    assert all(option.description in page for option in OPTIONS.values())
