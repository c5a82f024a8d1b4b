"""Results are data: reading, choosing and reporting neither run nor need the files that they name."""

import json
import tomllib
from dataclasses import replace

import pytest

import dse
from dse.cli import output
from dse.results.csv_file import format_csv
from dse.results.frame import build_results_frame
from tests.support.macro_builder import PIN_MAP
from tests.support.results import build_synthetic_record, build_synthetic_results

EXTENSION = """
import pathlib
pathlib.Path({marker!r}).touch()
raise RuntimeError("the extension ran")
"""


def process_results(results, directory):
    """Save, read, choose, display and report `results`. Return the choice and its parsed design file."""
    (directory / "results.csv").write_text(format_csv(results), encoding="utf-8")
    results = dse.read_results(directory)
    choice = dse.choose(results)
    output.print_choice(choice, None, as_json=False)
    print(choice, choice.design, repr(choice.design), choice.design._repr_html_())
    assert choice.design == choice.design
    dse.write_report(results, directory)
    return choice, tomllib.loads(choice.write(directory / "chosen.toml").read_text(encoding="utf-8"))


def test_extension_runs_only_when_design_is_built(tmp_path, capsys):
    marker, extension = tmp_path / "marker", tmp_path / "variants.py"
    extension.write_text(EXTENSION.format(marker=str(marker)))
    cells = {"extensions": json.dumps([str(extension)]), "core.formulas": "custom"}
    choice, document = process_results(build_synthetic_results(("32x32", 80, 1000, 100, cells)), tmp_path)
    assert (document["extensions"], document["core"]["formulas"]) == ([str(extension)], "custom")
    assert f"runs the Python in {cells['extensions']}" in capsys.readouterr().out
    assert not marker.exists()
    with pytest.raises(dse.InputError, match="the extension ran"):
        dse.measure(choice.design)
    assert marker.exists()


@pytest.mark.parametrize(
    ("column", "text", "expected"),
    [
        ("curve", "/absent/curve.toml", "/absent/curve.toml"),
        ("target", "/absent/cells.lib", "/absent/cells.lib"),
        (
            "target",
            '{files = ["/absent/typ.lib"], corners = {slow = ["/absent/slow.lib"]}}',
            {"files": ["/absent/typ.lib"], "corners": {"slow": ["/absent/slow.lib"]}},
        ),
    ],
)
def test_named_files_may_be_absent(tmp_path, column, text, expected):
    _, document = process_results(build_synthetic_results(("32x32", 80, 1000, 100, {column: text})), tmp_path)
    assert document[column] == expected


@pytest.mark.parametrize(("product_count", "word"), [(4000, "32x32"), (None, "16x32")])
def test_multiplier_budget_needs_no_curve_file(tmp_path, product_count, word):
    results = build_synthetic_results(("16x32", 10, 26, 100), ("32x32", 20, 25, 100)).assign(
        kind="multiplier",
        curve="/absent/curve.toml",
        goal="min_rate=1000 /s",
        verification_products=product_count,
    )
    choice, document = process_results(results, tmp_path)
    assert document["multiplier"]["word"] == word
    assert ("1,000/s was NOT applied" in choice.reasons[-1]) == (product_count is None)


def test_stored_design_equals_loaded_design():
    expected = dse.load_design({"multiplier.word": "32x32", "clock": "100 MHz"})
    design = dse.choose(build_synthetic_results(("32x32", 80, 1000, 100))).design
    assert design == expected
    assert {expected: "found"}[design] == "found"
    assert (design.to_toml(), design.hardware) == (expected.to_toml(), expected.hardware)
    assert type(dse.load_design(design)) is dse.Design


@pytest.mark.parametrize("wire_load", ["none", 10, 'a "b", c'])
def test_target_with_corners_and_wire_load_round_trips(tmp_path, wire_load):
    paths = [tmp_path / name for name in ("typ.lib", "slow, 125°C.lib", "fast.lib")]
    for path in paths:
        path.touch()
    typical, slow, fast = map(str, paths)
    target = {"files": [typical], "corners": {"slow": [slow], "fast": [fast]}, "wire_load": wire_load}
    target |= {"macros": [fast], "macro_pins": PIN_MAP}
    record = build_synthetic_record("32x32", 80, 1000, 100)
    design = dse.load_design(record.design, {"target": target})
    choice, _ = process_results(build_results_frame([replace(record, design=design)]), tmp_path)
    assert design.target.corners == (("fast", (paths[2],)), ("slow", (paths[1],)))
    assert design.target.wire_load == str(wire_load)
    assert dse.load_design(choice.design) == dse.load_design(tmp_path / "chosen.toml") == design
    assert len(dse.read_results(tmp_path, {"target": design.settings["target"]})) == 1
