"""Each kind of cell is recognized, used where it may be, and modeled correctly."""

import re

import pytest

from dse.errors import InputError
from dse.flows.asic import liberty_target
from dse.rtl.source import Rtl
from tests.support.asic_bench import DATAPATH, implement_accumulator, needs_icarus, needs_opensta
from tests.support.liberty_builder import (
    build_target,
    format_arc,
    format_cell,
    format_check,
    format_clock_gate,
    format_flop,
    format_gate,
    format_input,
    format_library,
    format_output,
    write_library,
)

pytestmark = [needs_icarus, needs_opensta]

RECOVERY = format_check("recovery_rising", 0.01)


@pytest.mark.parametrize(
    ("next_state", "controls", "function"),
    [
        ("D", 'clear : "!RN"; preset : "!SN";', "(IQ)"),
        ("!D", 'clear : "!RN"; preset : "!SN";', "IQ"),
        ("D", 'clear : "RN"; preset : "SN\'";', "IQN"),
        ("(!D)", 'preset : "(RN)"; clear : "SN";', "!IQ"),
        ("(SN&SI)|(!SN&D)", 'preset : "!RN";', "IQ"),
        ("(SN&D)|(!SN&IQ)", 'clear : "!RN";', "IQ"),
    ],
    ids=["set and reset", "inverting input", "inverting output", "inverting twice", "scan", "enable"],
)
def test_only_flip_flop_serves_every_register(tmp_path, next_state, controls, function):
    pins = {"RN": RECOVERY, "SN": RECOVERY} | ({"SI": ""} if "SI" in next_state else {})
    flop = format_flop(state=f'next_state : "{next_state}"; {controls}', function=function, pins=pins)
    netlist = implement_accumulator(build_target(tmp_path, DFF=flop, DFFR=""), tmp_path)
    assert netlist.count("  DFF ") == 16


def test_smallest_flip_flop_is_used_although_inverting(tmp_path):
    netlist = implement_accumulator(
        build_target(tmp_path, DFFN=format_flop("DFFN", 12, function="IQN")), tmp_path
    )
    assert (netlist.count("  DFFN "), netlist.count("  DFF ")) == (8, 0)


def test_tied_pin_disables_conditional_check(tmp_path):
    data = format_check("setup_rising", 5, 'when : "!RN";')
    flop = format_flop(state='next_state : "D"; clear : "!RN";', data=data, pins={"RN": RECOVERY})
    rtl = Rtl("top", "module top(input clk, a, output reg y); always @(posedge clk) y <= a; endmodule")
    assert build_target(tmp_path, DFF=flop, DFFR="").implement_rtl(rtl, "small", tmp_path).min_period_ns < 0.1


@pytest.mark.parametrize(("sum_sign", "carry_sign"), [("!", "!"), ("", "!"), ("!", "")])
def test_inverting_full_adder_with_output_to_output_arc_is_used(tmp_path, sum_sign, carry_sign):
    adder = format_cell(
        "FA",
        10,
        format_input("A, B, C"),
        format_output("CO", f"{carry_sign}(A B + A C + B C)", format_arc("A B C")),
        format_output(
            "S",
            f"{sum_sign}(A^B^C)",
            format_arc("A B C"),
            format_arc("CO", "timing_sense : negative_unate;", delay=0.1),
        ),
    )
    assert "  FA " in implement_accumulator(build_target(tmp_path, FA=adder), tmp_path)


def test_clock_gate_drives_its_marked_output(tmp_path):
    gate = format_clock_gate(
        format_output("A_OBS", "IQ", "clock_gate_obs_pin : true;"),
        format_input("TE", "clock_gate_test_pin : true;"),
        style="latch_posedge_precontrol_obs",
    )
    netlist = implement_accumulator(build_target(tmp_path, ICG=gate), tmp_path)
    assert re.search(r"ICG .*\.TE\(1'b0\), \.GCK\(n\d+\), \.A_OBS\(\)", netlist)


@pytest.mark.parametrize(
    ("attributes", "is_used"),
    [
        ({}, True),
        ({"cell": "always_on : false;"}, True),
        *(
            ({"cell": f"{attribute};"}, False)
            for attribute in (
                "is_isolation_cell : true",
                "always_on : true",
                "is_level_shifter : true",
                "pad_cell : true",
                'retention_cell : "balloon"',
                'dont_use : "TRUE"',
            )
        ),
        ({"cell": "pg_pin (KEEP) { pg_type : backup_power; }"}, False),
        ({"output": "is_pad : true;"}, False),
        ({"output": "max_capacitance : 0;"}, False),
        ({"inputs": "max_transition : 0;"}, False),
    ],
    ids=str,
)
def test_special_purpose_cell_is_never_logic(tmp_path, attributes, is_used):
    target = build_target(tmp_path, CHEAP=format_gate("CHEAP", 1, "A&B", **attributes))
    rtl = Rtl("top", "module top(input clk, a, b, output y); assign y = a & b; endmodule")
    target.implement_rtl(rtl, "small", tmp_path)
    assert ("CHEAP" in (tmp_path / "netlist.v").read_text()) == is_used


def test_zero_limit_of_essential_cell_is_ignored_and_reported(tmp_path):
    zero = {"output": "max_capacitance : 0;"}
    target = build_target(
        tmp_path, INV=format_gate("INV", 2, "!A", **zero), NAND2=format_gate("NAND2", 3, "!(A&B)", **zero)
    )
    result = target.implement_rtl(Rtl("top", DATAPATH), "small", tmp_path)
    assert result.conditions["ignored_zero_limits"] == "INV"
    assert "NAND2" not in (tmp_path / "netlist.v").read_text()


def test_included_files_are_part_of_library(tmp_path):
    (tmp_path / "more cells").mkdir()
    write_library(tmp_path / "more cells", "include_file (inverter.inc);", "all.inc")
    inverter = write_library(tmp_path / "more cells", format_gate("INV", 2, "!A"), "inverter.inc")
    include = '/* include_file (absent.inc); */ include_file ("more cells/all.inc");'
    path = write_library(tmp_path, format_library(INV=include))
    target = liberty_target([path])
    assert "module INV " in target.cell_models()

    inverter.write_text(format_gate("INV", 2.5, "!A"))
    assert liberty_target([path]).fingerprint != target.fingerprint
    inverter.write_text("include_file (all.inc);")
    with pytest.raises(InputError, match=r"all\.inc includes itself"):
        liberty_target([path])
    inverter.unlink()
    with pytest.raises(InputError, match=r"inverter\.inc: No such file.*`include_file` in .*all\.inc"):
        liberty_target([path])


def test_malformed_cell_is_named_and_can_be_excluded(tmp_path):
    malformed = format_gate("BAD", 1, "A&B").replace("values (", 'values ("1", ')
    path = write_library(tmp_path, format_library(BAD=malformed))
    with pytest.raises(InputError, match="in cell BAD, a cell_rise table does not have the size"):
        liberty_target([path])
    assert "BAD" not in liberty_target([path], ["BAD"]).cell_models()
