import pytest

import dse
from tests.support.results import build_synthetic_results

SMALL = ("16x32", 50, 200_000, 100)
MEDIUM = ("32x32", 80, 100_000, 100)
LARGE = ("64x64", 150, 40_000, 100)


@pytest.fixture(name="results")
def build_results():
    return build_synthetic_results(SMALL, MEDIUM, LARGE)


@pytest.mark.parametrize(
    ("goal", "word"),
    [
        ({}, "16x32"),
        ({"min_rate": "1000/s"}, "32x32"),
        ({"min_rate": "1001/s"}, "64x64"),
        ({"max_mean_latency": "1 ms"}, "32x32"),
        ({"max_latency": "1 ms"}, "64x64"),
        ({"max_area": "100 kGE", "minimize": "latency"}, "32x32"),
        ({"max_area_kge": 79, "maximize": "rate"}, "16x32"),
        ({"minimize": "area_time"}, "64x64"),
    ],
)
def test_choose_applies_constraints_and_objective(results, goal, word):
    assert dse.choose(results, goal).design.settings["multiplier.word"] == word


def test_reasons_name_runner_up_and_binding_constraint(results):
    winner, runner_up, binding = dse.choose(results, {"min_rate": "1000/s"}).reasons
    assert winner == "It has the lowest area, 80 kGE, of the 2 among 3 measured cores with rate ≥ 1,000/s."
    assert "64x64" in runner_up
    assert "150 kGE (+87.5%)" in runner_up
    assert binding == "rate ≥ 1,000/s binds: without it, 50 kGE would win."


def test_choose_breaks_ties_by_lower_clock():
    results = build_synthetic_results(
        ("32x32", 80, 1000, 200), ("32x32", 80, 1000, 100), ("32x32", 80, 1000, 300)
    )
    assert dse.choose(results).row["clock_mhz"] == 100


def test_choose_selects_only_measured_ok_rows():
    results = build_synthetic_results(
        (*SMALL, {"source": "predicted"}), (*MEDIUM, {"status": "failed: no"}), LARGE
    )
    choice = dse.choose(results)
    assert choice.row["area_kge"] == 150
    assert "not built is predicted to meet the goal with 50 kGE" in choice.reasons[-1]


def test_infeasible_goal_lists_nearest_designs(results):
    choice = dse.choose(results, {"min_rate": "3000/s", "max_area": "1 MGE"})
    assert choice.design is None
    assert choice.reasons[1:] == (
        "rate ≥ 3,000/s binds: the best that meets the other constraints has 2,500/s.",
    )
    assert list(choice.shortlist["area_kge"]) == [150, 80, 50]


def test_stored_goal_applies_unless_overridden(results):
    results["goal"] = "min_rate=2000 /s; minimize=area"
    assert dse.choose(results).row["area_kge"] == 150
    assert dse.choose(results, {"min_rate": "none"}).row["area_kge"] == 50


def test_min_rate_becomes_multiplier_latency_budget():
    as_unit = {"kind": "multiplier"}
    results = build_synthetic_results(("16x32", 10, 26, 100, as_unit), ("32x32", 20, 25, 100, as_unit))
    assert dse.choose(results, {"min_rate": "1000/s"}).row["latency_us"] == 0.25


@pytest.mark.parametrize("overrides", [{"target": "sky130hd"}, {"curve": "P-384"}, {"flow": "flow-2"}])
def test_incomparable_rows_require_mixed(overrides):
    results = build_synthetic_results((*SMALL, overrides), MEDIUM)
    with pytest.raises(dse.InputError, match="--mixed"):
        dse.choose(results)
    assert dse.choose(results, mixed=True).row["area_kge"] == 50


def test_choose_rejects_metric_absent_from_results(results):
    with pytest.raises(dse.InputError, match="no luts"):
        dse.choose(results, {"max_luts": 5000})
