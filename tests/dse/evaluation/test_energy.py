"""The energy columns of `dse measure`, and its SAIF file."""

import re

import pytest

import dse
from dse.evaluation.energy import EnergyReport
from dse.evaluation.evaluator import Evaluator
from dse.flows.asic.liberty import generic45
from dse.results.row import extract_metrics, parse_breakdown
from tests.support.macro_builder import PIN_MAP, format_macro

CORE = {"curve": "toy-8", "clock": "250 MHz"}
MULTIPLIER = {**CORE, "kind": "multiplier", "multiplier.word": "4x4"}


@pytest.mark.parametrize("design", [CORE, MULTIPLIER, {**CORE, "kind": "inverter"}], ids=str)
def test_power_is_energy_times_rate(design):
    row = dse.measure(design)
    rate_per_s = 1e6 * row["clock_mhz"] / row["interval" if design is MULTIPLIER else "cycles_mean"]
    assert row["power_mw"] == pytest.approx(row["energy_nj"] * rate_per_s / 1e6, rel=1e-5)
    assert 0 < row["leakage_mw"] < row["power_mw"] / 2
    assert 0 < row["energy_error"] < 0.03


def test_breakdowns_add_up_and_match_area_and_cycles():
    row = dse.measure(CORE)
    for column, reference in (("energy_by_unit", "area_by_unit"), ("energy_by_phase", "cycles_by_phase")):
        parts = dict(parse_breakdown(row[column]))
        assert parts.keys() == dict(parse_breakdown(row[reference])).keys()
        assert sum(parts.values()) == pytest.approx(row["energy_nj"], rel=1e-4)


def test_slower_clock_adds_only_leakage():
    fast, slow = (dse.measure({**CORE, "clock": clock}) for clock in ("250 MHz", "25 MHz"))
    leakage_nj = fast["leakage_mw"] * (slow["latency_us"] - fast["latency_us"])
    assert slow["energy_nj"] - fast["energy_nj"] == pytest.approx(leakage_nj, rel=1e-5)


def test_each_operation_behind_a_bus_has_its_energy():
    options = {"core.signing": True, "core.key_derivation": True, "core.method": "comb", "core.known_keys": 2}
    row = dse.measure({**CORE, **options, "bus": "apb", "core.nonce": "external"})
    assert (row["compressed_nj"], row["reconstruct_nj"]) == (None, None)
    for operation in ("sign", "derive", "known_key"):
        assert row[f"{operation}_nj"] / row[f"{operation}_us"] == pytest.approx(row["power_mw"], rel=0.4)
    assert row["known_key_nj"] < row["energy_nj"]


def test_stream_power_is_that_of_all_cores_at_the_sustained_rate():
    bare, engine = dse.measure(CORE), dse.measure({**CORE, "bus": "axi4-stream", "engine.cores": 2})
    assert engine["power_mw"] == pytest.approx(engine["energy_nj"] * engine["rate_per_s"] / 1e6, rel=1e-5)
    cores_nj = sum(nj for unit, nj in parse_breakdown(engine["energy_by_unit"]) if unit.startswith("cores"))
    assert cores_nj == pytest.approx(bare["energy_nj"], rel=0.08)
    assert parse_breakdown(engine["energy_by_phase"])[-1][0] == "idle"
    # Were the stream to run dry in the last replicates, they would differ from the others.
    assert engine["energy_error"] < 0.008


def test_macros_in_several_banks_take_their_energy_for_each_clock_edge(tmp_path):
    """A depth of 12 leaves words of each bank unused, and a width of 3 leaves bits unused."""

    def measure_with_clock_energy(edge_fj):
        power = f'internal_power () {{ power (scalar) {{ values ("{edge_fj}"); }} }}'
        macro = format_macro(12, 3, 50, clock=power).replace("area", "cell_leakage_power : 0; area", 1)
        header = generic45.emit_liberty().partition("cell (")[0].replace("generic45", "macros")
        (path := tmp_path / f"{edge_fj}.lib").write_text(header + macro + "}")
        target = {"name": "generic45", "macros": [str(path)], "macro_pins": PIN_MAP}
        options = {"multiplier.architecture": "word-serial", "multiplier.word": "8x8", "core.storage": "sram"}
        return dse.measure({**CORE, **options, "target": target, "clock": "100 MHz"})

    low, high = map(measure_with_clock_energy, (1, 1001))
    assert low["status"] == "ok"
    macro_count = low["macro_area_um2"] / 50
    assert macro_count >= 9
    assert high["energy_nj"] - low["energy_nj"] == pytest.approx(
        2e-3 * macro_count * low["cycles_mean"], rel=1e-4
    )


def test_saif_has_every_pin_at_the_clock_of_the_design(tmp_path):
    dse.measure(CORE, netlist=tmp_path / "core.v", saif=tmp_path / "core.saif")
    saif = (tmp_path / "core.saif").read_text()
    top, *instances = saif.split("(INSTANCE ")[1:]
    assert top.startswith("dut\n")
    assert saif.count("(") == saif.count(")")
    pins = {text.split()[0].replace("\\", ""): re.findall(r"\((\w+) \(T0", text) for text in instances}
    lines = re.findall(r"(?m)^  \w+ \\?(\S+) +\((\..*)\);", (tmp_path / "core.v").read_text())
    assert pins == {name: re.findall(r"\.(\w+)\(", connections) for name, connections in lines}
    duration_ps = int(re.search(r"\(TIMESCALE 1 ps\)\n\(DURATION (\d+)", saif)[1])
    clock = re.search(r"\(clk \(T0 (\d+)\) \(T1 (\d+)\) \(TX 0\) \(TC (\d+)", top).groups()
    assert list(map(int, clock)) == [duration_ps / 2, duration_ps / 2, duration_ps / 2000]


@pytest.mark.parametrize(
    ("changes", "name", "message"),
    [
        ({"target": "ecp5-25k"}, "a.saif", "the target is not a cell library"),
        ({}, "a.v", "both the netlist and the activity"),
        ({}, "absent/a.saif", "name a file in an existing directory"),
    ],
)
def test_unwritable_saif_is_refused_before_measuring(tmp_path, changes, name, message):
    with pytest.raises(dse.InputError, match=message):
        dse.measure(MULTIPLIER | changes, netlist=tmp_path / "a.v", saif=tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_library_without_power_tables_gives_empty_cells_and_reason(tmp_path):
    (tmp_path / "cells.lib").write_text(generic45.emit_liberty().replace("internal_power", "unknown"))
    design = {**MULTIPLIER, "target": str(tmp_path / "cells.lib")}
    row = dse.measure(design)
    assert (row["status"], row["energy_nj"], row["power_mw"], row["leakage_mw"]) == ("ok", None, None, None)
    assert row["energy_note"].startswith("the library has no internal_power tables for the cell ")
    with pytest.raises(dse.InputError, match="no internal_power tables"):
        dse.measure(design, saif=tmp_path / "a.saif")


def test_wrong_netlist_gets_no_figures_and_is_not_written(monkeypatch, tmp_path):
    monkeypatch.setattr(Evaluator, "estimate_energy", lambda *_: EnergyReport(mismatch="it differs"))
    row = dse.measure(MULTIPLIER, netlist=tmp_path / "a.v", saif=tmp_path / "a.saif")
    assert (row["status"], extract_metrics(row)) == ("fails simulation: it differs", {})
    assert not list(tmp_path.iterdir())
