"""Files in format 1 open whole, and describe the hardware that they measured."""

import csv
import json
import tomllib

import pandas as pd
import pytest

import dse
from dse.results.csv_file import format_csv
from dse.results.frame import convert_to_rows, migrate_frame
from dse.results.row import COLUMNS, extract_metrics
from dse.study.migrations import FORMAT_VERSION, MIGRATIONS
from tests.support.results import FORMAT_1_DIRECTORY

RESULTS_PATH, MANIFEST_PATH = FORMAT_1_DIRECTORY / "results.csv", FORMAT_1_DIRECTORY / "manifest.json"


def test_migrations_list_every_column_added_since_format_1():
    original_columns = RESULTS_PATH.read_text().splitlines()[0].split(",")
    assert sorted([*original_columns, *(added.key for added in MIGRATIONS)]) == sorted(COLUMNS)
    versions = [added.version for added in MIGRATIONS]
    assert versions == sorted(versions)


def test_format_1_results_keep_every_cell():
    original_rows = csv.DictReader(RESULTS_PATH.read_text().splitlines())
    rewritten_rows = csv.DictReader(format_csv(dse.read_results(RESULTS_PATH)).splitlines())
    for original, rewritten in zip(original_rows, rewritten_rows, strict=True):
        assert original.items() < rewritten.items()
        assert rewritten["core.other_keys"] == ("True" if original["core.fixed_key"] else "")
        assert rewritten["format"] == str(FORMAT_VERSION)


@pytest.mark.parametrize("read_frame", [dse.read_results, pd.read_csv])
def test_format_1_row_migrates_to_measured_hardware(read_frame):
    choice = dse.choose(read_frame(RESULTS_PATH))
    design = dse.load_design(choice.design)
    assert design.settings["core.other_keys"] is True
    assert design == dse.load_design(MANIFEST_PATH)
    assert extract_metrics(choice.row) == json.loads(MANIFEST_PATH.read_text())["figures"]


def test_format_1_manifest_keeps_every_setting():
    expected = {**json.loads(MANIFEST_PATH.read_text())["design"], "core.other_keys": True}
    assert dse.load_design(MANIFEST_PATH).settings == expected


def test_format_1_design_and_study_take_safe_default():
    design = dse.load_design(FORMAT_1_DIRECTORY / "chosen.toml")
    original = tomllib.loads((FORMAT_1_DIRECTORY / "chosen.toml").read_text())
    assert design.settings["core.fixed_key"] == original["core"]["fixed_key"]
    assert not design.settings.get("core.other_keys")
    study = dse.load_study(FORMAT_1_DIRECTORY / "study.toml")
    assert (len(study.designs), design in study.designs) == (4, True)


def test_current_manifest_is_not_migrated(tmp_path):
    manifest = {**json.loads(MANIFEST_PATH.read_text()), "format": FORMAT_VERSION}
    (tmp_path / "manifest.json").write_text(json.dumps(manifest))
    assert not dse.load_design(tmp_path / "manifest.json").settings.get("core.other_keys")


@pytest.mark.parametrize("other_keys", [None, False])
def test_concatenated_formats_migrate_only_old_rows(tmp_path, other_keys):
    current = dse.read_results(RESULTS_PATH).assign(**{"core.other_keys": other_keys})
    (tmp_path / "results.csv").write_text(
        format_csv(current) + RESULTS_PATH.read_text() + format_csv(current)
    )
    rows = convert_to_rows(dse.read_results(tmp_path))
    expected = [other_keys] * 2 + [True] * 2 + [other_keys] * 2
    assert [row["core.other_keys"] for row in rows if row["core.fixed_key"]] == expected


def test_newer_results_format_is_rejected_before_its_cells(tmp_path):
    (tmp_path / "results.csv").write_text(
        f"kind,status,source,format\nengine,ok,measured,{FORMAT_VERSION + 1}\n"
    )
    with pytest.raises(dse.InputError, match=r"line 2, format: .* newer release, .* upgrade ecdsa-dse"):
        dse.read_results(tmp_path)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (json.dumps({"format": FORMAT_VERSION + 1, "design": {}}), "newer release"),
        ('{"design": {"curve": "P-256"}}', "expected the manifest.json of an export"),
        ("[]", "expected the manifest.json of an export"),
        ("{", "invalid JSON: .* line 1"),
    ],
)
def test_invalid_manifest_is_rejected(tmp_path, text, message):
    (tmp_path / "manifest.json").write_text(text)
    with pytest.raises(dse.InputError, match=message):
        dse.load_design(tmp_path / "manifest.json")


def test_format_1_signer_migrates_to_external_nonces_without_defences(tmp_path):
    expected = {"core.nonce": "external", "core.blinding": False, "core.verify_after_sign": False}
    manifest = json.loads(MANIFEST_PATH.read_text())
    manifest["design"] |= {"core.signing": True, "inverter.constant_time": True, "core.mod_n_word": 4}
    (tmp_path / "manifest.json").write_text(json.dumps(manifest))
    assert expected.items() <= dse.load_design(tmp_path / "manifest.json").settings.items()
    for is_signing in (True, None):
        row, *_ = convert_to_rows(
            migrate_frame(pd.read_csv(RESULTS_PATH).assign(**{"core.signing": is_signing}))
        )
        assert {key: row[key] for key in expected} == (expected if is_signing else dict.fromkeys(expected))
