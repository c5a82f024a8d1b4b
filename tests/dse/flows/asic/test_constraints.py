"""From the `target` key to the row and the exported SDC, which must give OpenSTA the row's period."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

import dse
from dse.errors import InputError
from dse.study.parser import parse_assignments
from tests.support.asic_bench import assert_reports_confirm, needs_icarus, needs_opensta, run_opensta
from tests.support.liberty_builder import format_library, format_wire_load, write_library

TOY_CORE = {"curve": "toy-8", "multiplier.word": "4x8"}
SDC = "constraints/ecdsa_core.sdc"
#: The public libraries, by name or by their file in $DSE_PDK_DIR, each with a slow clock.
LIBRARIES = {
    "nangate45": "50 MHz",
    "nangate45-slow": "20 MHz",
    "sky130hd": "20 MHz",
    "sky130hd_tt.lib.gz": "20 MHz",
    "ihp-sg13g2": "10 MHz",
    "gf180": "2 MHz",
    "asap7": "100 MHz",
    "gt2n/gt2_6t_w31_svt_tt_0p7v25c.lib": "200 MHz",
}
QUICK_CASES = [
    ("ihp-sg13g2", "max", "async-low"),
    ("gt2n/gt2_6t_w31_svt_tt_0p7v25c.lib", "200 MHz", "sync-high"),
]


def export_and_check_timing(directory, **settings):
    """Export a toy core to `directory`, and check its row against OpenSTA at every corner."""
    design = dse.load_design(TOY_CORE | settings)
    row = dse.export_design(design, directory, jobs=1)
    assert row["status"] == "ok"
    dse.measure(design, netlist=directory / "netlist.v", jobs=1)
    target = design.target.load_target()
    reports = [run_opensta(target, directory, "ecdsa_core", SDC, corner) for corner, _ in target.corners]
    period = max(report.period_ns for report in reports)
    print(f"{row['min_period_ns']} ns, {row['min_period_ns'] / period - 1:+.2%} from OpenSTA")
    assert_reports_confirm(reports, row["min_period_ns"])
    return row, target


@needs_opensta
@needs_icarus
@pytest.mark.skipif("DSE_PDK_DIR" not in os.environ, reason="needs DSE_PDK_DIR")
@pytest.mark.parametrize(
    ("library", "clock", "reset"),
    [
        pytest.param(*case, marks=[] if case in QUICK_CASES else [pytest.mark.slow])
        for library, slow_clock in LIBRARIES.items()
        for case in [
            (library, clock, reset) for clock in ("max", slow_clock) for reset in ("sync-high", "async-low")
        ]
    ],
)
def test_public_library_agrees_with_opensta_and_simulates(tmp_path, library, clock, reset):
    if ".lib" in library:
        library = str(Path(os.environ["DSE_PDK_DIR"]) / library)
        if not Path(library).exists():
            pytest.skip(f"needs {library}")
    _, target = export_and_check_timing(tmp_path, target=library, clock=clock, reset=reset)
    (tmp_path / "cells.v").write_text(target.cell_models())
    sources = ["tb/testbench.sv", "netlist.v", "cells.v"]
    subprocess.run(
        ["iverilog", "-g2012", "-s", "testbench", "-o", "bench", *sources], cwd=tmp_path, check=True
    )
    assert "PASSED 6 vectors" in subprocess.check_output(
        ["vvp", "bench", "+vectors=6"], cwd=tmp_path, text=True
    )


@needs_opensta
@pytest.mark.parametrize(("wire_load", "name"), [(None, "$x [exit] {"), ("light", "light"), ("none", "none")])
def test_sdc_has_library_time_unit_and_wire_load(tmp_path, wire_load, name):
    header = (
        format_wire_load("light", 0.2)
        + format_wire_load('"$x [exit] {"', 3)
        + 'default_wire_load : "$x [exit] {";'
    )
    path = write_library(tmp_path, format_library(header).replace('"1ns"', '"100ps"'))
    table = {"files": [str(path)]} | ({"wire_load": wire_load} if wire_load else {})
    row, _ = export_and_check_timing(tmp_path / "out", target=table, clock="100 MHz")
    # The fixture library has no tie cell.
    assert row["conditions"] == f"corner=1.2 V, 25 °C; wire_load={name}; missing_tie_cells=0"
    assert "-period 100.0000 " in (tmp_path / "out" / SDC).read_text()
    xdc = (tmp_path / "out/constraints/ecdsa_core.xdc").read_text()
    assert "-period 10.0000 " in xdc
    assert "load" not in xdc


def test_target_setting_round_trips(tmp_path):
    typical, slow = (str(write_library(tmp_path, "", name)) for name in ("typ.lib", "slow.lib"))
    table = {"files": [typical], "dont_use": ["X*"], "corners": {"ss 0.9V": [slow]}, "wire_load": "10k"}
    design = dse.load_design(TOY_CORE | {"target": table})
    assert design.target.setting == table
    assert dse.load_design(design.settings) == design


def test_dotted_keys_amend_the_target(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    slow = write_library(tmp_path, "", "slow.lib")
    fast = shutil.copy(slow, tmp_path / "fast.lib")
    assignments = [
        'target.corners={slow=["slow.lib"]}',
        "target.corners.fast=fast.lib",
        "target.wire_load=none",
    ]
    design = dse.load_design(TOY_CORE | {"target": "nangate45"}, parse_assignments(assignments))
    corners = {"fast": [str(fast)], "slow": [str(slow)]}
    assert design.target.setting == {
        "name": "nangate45",
        "dont_use": [],
        "corners": corners,
        "wire_load": "none",
    }


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"target.corners": ["slow.lib"]}, "corners must be a table of files by name"),
        ({"target.corners": {"slow": []}}, "corners.slow: the list of Liberty files is empty"),
        ({"target.corners": {"slow": "absent.lib"}}, "corners.slow: there is no Liberty file"),
        ({"target.corners": {"a=b": "slow.lib"}}, "the corner name 'a=b' must be"),
        ({"target.wire_load": ["a", "b"]}, "wire_load must be the name of one model"),
        ({"target.wireloads": "a"}, "did you mean 'wire_load'"),
        ({"target": "ecp5-25k", "target.wire_load": "none"}, "ecp5-25k is an FPGA"),
    ],
)
def test_invalid_target_key_is_rejected(settings, message):
    with pytest.raises(InputError, match=message):
        dse.load_design(TOY_CORE | settings)


def test_supported_metrics_need_no_library_file(tmp_path):
    source = dse.load_design(TOY_CORE | {"target": str(write_library(tmp_path, "not Liberty"))}).target
    fpga = dse.load_design(TOY_CORE | {"target": "ecp5-25k"}).target
    assert (source.target_class.area_metric, fpga.target_class.area_metric) == ("area_kge", "luts")
    assert "luts" in source.unsupported_metrics - fpga.unsupported_metrics
    assert "area_kge" in fpga.unsupported_metrics - source.unsupported_metrics
