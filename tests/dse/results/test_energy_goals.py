"""Energy and power as constraints and objectives of a choice."""

import pandas as pd
import pytest

import dse
from dse.flows.asic.liberty import generic45
from tests.support.results import FORMAT_1_DIRECTORY, build_synthetic_results


@pytest.fixture(name="results")
def build_results():
    return build_synthetic_results(
        ("16x16", 40, 500_000, 500, {"energy_nj": 30_000, "power_mw": 30, "leakage_mw": 0.8}),
        ("32x32", 80, 100_000, 100, {"energy_nj": 9000, "power_mw": 9, "leakage_mw": 1.6}),
        ("64x64", 150, 25_000, 100, {"energy_nj": 5000, "power_mw": 20, "leakage_mw": 3}),
    )


@pytest.mark.parametrize(
    ("goal", "expected_word"),
    [
        ({"minimize": "energy"}, "64x64"),
        ({"minimize": "power"}, "32x32"),
        ({"minimize": "leakage"}, "16x16"),
        ({"max_power": "20 mW"}, "32x32"),
        ({"max_power": "0.03 W"}, "16x16"),
        ({"max_energy": "5 uJ"}, "64x64"),
        ({"max_energy": "9µJ"}, "32x32"),
        ({"max_energy_nj": 9000}, "32x32"),
        ({"minimize": "energy", "max_power": "19999 uW"}, "32x32"),
    ],
)
def test_goal_selects_on_energy_and_power(results, goal, expected_word):
    choice = dse.choose(results, goal)
    assert choice.row["multiplier.word"] == expected_word
    assert dse.load_study({"choose": choice.goal.to_table()}).goal.metrics == choice.goal.metrics


@pytest.mark.parametrize(
    ("goal", "message"), [({"max_power": 20}, "no unit"), ({"max_energy": "5 mW"}, "uJ")]
)
def test_limit_needs_unit_of_its_metric(results, goal, message):
    with pytest.raises(dse.InputError, match=message):
        dse.choose(results, goal)


def test_results_of_format_1_ask_for_new_measurement():
    with pytest.raises(dse.InputError, match=r"no energy_nj .*did not measure energy; run the study again"):
        dse.choose(dse.read_results(FORMAT_1_DIRECTORY), {"minimize": "energy"})


@pytest.mark.parametrize(
    ("cells", "cause"),
    [({"area_kge": None, "luts": 900}, "the target is not one"), ({"energy_note": "no tables"}, "no tables")],
)
def test_missing_power_names_its_cause(cells, cause):
    with pytest.raises(dse.InputError, match=f"no power_mw .*{cause}"):
        dse.choose(build_synthetic_results(("32x32", 80, 1000, 100, cells)), {"max_power": "1 W"})


def test_row_without_power_never_meets_power_limit_and_is_reported(results):
    unmeasured = build_synthetic_results(("8x8", 10, 900_000, 100))
    choice = dse.choose(pd.concat([results, unmeasured]), {"max_power": "1 W"})
    assert choice.row["multiplier.word"] == "16x16"
    assert choice.reasons[-1].startswith("1 of the 4 measured designs could not be ranked")


@pytest.mark.parametrize("run_study", [dse.explore, dse.sweep])
def test_library_without_power_tables_is_rejected_before_synthesis(run_study, tmp_path):
    (library := tmp_path / "cells.lib").write_text(
        generic45.emit_liberty().replace("internal_power", "unknown")
    )
    study = {"curve": "toy-8", "multiplier.word": "4x4", "target": str(library), "choose.minimize": "energy"}
    with pytest.raises(
        dse.InputError, match="uses energy_nj, but on cells, the library has no internal_power"
    ):
        run_study(study, tmp_path / "out")
    assert list(tmp_path.iterdir()) == [library]
