"""The names of a netlist's flip-flops, its tie cells, and its cell models."""

import re
from collections import Counter

import pytest

from dse.flows.asic import liberty_target
from dse.rtl.source import Rtl
from tests.support.asic_bench import needs_icarus, simulate_netlist, sum_cell_areas
from tests.support.liberty_builder import build_target, format_cell, format_flop, format_output

DESIGN = Rtl(
    "top",
    """
module store(input clk, we, address, input [3:0] d, output [3:0] q, output reg copy);
  reg [3:0] words [0:1];
  always @(posedge clk) begin if (we) words[address] <= d; copy <= we; end
  assign q = words[address];
endmodule
module top(input clk, we, address, input [3:0] d, output [3:0] q, output [3:0] status);
  reg written, one;
  always @(posedge clk) begin written <= we; one <= 1; end
  store file(clk, we, address, d, q, status[3]);
  assign status[2:0] = {written, one, 1'b0};
endmodule""",
)
#: The only flip-flop has a clear pin, which each of the design's 9 flip-flops ties high.
CLEARED_FLOP = {
    "DFF": "",
    "DFFR": format_flop("DFFR", 20, 'next_state : "D"; clear : "!RN";', pins={"RN": ""}),
}


def implement_design(target, directory):
    return target.implement_rtl(DESIGN, "small", directory), (directory / "netlist.v").read_text()


def test_flip_flops_are_named_after_registers(tmp_path):
    _, netlist = implement_design(liberty_target("generic45"), tmp_path)
    words = [f"file.words_reg[{word}][{bit}]" for word in range(2) for bit in range(4)]
    assert sorted(re.findall(r"DFF\w+ \\(\S+)", netlist)) == [*words, "written_reg[0]"]
    assert "// merged register file.copy[0] = written[0]\n// constant register one[0] = 1\n" in netlist


@needs_icarus
def test_constants_come_from_tie_cells(tmp_path):
    target = liberty_target("generic45")
    result, netlist = implement_design(target, tmp_path)
    assert "1'b" not in netlist
    assert result.area_um2 == pytest.approx(sum_cell_areas(target, tmp_path))
    assert sum(result.area_by_unit.values()) == pytest.approx(result.area_kge, abs=1e-5)
    assert simulate_netlist(target, tmp_path, {"we": 1}, {"status": 4}, [{"we": 1}] * 2)[1] == {
        "status": 0b1110
    }


@pytest.mark.parametrize("limit", ["max_fanout : 4;", "max_capacitance : 8.5;"])
def test_tie_cells_keep_their_limits(tmp_path, limit):
    tie = format_cell("TIE", 2, "dont_use : true;", format_output("HI", "1", limit), format_output("LO", "0"))
    target = build_target(tmp_path, TIE=tie, **CLEARED_FLOP)
    result, netlist = implement_design(target, tmp_path)
    assert "1'b" not in netlist
    assert sorted(Counter(re.findall(r"\.RN\((\w+)\)", netlist)).values()) == [1, 4, 4]
    assert result.area_um2 == pytest.approx(sum_cell_areas(target, tmp_path))


def test_missing_tie_cell_is_reported(tmp_path):
    result, netlist = implement_design(liberty_target("generic45", ["TIEHI*"]), tmp_path)
    assert result.conditions["missing_tie_cells"] == "1"
    assert re.findall(r"1'b.", netlist) == ["1'b1"]


def test_cell_models_can_be_limited_to_netlist(tmp_path):
    target = liberty_target("generic45")
    _, netlist = implement_design(target, tmp_path)
    used, available = (set(re.findall(r"module (\w+)", target.cell_models(text))) for text in (netlist, None))
    assert used == set(re.findall(r"(?m)^  ([A-Z]\w+) ", netlist)) < available
