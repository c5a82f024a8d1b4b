import pytest

from dse.flows.asic import liberty_target
from dse.flows.fpga import breakdown, synthesis
from dse.flows.fpga.ecp5.family import ECP5
from dse.flows.hierarchy import Hierarchy
from dse.rtl.source import Rtl


def build_rtl(top, **children):
    """Return modules that each have an adder, a register and their `children`, given as `module name`."""
    modules = {top, *children, *(child.split()[0] for row in children.values() for child in row)}
    lines = []
    for index, module in enumerate(sorted(modules)):
        instances = children.get(module, [])
        lines += [f"module {module} (input clk, input [7:0] w0, output reg [7:0] y);"]
        lines += [
            f"  wire [7:0] w{i};\n  {text} (clk, w{i - 1}, w{i});" for i, text in enumerate(instances, 1)
        ]
        lines += [f"  always @(posedge clk) y <= (y ^ {index}) + w{len(instances)};", "endmodule"]
    return Rtl(top, "\n".join(lines))


CORE = ["control sequencer", "store registers"]
DESIGNS = {
    "core": (build_rtl("ecdsa_core", ecdsa_core=CORE, control=["rom microcode"]), {"sequencer", "registers"}),
    "bus": (
        build_rtl("bus", bus=["ecdsa_core core", "block registers"], ecdsa_core=CORE, block=["leaf inner"]),
        {"registers", "core", "core.sequencer", "core.registers"},
    ),
    "nested": (
        build_rtl("bus", bus=["ecdsa_core core"], ecdsa_core=["inner arithmetic", "sha hash"], inner=CORE),
        {"core", "core.hash", "core.arithmetic", "core.arithmetic.sequencer", "core.arithmetic.registers"},
    ),
    "array": (
        build_rtl("bus", bus=["ecdsa_core core0", "ecdsa_core core1", "fifo queue"], ecdsa_core=CORE),
        {"queue", "cores", "cores.sequencer", "cores.registers"},
    ),
}


@pytest.mark.parametrize("name", DESIGNS)
def test_asic_breakdown_lists_the_units_of_the_core(tmp_path, name):
    rtl, units = DESIGNS[name]
    result = liberty_target("generic45").implement_rtl(rtl, "small", tmp_path)
    assert result.area_by_unit.keys() == units | {"(top)"}


@pytest.mark.parametrize("name", ["nested", "array"])
def test_fpga_breakdown_lists_the_units_of_the_core(tmp_path, name):
    rtl, units = DESIGNS[name]
    netlist = synthesis.map_logic(synthesis.map_hard_blocks(rtl, ECP5, tmp_path), ECP5, tmp_path)
    breakdown.assign_units(rtl, netlist, ECP5.primitives)
    assert breakdown.count_luts_by_unit(netlist, ECP5.primitives).keys() == units | {"bus"}


def test_single_core_is_not_replicated():
    assert Hierarchy(DESIGNS["bus"][0]).replicated_cores == []
    assert Hierarchy(DESIGNS["array"][0]).replicated_cores == [("core0",), ("core1",)]
