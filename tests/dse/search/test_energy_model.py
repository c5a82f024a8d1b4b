"""Predictions of energy and power, and of engines, from synthetic units."""

from dataclasses import replace

import pytest

import dse
from dse.evaluation.jobs import profile_core
from dse.results.record import ResultRecord
from dse.search.cost_model import estimate_core, list_unit_designs
from dse.search.library_costs import CellEnergies, MacroCosts
from dse.search.predictor import Predictor

TOY = {"curve": "toy-18-3mod4", "multiplier.word": "6x6", "clock": "250 MHz"}
CELLS = CellEnergies(gate_toggle=5e-6, flop_cycle=7e-6)
STREAM = {"bus": "axi4-stream"}


def build_unit_record(design, energy_nj=0.02):
    plan = design.hardware.plan
    metrics = {"area_kge": 2, "area_um2": 1600, "min_period_ns": 2, "interval": plan.interval}
    metrics |= {"cycles_worst": plan.latency, "leakage_mw": 0.04, "energy_nj": energy_nj}
    return ResultRecord(design, metrics=metrics | {"power_mw": energy_nj * 250 / plan.interval})


def estimate_design(overrides=(), cells=CELLS, macros=None):
    design = dse.load_design({**TOY, **dict(overrides)})
    units = {unit.hardware.kind: build_unit_record(unit, 0.1) for unit in list_unit_designs(design)}
    return estimate_core(design, profile_core(None, design.hardware, 2), units, cells, macros)


def predict_metrics(overrides=(), **arguments):
    return Predictor([estimate_design(overrides, **arguments)]).predict_unbuilt({})[0].metrics


def test_activity_counts_products_of_microcode():
    design = dse.load_design({"core.method": "jsf", "core.formulas": "paper", "multiplier.word": "64x64"})
    activity = profile_core(None, design.hardware, 2).activity
    # Appendix A of the paper: 256 doublings of 8 products and 128 additions of 11, at 16 cycles each.
    assert activity.products == pytest.approx(3456, rel=0.03)
    assert activity.multiplier_cycles == 16 * activity.products


def test_power_is_energy_times_rate():
    metrics = predict_metrics({**STREAM, "engine.cores": 3})
    assert metrics["power_mw"] == pytest.approx(metrics["energy_nj"] * metrics["rate_per_s"] / 1e6, rel=1e-3)


def test_slower_clock_adds_only_leakage():
    fast, slow = (predict_metrics({"clock": clock}) for clock in ("250 MHz", "25 MHz"))
    extra_nj = fast["leakage_mw"] * (slow["latency_us"] - fast["latency_us"])
    assert slow["energy_nj"] - fast["energy_nj"] == pytest.approx(extra_nj, rel=0.01)


def test_library_without_power_tables_gives_no_energy():
    assert not {"energy_nj", "power_mw", "leakage_mw"} & predict_metrics(cells=None).keys()


def test_cores_of_stream_scale_area_and_rate_but_not_energy():
    one, four = (predict_metrics({**STREAM, "engine.cores": count}) for count in (1, 4))
    assert four["rate_per_s"] == pytest.approx(4 * one["rate_per_s"])
    assert four["latency_us"] == one["latency_us"]
    assert 3 * one["area_kge"] < four["area_kge"] < 4 * one["area_kge"]
    assert four["energy_nj"] == pytest.approx(one["energy_nj"], rel=0.05)


def test_serial_hash_limits_rate_of_many_cores():
    engine = {**STREAM, "engine.cores": 16, "engine.hash": True}
    serial, pipelined = (predict_metrics({**engine, "hash.architecture": a}) for a in ("serial", "pipelined"))
    assert serial["rate_per_s"] < pipelined["rate_per_s"] / 5


@pytest.mark.parametrize(
    ("overrides", "hash_count"),
    [
        ({"bus": "apb"}, 0),
        ({"bus": "apb", "engine.hash": True}, 1),
        ({"core.signing": True, "core.nonce": "external"}, 0),
        ({"core.signing": True}, 1),
        ({**STREAM, "engine.cores": 2, "engine.hash": True, "core.signing": True}, 3),
    ],
)
def test_area_counts_each_sha2_unit(overrides, hash_count):
    assert estimate_design(overrides).area_by_part.get("hash", 0) == 2 * hash_count


def test_macros_count_for_each_core():
    engine, macros = {**STREAM, "engine.cores": 2}, MacroCosts(area_um2=800, leakage_mw=1, cycle_nj=0.01)
    without, with_macros = predict_metrics(engine), predict_metrics(engine, macros=macros)
    assert with_macros["macro_area_um2"] == 1600
    assert with_macros["area_kge"] - without["area_kge"] == pytest.approx(2, abs=0.02)
    assert with_macros["power_mw"] - without["power_mw"] == pytest.approx(2 * (1 + 0.01 * 250), rel=0.01)


def test_measured_energy_corrects_similar_core_and_its_other_operations():
    external = {"core.signing": True, "core.nonce": "external"}
    predictor = Predictor([estimate_design({**external, "core.window": window}) for window in (2, 3)])
    first, prior = predictor.predict_unbuilt({}).values()
    measured = {key: value for key, value in first.metrics.items() if key != "sign_nj"}
    measured["energy_nj"] *= 1.2
    posterior = predictor.predict_unbuilt({0: replace(first, metrics=measured)})[1]
    for key in ("energy_nj", "power_mw", "sign_nj"):
        assert posterior.metrics[key] / prior.metrics[key] == pytest.approx(1.2, abs=0.03)
