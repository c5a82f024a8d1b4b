"""The metrics of full-size designs, against OpenSTA, the netlist's text, and a simulation of the netlist."""

import shutil
from pathlib import Path

import pytest

import dse
from dse.rtl.source import Rtl
from dse.verification.checks import check_core, check_unit
from dse.verification.vectors.signatures import generate_random_vectors
from tests.support.asic_bench import (
    load_target,
    measure_opensta_period,
    needs_opensta,
    split_without_full_adders,
    sum_cell_areas,
)

pytestmark = pytest.mark.slow
needs_verilator = pytest.mark.skipif(not shutil.which("verilator"), reason="needs verilator")

CORES = Path(__file__).parents[4] / "configs/cores"
MULTIPLIERS = {
    f"{architecture}-{word}": {
        "kind": "multiplier",
        "clock": clock,
        "multiplier": {"architecture": architecture, "word": word},
    }
    for architecture, word, clock in [
        ("multiply-then-reduce", "64x64", "max"),
        ("interleaved", "32x64", "330 MHz"),
        ("karatsuba-1", "32x32", "125 MHz"),
    ]
}


def load_nangate_design(name, **overrides):
    load_target("nangate45")
    return dse.load_design(
        MULTIPLIERS.get(name) or CORES / f"{name}.toml", {"target": "nangate45", **overrides}
    )


def assert_metrics_match_netlist(design, directory):
    row, library = dse.measure(design, netlist=directory / "netlist.v"), design.target.load_target()
    period = measure_opensta_period(
        library, directory, "ecdsa_core" if row["kind"] == "core" else row["kind"]
    )
    print(f"{row['area_kge']:.1f} kGE, {row['min_period_ns']} ns, OpenSTA {period:.4f} ns")
    assert row["status"] == "ok"
    assert row["area_um2"] == pytest.approx(sum_cell_areas(library, directory))
    assert row["min_period_ns"] == pytest.approx(period, rel=0.03)


def map_design(design, top, directory):
    """Return the netlist of `design`, and the options that simulate it."""
    row = dse.measure(design, netlist=directory / "netlist.v")
    assert row["clock_gates"] > 0
    (directory / "cells.v").write_text(design.target.load_target().cell_models())
    return Rtl(top, (directory / "netlist.v").read_text()), {
        "simulator": "verilator",
        "models": [directory / "cells.v"],
    }


@needs_opensta
@pytest.mark.parametrize("name", [*MULTIPLIERS, "paper-mtr-64x64", "smallest", "efficient", "fastest"])
def test_area_and_period_match_netlist(tmp_path, name):
    assert_metrics_match_netlist(load_nangate_design(name), tmp_path)


@needs_opensta
@pytest.mark.parametrize("library", ["sky130hd", "nangate45-slow", "two files without full adders"])
def test_core_metrics_match_in_other_libraries(tmp_path, library):
    if " " in library:
        library = {"files": list(map(str, split_without_full_adders(load_target("nangate45"), tmp_path)))}
    assert_metrics_match_netlist(load_nangate_design("smallest", target=library, clock="max"), tmp_path)


@pytest.mark.parametrize("name", [*MULTIPLIERS, "paper-mtr-64x64"])
def test_generic45_approximates_nangate45(name):
    model, real = (
        dse.measure(load_nangate_design(name, target=library)) for library in ("generic45", "nangate45")
    )
    for metric in ("area_kge", "min_period_ns"):
        print(f"{metric}: {model[metric] / real[metric]:.3f} of the real library's")
        assert model[metric] == pytest.approx(real[metric], rel=0.15)


@needs_verilator
def test_mapped_multiplier_passes_simulation(tmp_path):
    multiplier = load_nangate_design("karatsuba-1-32x32")
    rtl, options = map_design(multiplier, "multiplier", tmp_path)
    assert check_unit(multiplier.hardware.plan, rtl, count=120, **options).failures == ()


@needs_verilator
def test_mapped_core_accepts_only_valid_signature(tmp_path):
    core = load_nangate_design("smallest")
    vectors = generate_random_vectors(core.hardware.curve, 2)
    rtl, options = map_design(core, "ecdsa_core", tmp_path)
    report = check_core(core.hardware.plan, rtl, vectors, **options)
    assert [vector.valid for vector in vectors] == [True, False]
    assert (report.simulated, report.failures) == (2, ())
