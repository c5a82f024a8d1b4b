"""Updating results/cores. The measurement is replaced by a committed row, so nothing is synthesised."""

import shutil
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import dse
from benchmarks import results
from benchmarks.catalog import CORE_BENCHMARKS, CORE_RESULTS_PATH
from benchmarks.tables.result_rows import get_core_row


@pytest.fixture(name="results_path")
def copy_core_results(tmp_path, monkeypatch):
    path = tmp_path / "results.csv"
    shutil.copy(CORE_RESULTS_PATH, path)
    monkeypatch.setattr(results, "CORE_RESULTS_PATH", path)
    return path


def run_main(monkeypatch, *names):
    monkeypatch.setattr(sys, "argv", ["results", *names])
    return results.main()


def test_concurrent_updates_keep_every_row_in_catalog_order(tmp_path):
    path, names, row = tmp_path / "cores/results.csv", list(CORE_BENCHMARKS)[:4], get_core_row("smallest")
    with ThreadPoolExecutor(len(names)) as pool:
        list(pool.map(lambda name: results.store_core_row(name, row, path), reversed(names)))
    assert list(dse.read_results(path)["study"]) == names


def test_other_library_row_is_exported_at_maximum_clock(results_path, monkeypatch):
    exported = []

    def record_export(design, *_, **__):
        exported.append((design.settings["target"], design.settings["clock"]))
        return {**get_core_row("smallest"), "area_kge": 1.5}

    monkeypatch.setattr(dse, "export_design", record_export)
    assert run_main(monkeypatch, "smallest-gf180") == 0
    assert exported == [("gf180", "max")]
    areas = dse.read_results(results_path).set_index("study")["area_kge"]
    assert (areas["smallest-gf180"], areas["smallest"]) == (1.5, get_core_row("smallest")["area_kge"])


def test_failed_measurement_keeps_its_row_and_does_not_stop_others(results_path, monkeypatch, capsys):
    rows = iter([{"status": "misses its clock: 2.1 ns"}, {**get_core_row("boot"), "luts": 7}])
    monkeypatch.setattr(dse, "measure", lambda *_, **__: next(rows))
    assert run_main(monkeypatch, "smallest", "boot") == 1
    assert "smallest: not updated: misses its clock: 2.1 ns" in capsys.readouterr().err
    stored = dse.read_results(results_path).set_index("study")
    assert (stored.loc["smallest", "status"], stored.loc["boot", "luts"]) == ("ok", 7)
