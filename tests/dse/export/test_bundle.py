import hashlib
import json
import re
from pathlib import Path

import pytest
from systemrdl import RDLCompiler

from dse.errors import InputError
from dse.export.bundle import BUNDLE_FILES, render_bundle, validate_prefix, write_bundle
from generators.bus.register_map import ACCEPT, REJECT, build_register_map
from tests.support.bundles import (
    ALL_PORTS_DESIGN,
    HASH_KEYS,
    STUB_NETLIST,
    TOY_DESIGN,
    build_test_bundle,
    export_test_bundle,
    require_programs,
    run_command,
)


def render_datasheet(**columns):
    return render_bundle(
        build_test_bundle(TOY_DESIGN)._replace(row={**build_test_bundle(TOY_DESIGN).row, **columns})
    )["datasheet.md"]


def test_manifest_lists_checksum_of_every_file(tmp_path):
    write_bundle(build_test_bundle(TOY_DESIGN, bus="apb")._replace(netlist=STUB_NETLIST), tmp_path)
    manifest = json.loads((tmp_path / "manifest.json").read_text())
    files = [path for path in tmp_path.rglob("[!.]*") if path.is_file() and path.name != "manifest.json"]
    assert manifest["sha256"] == {
        str(path.relative_to(tmp_path)): hashlib.sha256(path.read_bytes()).hexdigest() for path in files
    }
    assert (manifest["format"], manifest["top"], manifest["tools"]["abc"]) == (2, "ecdsa_core_apb", "1.01")
    assert (manifest["design"]["bus"], manifest["figures"]["area_kge"]) == ("apb", 61.25)


def test_rtl_is_measured_verilog_without_escaped_names():
    rtl = render_bundle(build_test_bundle(TOY_DESIGN))["rtl/ecdsa_core.v"]
    without_waivers = re.sub(
        r"// verilator lint_off TIMESCALEMOD\n|  // verilator lint_on TIMESCALEMOD", "", rtl
    )
    assert build_test_bundle(TOY_DESIGN).rtl.verilog in without_waivers
    assert not re.search(r"\\|\b_\d+_\b", rtl)


def test_datasheet_states_method_and_security_limits():
    datasheet = render_bundle(build_test_bundle(ALL_PORTS_DESIGN))["datasheet.md"]
    for text in ("| area | 61.25 kGE |", "model library", "inserted clock gates", "| `ca_key` | in | 24 |"):
        assert text in datasheet
    assert datasheet.index("fresh nonce") < datasheet.index("## Figures")
    routed = render_datasheet(luts=3000, area_kge=None, model_library=False)
    assert "after routing" in routed
    assert "model library" not in routed


def test_edited_file_blocks_export_unless_forced(tmp_path):
    export_test_bundle(tmp_path, TOY_DESIGN)
    before = (tmp_path / "rtl/ecdsa_core.v").read_text()
    (tmp_path / "datasheet.md").write_text("my notes")
    with pytest.raises(InputError, match=r"datasheet\.md was changed"):
        export_test_bundle(tmp_path, TOY_DESIGN, name="other")
    assert (tmp_path / "datasheet.md").read_text() == "my notes"
    assert (tmp_path / "rtl/ecdsa_core.v").read_text() == before
    write_bundle(build_test_bundle(TOY_DESIGN)._replace(name="other"), tmp_path, force=True)
    assert "module other_ecdsa_core (" in (tmp_path / "rtl/ecdsa_core.v").read_text()


def test_export_without_bus_removes_unedited_driver_files(tmp_path):
    export_test_bundle(tmp_path, TOY_DESIGN, bus="apb")
    (tmp_path / "driver/ecdsa_core.c").write_text("mine")
    export_test_bundle(tmp_path, TOY_DESIGN)
    assert [path.name for path in (tmp_path / "driver").iterdir()] == ["ecdsa_core.c"]


def test_export_without_netlist_removes_earlier_netlist(tmp_path):
    write_bundle(build_test_bundle(TOY_DESIGN)._replace(netlist=STUB_NETLIST), tmp_path)
    export_test_bundle(tmp_path, TOY_DESIGN)
    assert not (tmp_path / "netlist").exists()
    for name in ("Makefile", "ecdsa_core.core", "datasheet.md", "manifest.json"):
        assert "netlist" not in (tmp_path / name).read_text()


def test_edited_stale_netlist_blocks_export_unless_forced(tmp_path):
    write_bundle(build_test_bundle(TOY_DESIGN)._replace(netlist=STUB_NETLIST), tmp_path)
    (tmp_path / "netlist/ecdsa_core.v").write_text("// with scan chain")
    with pytest.raises(InputError, match=r"netlist/ecdsa_core\.v was changed"):
        export_test_bundle(tmp_path, TOY_DESIGN)
    assert "netlist/cells.v" in (tmp_path / "manifest.json").read_text()
    write_bundle(build_test_bundle(TOY_DESIGN), tmp_path, force=True)
    assert not (tmp_path / "netlist").exists()


