"""Renaming the internal signals of the RTL does not change the netlist of either flow."""

import re

from dse.flows.asic import liberty_target
from dse.flows.fpga import synthesis
from dse.flows.fpga.ecp5.family import ECP5
from dse.rtl.source import Rtl

TEMPLATE = """
module top(input clk, load, input [5:0] a, b, output [5:0] y);
  {declarations}
  always @(posedge clk) if (load) {0} <= a;
  always @(posedge clk) if (load) {1} <= b ^ {0};
  always @(posedge clk) {2} <= {2} + {0} - {1};
  assign y = {2} & {1};
endmodule
"""


def synthesize_namings(synthesize, tmp_path):
    """Return the results of `synthesize(rtl, directory)` for registers in opposite alphabetical orders."""
    results = []
    for names in (("r0", "r1", "r2"), ("r2", "r1", "r0")):
        # As in the output of `write_verilog`, the declarations are sorted by name.
        declarations = " ".join(f"reg [5:0] {name};" for name in sorted(names))
        (directory := tmp_path / names[0]).mkdir()
        results.append(synthesize(Rtl("top", TEMPLATE.format(*names, declarations=declarations)), directory))
    return results


def test_asic_netlist_is_independent_of_signal_names(tmp_path):
    target = liberty_target("generic45")

    def synthesize_netlist(rtl, directory):
        target.implement_rtl(rtl, target.choose_next_recipe(None, []), directory)
        # Only flip-flops and clock gates are named after the RTL.
        return re.sub(r"\\r\d_reg", r"\\register", (directory / "netlist.v").read_text())

    original, renamed = synthesize_namings(synthesize_netlist, tmp_path)
    assert original == renamed


def test_fpga_netlist_is_independent_of_signal_names(tmp_path):
    def synthesize_cells(rtl, directory):
        netlist = synthesis.map_logic(synthesis.map_hard_blocks(rtl, ECP5, directory), ECP5, directory)
        return [(cell.type, cell.parameters, cell.inputs, cell.outputs) for cell in netlist.cells.values()]

    original, renamed = synthesize_namings(synthesize_cells, tmp_path)
    assert original == renamed
