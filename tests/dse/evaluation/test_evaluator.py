"""Which steps of a measurement are cache hits, and how failed steps are reported."""

from uuid import uuid4

import pytest

import dse
from dse.errors import ToolError
from dse.evaluation import evaluator as evaluator_module
from dse.evaluation import jobs
from dse.evaluation.energy import estimate_energy
from dse.evaluation.evaluator import Evaluator, open_evaluator
from dse.flows.asic.liberty import generic45
from dse.runtime.cache import compute_source_digest
from dse.runtime.local_executor import LocalExecutor
from dse.verification.checks import CheckReport

MULTIPLIER = {"kind": "multiplier", "curve": "toy-8", "clock": "250 MHz", "multiplier.word": "4x4"}


@pytest.fixture(name="executed_jobs")
def record_executed_jobs(monkeypatch):
    """Cache the unit, and return a list that collects the function of each later job."""
    dse.measure(MULTIPLIER)
    functions, run_job = [], LocalExecutor.run_job

    def record_job(self, directory, function, *arguments):
        functions.append(function)
        return run_job(self, directory, function, *arguments)

    monkeypatch.setattr(LocalExecutor, "run_job", record_job)
    return functions


def test_repeated_measurement_runs_no_job(executed_jobs):
    assert dse.measure(MULTIPLIER)["status"] == "ok"
    assert executed_jobs == []


def test_other_clock_reuses_energy_of_same_netlist(executed_jobs):
    assert dse.measure(MULTIPLIER | {"clock": "100 MHz"})["energy_nj"] > 0
    assert executed_jobs == []


def test_toolkit_edit_reuses_only_netlists_of_same_rtl(executed_jobs, monkeypatch):
    edited_digest = uuid4().hex
    monkeypatch.setattr(evaluator_module, compute_source_digest.__name__, lambda: edited_digest)
    dse.measure(MULTIPLIER)
    assert executed_jobs == [jobs.write_rtl, jobs.simulate_rtl, estimate_energy]


def test_netlist_key_depends_on_rtl_and_library_contents(tmp_path):
    def compute_netlist_key(overrides):
        with open_evaluator() as evaluator:
            return evaluator.make_netlist_entry(dse.load_design(MULTIPLIER, overrides), "small").key

    library, keys = (
        tmp_path / "cells.lib",
        {compute_netlist_key({}), compute_netlist_key({"multiplier.word": "8x8"})},
    )
    for suffix in ("/* one */", "/* edited */"):
        library.write_text(generic45.emit_liberty() + suffix)
        keys.add(compute_netlist_key({"target": str(library)}))
    assert len(keys) == 4


def test_design_failing_simulation_has_no_metrics(monkeypatch):
    monkeypatch.setattr(
        Evaluator,
        Evaluator.check_hardware.__name__,
        lambda *_: CheckReport(1, ("a = 1, b = 1: the result is 2",)),
    )
    row = dse.measure(MULTIPLIER)
    assert row["status"] == "fails simulation: a = 1, b = 1: the result is 2"
    assert (row["area_kge"], row["min_period_ns"]) == (None, None)


def test_sweep_records_tool_failure_and_continues(monkeypatch, tmp_path):
    synthesize = Evaluator.synthesize_design

    def fail_at_1_mhz(self, design, recipe):
        if design.clock_mhz == 1:
            raise ToolError("yosys needed more than 8 GB", tmp_path / "yosys.log")
        return synthesize(self, design, recipe)

    monkeypatch.setattr(Evaluator, synthesize.__name__, fail_at_1_mhz)
    results = dse.sweep({**MULTIPLIER, "clock": ["1 MHz", "250 MHz"]})
    assert list(results["status"]) == ["failed: yosys needed more than 8 GB", "ok"]
    assert results["log"][0] == str(tmp_path / "yosys.log")
