from graphlib import CycleError

import pytest

from dse.flows.word_netlist import WordNetlist, find_drivers, sort_topologically
from dse.runtime import subprocesses

VERILOG = """
module top(input signed [3:0] a, b, input [3:0] mask, output [3:0] y, z);
  wire signed [3:0] difference = a - b;
  assign y = ~z, z = difference & mask;
endmodule
"""


@pytest.fixture(name="netlist")
def read_netlist(tmp_path):
    (tmp_path / "top.v").write_text(VERILOG)
    subprocesses.run_yosys("read", "read_verilog top.v; opt_clean; write_json top.json", tmp_path)
    return WordNetlist(tmp_path / "top.json", "top")


def test_reader_gives_ports_parameters_and_connectivity(netlist):
    inputs, outputs = netlist.get_ports("input"), netlist.get_ports("output")
    assert (list(inputs), list(outputs)) == (["a", "b", "mask"], ["y", "z"])
    [subtractor], [gate] = netlist.find_cells("$sub"), netlist.find_cells("$and")
    assert subtractor.inputs == {"A": inputs["a"], "B": inputs["b"]}
    assert (subtractor.kind, subtractor.get_integer_parameter("Y_WIDTH")) == ("sub", 4)
    assert (subtractor.is_signed, gate.is_signed) == (True, False)
    assert find_drivers(netlist.cells.values())[outputs["z"][0]] is gate
    fanouts = netlist.count_fanouts()
    assert [fanouts[bits[0]] for bits in (inputs["a"], outputs["y"], outputs["z"])] == [1, 1, 2]


def test_written_json_reads_back_unchanged(netlist, tmp_path):
    netlist.write_json(tmp_path / "copy.json")
    copy = WordNetlist(tmp_path / "copy.json", "top")
    assert (copy.ports, copy.wires) == (netlist.ports, netlist.wires)
    assert list(map(vars, copy.cells.values())) == list(map(vars, netlist.cells.values()))


def test_topological_sort_orders_drivers_first_and_detects_cycle(netlist):
    cells = sort_topologically(sorted(netlist.cells.values(), key=lambda cell: cell.kind))
    assert [cell.kind for cell in cells] == ["sub", "and", "not"]
    cells[0].inputs["A"] = cells[-1].outputs
    with pytest.raises(CycleError):
        sort_topologically(cells)
