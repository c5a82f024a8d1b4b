"""The exported netlist of an engine with two cores, in OpenSTA, in Icarus and against its RTL."""

import re

import pytest

import dse
from tests.support.asic_bench import assert_reports_confirm, load_target, run_opensta
from tests.support.bundles import require_programs, run_command

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("array-bundle")]

DESIGN = {"curve": "toy-8", "multiplier.word": "4x8", "target": "nangate45", "clock": "max"}
DESIGN |= {"bus": "axi4-stream", "engine.cores": 2, "reset": "async-low"}


@pytest.fixture(scope="module")
def exported_engine(tmp_path_factory):
    target, directory = load_target("nangate45"), tmp_path_factory.mktemp("bundle") / "engine"
    return target, directory, dse.export_design(dse.load_design(DESIGN), directory, name="left", jobs=1)


@require_programs("sta")
def test_sdc_reproduces_the_period(exported_engine):
    target, directory, row = exported_engine
    files = {"sdc": "constraints/ecdsa_core.sdc", "netlist": "netlist/ecdsa_core.v"}
    report = run_opensta(target, directory, "left_ecdsa_core_axi4_stream", **files)
    print(row["min_period_ns"], report, row["area_by_unit"], row["critical_path"])
    assert_reports_confirm([report], row["min_period_ns"])


@require_programs("iverilog")
def test_netlist_passes_the_testbench(exported_engine):
    _, directory, _ = exported_engine
    modules = re.findall(r"(?m)^module (\w+)", (directory / "netlist/ecdsa_core.v").read_text())
    assert modules == ["left_ecdsa_core", "left_ecdsa_core_axi4_stream"]
    output = run_command(directory, "make", "netlist", "VECTORS=4")
    assert re.search(r"(?s)PASSED 4 .*status 0", output), output


def test_netlist_is_proved_equivalent(exported_engine):
    report = dse.check(dse.load_design(DESIGN), equivalence=True, jobs=1)["equivalence"]
    assert (report.failures, report.simulated) == ((), ())
    assert {"ecdsa_core.verif_ready[0]", "core1.pub_key[15:0]"} <= set(report.proved)
