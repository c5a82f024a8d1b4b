"""Synthesis of Verilog to FPGA primitives: the fast passes of Yosys, around `lower_arithmetic`."""

from pathlib import Path

from dse.flows.fpga.arithmetic import lower_arithmetic
from dse.flows.fpga.family import FpgaFamily
from dse.flows.fpga.netlist import FpgaNetlist
from dse.rtl.source import Rtl
from dse.runtime import subprocesses

# ABC keeps much of the structure that it is given, so chains such as `a | b | c | d` are made into trees.
_ELABORATION_SCRIPT = """
read_verilog design.v
hierarchy -check -top {top}
proc
flatten
delete t:$scopeinfo
opt_expr
opt_clean
check -assert
opt -nodffe -nosdff
opt
wreduce
opt_balance_tree -logic
opt_clean
memory -nomap
opt -fast
{memory_commands}
opt_clean
json -o words.json {top}
"""

_MAPPING_SCRIPT = """
read_verilog -lib -specify delay_box.v
read_json lowered.json
{logic_commands}
opt_clean -purge
json -o cells.json {top}
"""

_VERILOG_SCRIPT = """
read_json packed.json
write_verilog -noattr netlist.v
"""

# Yosys gives ABC no delay for a block RAM or a DSP block. So during LUT mapping each of their outputs passes
# through a box with that delay, which then becomes a wire.
_DELAY_BOX = """
(* abc9_box, blackbox *)
module DELAY_BOX(input I, output O); specify (I => O) = {delay_ps}; endspecify endmodule
"""
_WIRE = "module DELAY_BOX(input I, output O); assign O = I; endmodule"


def map_hard_blocks(rtl: Rtl, family: FpgaFamily, directory: Path) -> FpgaNetlist:
    """Return `rtl` flattened, with its memories and its arithmetic mapped to the primitives of `family`."""
    (directory / "design.v").write_text(rtl.verilog)
    commands = family.synthesis.memory_commands.format(top=rtl.top)
    subprocesses.run_yosys(
        "words", _ELABORATION_SCRIPT.format(top=rtl.top, memory_commands=commands), directory
    )
    netlist = FpgaNetlist(directory / "words.json", rtl.top)
    lower_arithmetic(netlist, family.primitives)
    return netlist


def map_logic(netlist: FpgaNetlist, family: FpgaFamily, directory: Path) -> FpgaNetlist:
    """Return the result of `map_hard_blocks` in primitives only, and write it to `directory`/netlist.v."""
    for cell in netlist.find_cells(family.primitives.block_ram, family.primitives.dsp):
        for port, [bit] in cell.output_ports.items():
            cell.output_ports[port] = [box_input := netlist.add_net()]
            netlist.add_cell("DELAY_BOX", {"I": box_input}, {"O": bit})
    (directory / "delay_box.v").write_text(_DELAY_BOX.format(delay_ps=family.synthesis.hard_block_delay_ps))
    (directory / "wire.v").write_text(_WIRE)
    netlist.write_json(directory / "lowered.json")
    mappings = (
        _map_luts(netlist.top, family, options, directory) for options in family.synthesis.abc_options
    )
    mapped = min(mappings, key=lambda mapping: family.primitives.count_resources(mapping).luts)
    mapped.write_json(directory / "packed.json")
    subprocesses.run_yosys("netlist", _VERILOG_SCRIPT, directory)
    return mapped


def _map_luts(top: str, family: FpgaFamily, abc_options: str, directory: Path) -> FpgaNetlist:
    """Return `directory`/lowered.json, mapped with `abc_options` and packed."""
    commands = family.synthesis.logic_commands.format(top=top, abc_options=abc_options)
    subprocesses.run_yosys("cells", _MAPPING_SCRIPT.format(top=top, logic_commands=commands), directory)
    mapped = FpgaNetlist(directory / "cells.json", top)
    family.synthesis.pack_cells(mapped)
    return mapped
