import pytest

import dse
from dse.evaluation.profiling import Profile
from dse.results.record import ResultRecord, ResultSource
from dse.search.cost_model import estimate_core, list_unit_designs
from dse.search.predictor import Predictor


def build_record(**metrics):
    return ResultRecord(None, metrics=metrics)


def build_unit_records(period_ns=2):
    return {"multiplier": build_record(area_kge=40, area_um2=32_000, min_period_ns=period_ns)}


def build_predictor(clock, unit_period_ns):
    """Return a predictor for two cores whose multipliers have 40 kGE."""
    cores = dse.load_study({"clock": clock, "core.base_window": [5, 6]}).designs
    units = build_unit_records(unit_period_ns)
    return Predictor([estimate_core(core, Profile(1000, 2000), units) for core in cores])


def estimate_areas(**core_options):
    design = dse.load_design({"curve": "toy-12", "multiplier.word": "6x6", "core": core_options})
    profile = Profile(1000, 2000, inventory=design.hardware.plan.inventory)
    return estimate_core(design, profile, build_unit_records()).area_by_part


def test_area_estimate_scales_with_multiplier_count():
    assert estimate_areas(multipliers=3)["multiplier"] == 3 * 40


def test_area_estimate_scales_with_known_key_count():
    one, four = (estimate_areas(method="comb", known_keys=count)["key_store_bits"] for count in (1, 4))
    assert four == pytest.approx(4 * one)
    assert one > 0 == estimate_areas()["key_store_bits"]


def test_unit_designs_match_core_options():
    core = dse.load_design({"multiplier.word": "32x64", "inverter.algorithm": "divstep"})
    multiplier, inverter = list_unit_designs(core)
    assert multiplier == dse.load_design(core, {"kind": "multiplier"})
    assert inverter == dse.load_design(core, {"kind": "inverter"})
    assert len(list_unit_designs(dse.load_design({"multiplier.architecture": "word-serial"}))) == 1


def test_measurement_corrects_prediction_of_similar_core():
    built = {0: build_record(area_kge=44, min_period_ns=2.5)}
    ((index, record),) = build_predictor("max", 2).predict_unbuilt(built).items()
    assert (index, record.source) == (1, ResultSource.PREDICTED)
    assert record.metrics["area_kge"] == pytest.approx(44, rel=0.01)
    assert 2.35 < record.metrics["min_period_ns"] < 2.5
    assert record.metrics["latency_us"] == pytest.approx(record.metrics["min_period_ns"])


@pytest.mark.parametrize(
    ("unit_period_ns", "built_periods", "meets_clock"),
    [(3.99, {}, True), (3.5, {0: 4.0}, True), (4.4, {}, False), (3.99, {0: 4.4}, False)],
)
def test_timing_failure_is_predicted_only_from_observed_failure(unit_period_ns, built_periods, meets_clock):
    built = {index: build_record(min_period_ns=period) for index, period in built_periods.items()}
    assert build_predictor("4 ns", unit_period_ns).predict_unbuilt(built)[1].is_ok == meets_clock
