"""The mapped netlist of a bundle, in Icarus and with its SDC in OpenSTA."""

import json
import re

import pytest

import dse
from dse.export.bundle import MappedNetlist, write_bundle
from tests.support.asic_bench import get_liberty_texts
from tests.support.bundles import FUSESOC, build_test_bundle, require_programs, run_command

DESIGN = {"curve": "toy-8", "multiplier.word": "4x8", "target": "generic45", "clock": "max"}
PASSED = r"(?s)PASSED 3 vectors.*status 0"


@pytest.fixture(name="bundle_directory", scope="module")
def export_prefixed_core(tmp_path_factory):
    directory = tmp_path_factory.mktemp("bundle") / "core"
    assert dse.export_design(dse.load_design(DESIGN), directory, name="left", jobs=1)["status"] == "ok"
    return directory


def test_netlist_is_measured_netlist_with_prefix(bundle_directory, tmp_path):
    dse.measure(dse.load_design(DESIGN), netlist=tmp_path / "measured.v", jobs=1)
    expected = (tmp_path / "measured.v").read_text().replace("module ecdsa_core", "module left_ecdsa_core")
    assert (bundle_directory / "netlist/ecdsa_core.v").read_text().endswith(expected)
    assert "are those of `netlist/ecdsa_core.v`" in (bundle_directory / "datasheet.md").read_text()


def test_datasheet_gives_energy_with_its_breakdowns_and_omissions(bundle_directory):
    row, datasheet = (
        dse.measure(dse.load_design(DESIGN), jobs=1),
        (bundle_directory / "datasheet.md").read_text(),
    )
    section = datasheet.partition("\n## Energy\n")[2].partition("\n## ")[0]
    assert "leave out glitches, the clock tree and real wires" in section
    energies = map(float, re.findall(r"\| ([\d.e-]+) \| [\d.]+% \|", section))
    assert sum(energies) == pytest.approx(2 * row["energy_nj"], rel=1e-3)


@require_programs("iverilog")
@pytest.mark.parametrize(
    ("bus", "reset"), [("axi4-lite", "async-low"), ("apb", "sync-high"), ("wishbone", "sync-low")]
)
def test_make_netlist_passes_on_every_bus(tmp_path, bus, reset):
    bundle = build_test_bundle(DESIGN, bus=bus, reset=reset)
    target = bundle.design.target.load_target()
    target.implement_rtl(bundle.rtl, "small", tmp_path)
    netlist = MappedNetlist((tmp_path / "netlist.v").read_text(), target.cell_models())
    write_bundle(bundle._replace(netlist=netlist), tmp_path / "core")
    output = run_command(tmp_path / "core", "make", "netlist", "VECTORS=3")
    assert re.search(PASSED, output), output


@require_programs("iverilog")
def test_make_netlist_simulates_cells_and_not_rtl(bundle_directory, tmp_path):
    directory = bundle_directory.copy(tmp_path / "my core")
    (directory / "rtl/ecdsa_core.v").unlink()
    output = run_command(directory, "make", "netlist", "VECTORS=3")
    assert re.search(PASSED, output), output
    assert "warning" not in output.lower()
    cells = directory / "netlist/cells.v"
    cells.write_text(cells.read_text().replace("assign Y = !A;", "assign Y = A;"))
    output = run_command(directory, "make", "netlist", "VECTORS=3")
    assert "FAILED in vector 0" in output
    assert not output.endswith("status 0")


@require_programs("iverilog")
def test_fusesoc_simulates_netlist(bundle_directory, tmp_path):
    command = [FUSESOC, "--cores-root=.", "run", "--target=sim_netlist", "left_ecdsa_core", "--vectors=3"]
    output = run_command(bundle_directory.copy(tmp_path / "core"), *command)
    assert re.search(PASSED, output), output


def measure_slacks(directory, commands=""):
    """Return OpenSTA's worst slack in ns of all paths, of those from inputs, and of those to outputs."""
    (directory / "cells.lib").write_text(*get_liberty_texts(dse.load_design(DESIGN).target.load_target()))
    (directory / "slack.tcl").write_text(f"""
        read_liberty cells.lib; read_verilog netlist/ecdsa_core.v; link_design left_ecdsa_core
        {commands}
        read_sdc constraints/ecdsa_core.sdc
        report_checks -digits 5; puts "END OF REPORT"
        report_checks -digits 5 -from [get_ports start]; puts "END OF REPORT"
        report_checks -digits 5 -to [all_outputs]; puts "END OF REPORT"
        exit
    """)
    output = run_command(directory, "sta", "-no_splash", "slack.tcl")
    assert not re.search("Error|Warning", output), output
    # A report has the worst path of each path group.
    reports = output.split("END OF REPORT")[:3]
    return [min(map(float, re.findall(r"(\S+) +slack", report))) for report in reports]


@require_programs("sta")
def test_sdc_defaults_reproduce_datasheet_period(bundle_directory, tmp_path):
    period_ns = json.loads((bundle_directory / "manifest.json").read_text())["figures"]["min_period_ns"]
    slack_ns, _, _ = measure_slacks(bundle_directory.copy(tmp_path / "core"))
    assert slack_ns == pytest.approx(0, abs=0.005 * period_ns)


@require_programs("sta")
@pytest.mark.parametrize(
    ("variable", "value", "path_index", "expected_loss_ns"),
    [
        ("clock_uncertainty", 0.125, 0, 0.125),
        ("input_delay", 0.25, 1, 0.25),
        ("output_delay", 0.5, 2, 0.5),
        ("input_driving_cell", "INV_X1", 1, None),
        ("output_load", 50, 2, None),
    ],
)
def test_sdc_variable_reduces_slack(
    bundle_directory, tmp_path, variable, value, path_index, expected_loss_ns
):
    directory, assignment = bundle_directory.copy(tmp_path / "core"), f"set ecdsa_{variable} {value}"
    default_slacks, preset_slacks = measure_slacks(directory), measure_slacks(directory, assignment)
    loss_ns = default_slacks[path_index] - preset_slacks[path_index]
    assert loss_ns == pytest.approx(expected_loss_ns, abs=1e-4) if expected_loss_ns else loss_ns > 0.001
    sdc = directory / "constraints/ecdsa_core.sdc"
    sdc.write_text(re.sub(rf"set ecdsa_{variable} \S+", assignment, sdc.read_text()))
    assert measure_slacks(directory) == preset_slacks


def test_xdc_has_only_commands_that_vivado_accepts(bundle_directory):
    commands = re.findall(r"(?m)^[^#\s]+", (bundle_directory / "constraints/ecdsa_core.xdc").read_text())
    assert commands == ["create_clock", "set_input_delay", "set_output_delay"]
