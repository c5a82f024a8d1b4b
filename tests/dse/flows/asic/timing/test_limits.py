"""Netlists keep to the library's limits on data, reset and gated-clock nets, or the run fails."""

import re

import pytest

from dse.errors import ToolError
from dse.rtl.source import Rtl
from tests.support.asic_bench import DATAPATH, count_sinks, implement_datapath, needs_opensta, run_opensta
from tests.support.liberty_builder import (
    PIN_CAPACITANCE,
    build_target,
    format_check,
    format_clock_gate,
    format_flop,
    format_gate,
)

pytestmark = needs_opensta

ICG = format_clock_gate()
REGISTER = Rtl(
    "top",
    """module top(input clk, rst, en, input [99:0] a, output reg [99:0] y);
    always @(posedge clk, posedge rst) if (rst) y <= 0; else if (en) y <= a; endmodule""",
)


@pytest.mark.parametrize("recipe", ["small", "fast"])
@pytest.mark.parametrize(
    ("header", "max_sinks"),
    [
        ("default_max_fanout : 3;", 3),
        ("default_max_capacitance : 11;", 11 // PIN_CAPACITANCE),
        ("default_max_transition : 0.06;", 16),  # BUF4 has a slew of 0.01 + 0.003 ns for each sink
    ],
)
def test_default_limits_hold(tmp_path, header, max_sinks, recipe):
    assert implement_datapath(build_target(tmp_path, header, ICG=ICG), tmp_path, recipe).clock_gates == 7
    assert max(count_sinks(tmp_path).values()) <= max_sinks


def test_slew_limit_of_sink_pins_holds(tmp_path):
    limit = "max_transition : 0.03;"
    implement_datapath(build_target(tmp_path, ICG=ICG, DFF=format_flop(clock=limit, data=limit)), tmp_path)


def test_limits_hold_on_reset_and_gated_clock(tmp_path):
    target = build_target(tmp_path, "default_max_fanout : 5; default_max_transition : 0.1;", ICG=ICG)
    assert target.implement_rtl(REGISTER, "small", tmp_path).clock_gates == 1
    assert max(count_sinks(tmp_path).values()) <= 5
    assert run_opensta(target, tmp_path).violations == []


def test_fanout_load_weights_sinks(tmp_path):
    flop = format_flop("DFFR", 20, 'next_state : "D"; clear : "!RN";', pins={"RN": "fanout_load : 4;"})
    build_target(tmp_path, "default_max_fanout : 8;", DFFR=flop).implement_rtl(REGISTER, "small", tmp_path)
    resets = re.findall(r"\.RN\((\w+)\)", (tmp_path / "netlist.v").read_text())
    assert max(map(resets.count, resets)) == 2


@pytest.mark.parametrize(
    ("header", "limit"),
    [
        ("default_max_transition : 0.011;", "max_transition"),
        ("default_max_capacitance : 1;", "max_capacitance"),
    ],
)
def test_unreachable_limit_fails_the_run(tmp_path, header, limit):
    with pytest.raises(ToolError, match=rf"violates the library's {limit} on \d+ of its nets"):
        build_target(tmp_path, header).implement_rtl(REGISTER, "small", tmp_path)
    assert not (tmp_path / "netlist.v").exists()


def test_cell_that_cannot_drive_one_sink_is_avoided(tmp_path):
    implement_datapath(
        build_target(tmp_path, XOR2=format_gate("XOR2", 1, "A^B", output="max_capacitance : 1;")), tmp_path
    )
    assert "XOR2" not in (tmp_path / "netlist.v").read_text()


@pytest.mark.parametrize(
    "clock",
    [
        "min_pulse_width_high : 20;",
        "min_pulse_width_low : 20;",
        "min_period : 40;",
        format_check("min_pulse_width", 20),
        format_check("minimum_period", 40),
    ],
    ids=["high", "low", "period", "width check", "period check"],
)
def test_clock_limits_bound_the_period(tmp_path, clock):
    result = build_target(tmp_path, DFF=format_flop(clock=clock)).implement_rtl(
        Rtl("top", DATAPATH), "fast", tmp_path
    )
    assert (result.min_period_ns, result.critical_path) == (40, [("(clock pulse width)", 40)])


def test_flip_flop_with_shorter_pulse_is_chosen_for_fast_clock(tmp_path):
    target = build_target(tmp_path, SLOW=format_flop("SLOW", 12, clock="min_pulse_width_high : 20;"))
    assert implement_datapath(target, tmp_path, "fast").min_period_ns < 10