def test_export_without_netlist_keeps_user_netlist(tmp_path):
    (tmp_path / "netlist").mkdir()
    (tmp_path / "netlist/ecdsa_core.v").write_text("// from Vivado")
    write_bundle(build_test_bundle(TOY_DESIGN), tmp_path, force=True)
    assert (tmp_path / "netlist/ecdsa_core.v").read_text() == "// from Vivado"


def test_every_file_declares_its_license():
    contents = render_bundle(build_test_bundle(TOY_DESIGN, bus="apb")._replace(netlist=STUB_NETLIST))
    assert contents.keys() == set(BUNDLE_FILES)
    assert contents.pop("LICENSE") == (Path(__file__).parents[3] / "LICENSE").read_text()
    assert json.loads(contents.pop("manifest.json"))["license"] == "BSD-2-Clause"
    spdx_line = "SPDX-License-Identifier: BSD-2-Clause"
    assert [name for name, text in contents.items() if spdx_line not in text[:300]] == []


def test_datasheet_escapes_user_text():
    datasheet = render_datasheet(conditions="wire_load=<script>|{{ 7 * 7 }}\n# [x](y)")
    assert r"\<script\>\|{{ 7 \* 7 }} \# \[x\](y)" in datasheet


@pytest.mark.parametrize("name", ["", "2fast", "a-b", "x; y", "é", "a\n", "a" * 65])
def test_prefix_must_be_identifier(name):
    with pytest.raises(InputError, match="not a valid identifier prefix"):
        validate_prefix(name)


@require_programs("iverilog")
def test_prefixed_cores_compile_together(tmp_path):
    for name, source in {"one": TOY_DESIGN, "two": ALL_PORTS_DESIGN}.items():
        export_test_bundle(tmp_path / name, source, name=name, bus="apb")
    assert (
        run_command(tmp_path, "iverilog", "-g2005", "one/rtl/ecdsa_core.v", "two/rtl/ecdsa_core.v")
        == "\nstatus 0"
    )


def test_systemrdl_matches_register_map(tmp_path):
    compiler, directory = RDLCompiler(), export_test_bundle(tmp_path, ALL_PORTS_DESIGN | HASH_KEYS)
    compiler.compile_file(str(directory / "registers/ecdsa_core.rdl"))
    compiled = {
        register.inst_name: (register.raw_address_offset, register.has_sw_readable)
        for register in compiler.elaborate().top.children()
    }
    registers = build_register_map(
        build_test_bundle(ALL_PORTS_DESIGN | HASH_KEYS).design.hardware.register_config
    )
    assert compiled == {
        name: (register.offset, register.access != "write") for name, register in registers.items()
    }
    assert compiled["NONCE"] == (0x700, False)


def test_accept_word_has_hamming_distance_16():
    assert min((ACCEPT ^ other).bit_count() for other in (0, REJECT, 2**32 - 1)) >= 16


@require_programs("sta")
@pytest.mark.parametrize("constraints", ["sdc", "xdc"])
def test_constraints_cover_every_port(tmp_path, constraints):
    directory = export_test_bundle(tmp_path, TOY_DESIGN, bus="wishbone", reset="async-low")
    rtl = (directory / "rtl/ecdsa_core.v").read_text()
    header = re.search(r"(?s)module ecdsa_core_wishbone \(.*?\n\);", rtl)[0]
    (directory / "ports.v").write_text(re.sub(r" (wire|reg) ", " ", header) + "\nendmodule\n")
    (directory / "empty.lib").write_text('library(empty) { time_unit : "1ns"; }')
    script = "read_liberty empty.lib; read_verilog ports.v; link_design ecdsa_core_wishbone\n"
    (directory / "read.tcl").write_text(
        f"{script}read_sdc constraints/ecdsa_core.{constraints}; write_sdc read.sdc; exit"
    )
    run_command(directory, "sta", "read.tcl")
    read = (directory / "read.sdc").read_text()
    assert "-period 4.0" in read
    assert (read.count("set_input_delay"), read.count("set_output_delay")) == (1 + 3 + 10 + 32 + 4, 3 + 32)


def test_datasheet_lists_conditions():
    datasheet = render_datasheet(conditions="corner=1.2 V, 25 °C; corner slow=1.08 V, 125 °C; wire_load=5K")
    assert "| Primary corner | 1.2 V, 25 °C |\n| Corner slow | 1.08 V, 125 °C |\n" in datasheet
    assert "| Wire-load model | 5K |\n\nThe period is the worst over these corners." in datasheet
    assert "has no tie cell for | 0 |" in render_datasheet(conditions="missing_tie_cells=0")


@pytest.mark.parametrize("other_keys", [False, True])
def test_datasheet_states_whether_other_keys_are_rejected(other_keys):
    curve = build_test_bundle(TOY_DESIGN).design.hardware.curve
    overrides = {"core.fixed_key": f"04{curve.gx:04x}{curve.gy:04x}", "core.other_keys": other_keys}
    datasheet = render_bundle(build_test_bundle(TOY_DESIGN, **overrides))["datasheet.md"]
    assert ("rejects every other key" in datasheet) != other_keys
    assert ("also accepts signatures under other keys" in datasheet) == other_keys
