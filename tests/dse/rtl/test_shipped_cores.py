"""The Verilog of every shipped core passes lint, and has the names and comments that a reviewer needs."""

import re

import pytest
from amaranth.back import rtlil

from dse import load_design
from generators.bus.wrapper import BUSES
from tests.support.bundles import ALL_PORTS_DESIGN, TOY_DESIGN, export_test_bundle
from tests.support.lint import (
    list_declared_names,
    list_lint_warnings,
    list_slang_diagnostics,
    needs_verilator,
)
from tests.support.shipped_cores import CORES_DIRECTORY, elaborate_shipped_core

DESIGNS = [
    *(pytest.param(path.stem, {}, id=path.stem) for path in sorted(CORES_DIRECTORY.glob("*.toml"))),
    *(pytest.param("smallest", {"bus": bus}, id=f"smallest-{bus}") for bus in BUSES),
]


@needs_verilator
@pytest.mark.parametrize(("name", "overrides"), DESIGNS)
def test_verilog_passes_lint_without_waivers_and_has_few_numbered_names(name, overrides, tmp_path):
    verilog = elaborate_shipped_core(name, **overrides)[1].verilog
    assert "lint_off" not in verilog
    assert verilog.isascii()
    assert list_lint_warnings(verilog, tmp_path) == []
    assert list_slang_diagnostics(verilog) == []
    # Without its name and attribute, each sink of unused bits would be one warning.
    assert verilog.count("wire unused_bits") <= 10
    names = list_declared_names(verilog)
    assert len(names) > 200
    assert sum(bool(re.search(r"_\d+$", name)) for name in names) <= 0.1 * len(names)
    # The emitter invents such a name where two carry-save adders happen to have an equal term.
    assert sum(bool(re.search(r"_(and|or|xor|mux|selected)\d*$|^net\d*$", name)) for name in names) <= 1
    assert len(re.findall(r"(?m)^/// .*\nmodule ", verilog)) == verilog.count("\nendmodule")


def test_export_waives_only_file_names_for_the_whole_file(tmp_path):
    text = (export_test_bundle(tmp_path, TOY_DESIGN, bus="apb") / "rtl/ecdsa_core.v").read_text()
    assert text.startswith("// SPDX-License-Identifier: BSD-2-Clause\n")
    assert list_slang_diagnostics(text) == []
    local_waiver = r"// verilator lint_off TIMESCALEMOD\nmodule \w+ \(  // verilator lint_on TIMESCALEMOD\n"
    assert re.findall(r"lint_off (\w+)", re.sub(local_waiver, "", text)) == ["DECLFILENAME"]


def test_each_microcode_word_has_its_disassembly_and_is_read_by_field():
    plan, rtl = elaborate_shipped_core("smallest")
    rows = re.findall(r"/// (\[\w+\] .*)\n +\d+'d(\d+): addressed_word", rtl.verilog)
    assert [int(address) for _, address in rows] == list(range(len(plan.microcode.instructions)))
    assert [text for text, _ in rows[:2]] == [
        "[inputs] if msg_sign_valid goto 1 else 0",
        "[inputs] mac: r1 = msg_sign.s; idle 8",
    ]
    readers = [line for line in rtl.verilog.splitlines() if "microcode_data[" in line]
    assert all(
        re.match(r"  wire (\[\d+:0\] )?word_\w+ = microcode_data\[[\d:]+\];$", line) for line in readers
    )
    assert "(word_if_msg_sign_valid & input_valid_msg_sign)" in rtl.verilog
    assert "(y_source_stage1 == SOURCE_PUB_KEY_X) ? pub_key_x_word" in rtl.verilog


@pytest.mark.parametrize(
    "overrides",
    [
        {},
        {"multiplier.architecture": "word-serial", "multiplier.word": "7x7"},
        {"core.storage": "ram", "core.fused_addend": True},
    ],
)
def test_core_converts_with_amaranth_back_end(overrides):
    component = load_design(ALL_PORTS_DESIGN | overrides).hardware.plan.create_component()
    assert "module \\top.sequencer" in rtlil.convert(component)
