"""Each feature of a library that changes timing gives OpenSTA's period."""

import re

import pytest

from dse.flows.asic import liberty_target
from dse.rtl.source import Rtl
from tests.support.asic_bench import implement_datapath, measure_opensta_period, needs_opensta
from tests.support.liberty_builder import build_target, format_library, format_wire_load, write_library

pytestmark = needs_opensta

RTL = Rtl(
    "top",
    "module top(input clk, input [7:0] a, output reg [7:0] y); always @(posedge clk) y <= y * a; endmodule",
)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (
            "capacitance : 2;",
            "capacitance : 2; rise_capacitance_range (1, 5); fall_capacitance_range (1, 3);",
        ),
        ("direction : output;", "direction : output; capacitance : 3;"),
        ("capacitance : 2;", ""),
        ('time_unit : "1ns"', 'time_unit : "100ps"'),
        ("(1, ff)", "(0.01, pf)"),
        ('index_2 ("0, 100")', 'index_2 ("0, 1")'),
        ('index_1 ("0, 1")', 'index_1 ("0.05, 0.6")'),
        (
            "variable_1 : input_net_transition; variable_2 : total_output_net_capacitance;",
            "variable_2 : input_net_transition; variable_1 : total_output_net_capacitance;",
        ),
    ],
    ids=[
        "capacitance range",
        "output capacitance",
        "default capacitance",
        "time unit",
        "load unit",
        "load extrapolation",
        "slew extrapolation",
        "transposed",
    ],
)
def test_period_matches_opensta(tmp_path, old, new):
    text = format_library("default_input_pin_cap : 7;")
    assert old in text
    target = liberty_target([write_library(tmp_path, text.replace(old, new))])
    result = target.implement_rtl(RTL, "small", tmp_path)
    assert result.min_period_ns == pytest.approx(measure_opensta_period(target, tmp_path), rel=0.002)


def test_nonlinear_table_is_read_at_large_slews(tmp_path):
    text = format_library().replace(
        'index_1 ("0, 1"); index_2 ("0, 100")', 'index_1 ("0, 2, 20"); index_2 ("0, 1")'
    )
    text = re.sub(r'(cell_\w+ \(delay\) \{ values \("[^)]*)\)', r'\1, "40, 40.4")', text)
    text = re.sub(r"(_transition \(delay\) \{ values \()[^)]*", r'\1"3, 3.6", "3, 3.6", "3, 3.6"', text)
    target = liberty_target([write_library(tmp_path, text)])
    result = target.implement_rtl(RTL, "small", tmp_path)
    assert result.min_period_ns == pytest.approx(measure_opensta_period(target, tmp_path), rel=0.002)


@pytest.mark.parametrize("kohm", [0, 0.002, 0.05, 1])
def test_resistive_wire_load_matches_opensta(tmp_path, kohm):
    implement_datapath(
        build_target(tmp_path, format_wire_load("w", 3, kohm) + "default_wire_load : w;"), tmp_path
    )


def test_strongly_shielded_drivers_match_opensta(tmp_path):
    header = format_wire_load("w", 20, 3) + "default_wire_load : w;"
    # The delay of these cells grows with the load about as fast as their slew, which leaves a short ramp.
    text = format_library(header).replace('"0.01, 0.61", "0.11, 0.71"', '"0.01, 0.41", "0.11, 0.51"')
    implement_datapath(liberty_target([write_library(tmp_path, text)]), tmp_path, "fast")
