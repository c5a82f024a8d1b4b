"""Cycles derived from a shared program match those of compiling each core separately."""

import pytest

import dse
from dse.evaluation.jobs import profile_core
from dse.results.record import ResultRecord
from dse.search.cost_model import adjust_for_inverter
from generators.units.inverters import ALGORITHMS


def build_unit_records(core):
    """Return unit records like measured ones, with the inverter's mean cycles from its model."""
    multiplier, inverter = (unit.plan for unit in core.list_units())
    options, n = inverter.options, core.curve.n
    model = ALGORITHMS[options.algorithm]((n,), options)
    mean = sum(model.cycles(n, pow(7, 1000 + k, n)) for k in range(40)) / 40
    timing = {"interval": multiplier.interval, "cycles_worst": multiplier.latency}
    return {
        "multiplier": ResultRecord(None, metrics=timing, domain=multiplier.domain),
        "inverter": ResultRecord(None, metrics={"cycles_mean": mean, "cycles_worst": inverter.latency}),
    }


def load_core(**keys):
    settings = {"multiplier.word": "256x128", "multiplier.stages": 3, "core.window": 4}
    return dse.load_design({**settings, **{key.replace("_", ".", 1): keys[key] for key in keys}}).hardware


def test_shared_program_predicts_cycles_of_other_units():
    profiled_core = load_core(inverter_algorithm="compact-binary")
    other_core = load_core(inverter_algorithm="jump-divstep", multiplier_architecture="interleaved")
    assert other_core.plan.program_key == profiled_core.plan.program_key
    profile, expected = (profile_core(None, core, 3) for core in (profiled_core, other_core))
    shared = adjust_for_inverter(profile, build_unit_records(profiled_core), build_unit_records(other_core))
    assert profile.cycles_mean > 1.08 * expected.cycles_mean
    assert shared.cycles_mean == pytest.approx(expected.cycles_mean, rel=0.005)
    assert shared.cycles_worst == pytest.approx(expected.cycles_worst, rel=0.05)


@pytest.mark.parametrize(
    "overrides", [{"multiplier_stages": 4}, {"multiplier_word": "256x64"}, {"core_window": 3}]
)
def test_program_key_depends_on_timing_and_method(overrides):
    assert load_core().plan.program_key != load_core(**overrides).plan.program_key
