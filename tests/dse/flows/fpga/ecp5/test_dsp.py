import re
from collections import Counter

from dse.flows.fpga import nextpnr, synthesis
from dse.flows.fpga.ecp5.dsp import DSP_CELL, constrain_dsps
from dse.flows.fpga.ecp5.family import ECP5
from dse.flows.target import Rtl


def test_more_than_16_dsps_are_spread_over_rows_in_limb_order(tmp_path):
    verilog = "module top(input [107:0] a, input [53:0] b, output [161:0] y); assign y = a * b; endmodule"
    netlist = synthesis.map_hard_blocks(Rtl("top", verilog), ECP5, tmp_path)
    device = ECP5.devices["ecp5-85k"]
    constrain_dsps(netlist, device, nextpnr.prepare_command(ECP5.nextpnr, device, tmp_path), tmp_path)

    a_bits = netlist.ports["a"]["bits"]
    dsps = sorted(netlist.find_cells(DSP_CELL), key=lambda dsp: a_bits.index(dsp.inputs["A0"][0]))
    sites = [dsp.attributes["BEL"] for dsp in dsps]
    columns, rows = ([int(re.search(rf"{axis}(\d+)", site)[1]) for site in sites] for axis in "XY")
    assert len(set(sites)) == 6 * 3
    assert max(Counter(rows).values()) == 6
    assert all(max(columns[index - 3 : index]) <= min(columns[index:]) for index in range(3, 18, 3))
