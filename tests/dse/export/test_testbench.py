"""The bundle in third-party tools, without this toolkit."""

import re

import pytest

from dse.runtime import subprocesses
from tests.support.bundles import (
    ALL_PORTS_DESIGN,
    DEFENDED_DESIGN,
    FUSESOC,
    KEY_CACHE_DESIGN,
    TOY_DESIGN,
    WORD_SERIAL_DESIGN,
    export_test_bundle,
    require_programs,
    run_command,
)

FULL_SIZE_DESIGNS = ["smallest", "fastest", "signer"]


@require_programs("iverilog")
@pytest.mark.parametrize(
    ("source", "overrides"),
    [
        (DEFENDED_DESIGN, {}),
        (ALL_PORTS_DESIGN, {"bus": "axi4-lite", "reset": "async-low"}),
        (WORD_SERIAL_DESIGN, {"core.signing": True, "core.nonce": "external", "reset": "async-high"}),
        (KEY_CACHE_DESIGN, {"reset": "sync-low"}),
        (TOY_DESIGN, {"bus": "apb"}),
        (TOY_DESIGN, {"bus": "wishbone", "engine.hash": True}),
        ("paper-mtr-64x64", {"curve": "toy-10", "multiplier.word": "4x4", "multiplier.reduction": "auto"}),
    ],
)
def test_testbench_passes_in_icarus_from_x_state(tmp_path, source, overrides):
    output = run_command(export_test_bundle(tmp_path, source, **overrides), "make", "icarus")
    assert re.search(r"(?s)PASSED ([89]|\d\d) vectors.*status 0", output), output


@require_programs("iverilog")
@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (r"(?m)^      ready <= 1'b0;", "", "an output is unknown"),
        (r"result <= word_verdict", "result <= 1'b1", "vector 1: the verdict is wrong"),
    ],
)
def test_testbench_detects_injected_fault(tmp_path, old, new, message):
    rtl = export_test_bundle(tmp_path, TOY_DESIGN) / "rtl/ecdsa_core.v"
    broken, count = re.subn(old, new, rtl.read_text())
    rtl.write_text(broken)
    output = run_command(tmp_path, "make", "icarus")
    assert count
    assert message in output
    assert not output.endswith("status 0")


def assert_lint_and_fusesoc_pass(directory):
    assert run_command(directory, "verilator", "--lint-only", "-Wall", "rtl/ecdsa_core.v") == "\nstatus 0"
    script = "read_verilog rtl/ecdsa_core.v; hierarchy -auto-top; proc; flatten; opt_clean; check -assert\n"
    subprocesses.run_yosys("check", script + "select -assert-none t:$*latch* t:$sr", directory)
    assert re.search(
        r"(?s)PASSED \d+ vectors.*status 0",
        run_command(directory, FUSESOC, "--cores-root=.", "run", "--target=sim", "ecdsa_core"),
    )


@require_programs("verilator")
def test_bundle_passes_lint_yosys_and_fusesoc(tmp_path):
    design = TOY_DESIGN | {"bus": "axi4-lite", "engine.hash": True, "reset": "async-low"}
    assert_lint_and_fusesoc_pass(export_test_bundle(tmp_path, design))


@pytest.mark.slow
@require_programs("verilator", "iverilog")
@pytest.mark.parametrize("name", FULL_SIZE_DESIGNS)
def test_full_size_core_passes_in_every_tool(tmp_path, name):
    assert_lint_and_fusesoc_pass(export_test_bundle(tmp_path, name))
    assert re.search(r"(?s)PASSED \d+ vectors.*status 0", run_command(tmp_path, "make", "verilator"))
    assert re.search(r"(?s)PASSED 2 vectors.*status 0", run_command(tmp_path, "make", "icarus", "VECTORS=2"))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["boot", "ecp5"])
def test_xilinx_synthesis_uses_dsp_blocks_and_ram(tmp_path, name):
    script = "read_verilog rtl/ecdsa_core.v; synth_xilinx -flatten -top ecdsa_core -run :map_ffram; stat"
    log = subprocesses.run_yosys("xilinx", script, export_test_bundle(tmp_path, name)).rpartition(
        "Printing statistics"
    )[2]
    cells = {cell: int(count) for count, cell in re.findall(r"(\d+) +(DSP48E1|RAM\w+|\$mul)\n", log)}
    print(name, cells)
    assert cells["DSP48E1"] >= 4
    assert "$mul" not in cells
    assert any(cell.startswith("RAM") for cell in cells)


@require_programs("verilator", "iverilog")
def test_make_targets_work_in_path_with_space(tmp_path):
    directory = export_test_bundle(tmp_path / "my cores" / "toy core", TOY_DESIGN)
    for target in ("verilator", "icarus"):
        output = run_command(directory, "make", target)
        assert re.search(r"(?s)PASSED \d+ vectors.*status 0", output), output
    assert run_command(directory, "make", "lint", "clean").endswith("status 0")


@require_programs("verilator", "iverilog")
@pytest.mark.parametrize("files", [("soc.v", "rtl/ecdsa_core.v"), ("rtl/ecdsa_core.v", "soc.v")])
def test_core_compiles_beside_file_with_timescale(tmp_path, files):
    rtl = export_test_bundle(tmp_path, TOY_DESIGN) / "rtl/ecdsa_core.v"
    (tmp_path / "soc.v").write_text("`timescale 1ns / 1ps\n`default_nettype none\nmodule soc;\nendmodule\n")
    assert run_command(tmp_path, "verilator", "--lint-only", "-Wall", "-Wno-MULTITOP", *files) == "\nstatus 0"
    assert run_command(tmp_path, "iverilog", "-g2005", *files) == "\nstatus 0"
    # A compiler directive would apply to every later file.
    assert not re.search(r"(?m)^\s*`", rtl.read_text())


@pytest.mark.parametrize(("tool", "expected"), [("vivado", ".xdc"), ("quartus", ".sdc")])
def test_fusesoc_gives_tool_one_constraint_file(tmp_path, tool, expected):
    command = [FUSESOC, "--cores-root=.", "run", "--setup", "--target=synth", f"--tool={tool}", "ecdsa_core"]
    output = run_command(export_test_bundle(tmp_path, TOY_DESIGN), *command)
    assert [path.suffix for path in tmp_path.glob("build/**/constraints/*")] == [expected], output
