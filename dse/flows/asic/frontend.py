"""Elaboration of Verilog into flat word-level cells, by Yosys."""

import re
from collections import Counter, deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from graphlib import CycleError
from pathlib import Path

from dse.errors import ToolError
from dse.flows.hierarchy import Hierarchy
from dse.flows.word_netlist import (
    Bit,
    BlackBox,
    WordCell,
    WordNetlist,
    find_drivers,
    format_black_box_commands,
    sort_topologically,
)
from dse.rtl.source import Rtl
from dse.runtime import subprocesses

#: The unit names of cells outside every instance: logic, and ROMs written as `case` statements.
TOP_UNIT, _ROM_UNIT = "(top)", "(rom)"

# The first `opt` runs before `flatten`, so that the cells that it creates keep their instance's name.
# There is no `opt_share` or `share`, because the flow measures the structure that the RTL describes.
_ELABORATION_SCRIPT = """\
read_verilog -sv rtl.v
{black_box_commands}
hierarchy -check -top {top}
proc
setattr -set rtl_register 1 t:$*dff* %co:+[Q] w:* %i
opt -fast
rename -wire t:$*dff*
flatten -noscopeinfo
select -write registers.txt a:rtl_register
memory_collect
opt -fast
wreduce
opt_clean
rename -wire t:$*dff*
write_json words.json
"""


@dataclass
class ElaboratedDesign:
    """The ports and cells of a flat design, with storage separated from combinational logic."""

    top: str
    inputs: dict[str, list[Bit]]
    outputs: dict[str, list[Bit]]
    port_order: list[str]
    registers: list[WordCell]
    memories: list[WordCell]
    #: The instances of SRAM macros.
    macros: list[WordCell]
    #: The combinational cells in topological order, with a cell of kind `read` for each memory read port.
    combinational_cells: list[WordCell]
    #: The fanout of each net.
    fanouts: Counter[Bit]
    #: The RTL's register bits on each net or constant. There are several where Yosys merged duplicates.
    register_bits: dict[Bit, list[str]]
    #: The instances that are implemented separately. `inputs` and `outputs` include their pins.
    black_boxes: Sequence[BlackBox] = ()
    #: For each port that connects to another block, the part of the clock period in ns that is spent there.
    port_delays: Mapping[str, float] = field(default_factory=dict)


def strip_generated_suffix(name: str) -> str:
    """Return `name` without Amaranth's uniquifying suffix, or the suffix that Yosys gives a register."""
    return re.sub(r"\$\d+|(\[[\d:]+\])?\$\w*dff.*", "", name)


def elaborate_rtl(rtl: Rtl, directory: Path, black_box: str | None = None) -> ElaboratedDesign:
    """Parse, flatten and optimise `rtl`, except for instances of the module `black_box`.

    Yosys's script and log remain in `directory`.
    """
    if not re.fullmatch(r"[A-Za-z_][\w$]*", rtl.top):
        raise ToolError(f"the top module's name, {rtl.top!r}, is not a plain Verilog identifier")
    (directory / "rtl.v").write_text(rtl.verilog)
    script = _ELABORATION_SCRIPT.format(top=rtl.top, black_box_commands=format_black_box_commands(black_box))
    subprocesses.run_yosys("yosys", script, directory)
    netlist = WordNetlist(directory / "words.json", rtl.top)
    (directory / "words.json").unlink()
    if inout_ports := netlist.get_ports("inout"):
        raise ToolError(f"the Liberty flow does not take inout ports: {', '.join(inout_ports)}")

    black_boxes = netlist.expose_instances(black_box) if black_box else []
    cells, hierarchy = _order_by_structure(netlist), Hierarchy(rtl)
    for cell in cells:
        cell.unit = _find_unit(cell, hierarchy)
    macros = [cell for cell in cells if not cell.type.startswith("$")]
    cells = [cell for cell in cells if cell.type.startswith("$")]
    memories = [cell for cell in cells if cell.kind == "mem_v2"]
    combinational = [cell for cell in cells if "dff" not in cell.kind and cell.kind != "mem_v2"]
    combinational += [port for memory in memories for port in _split_read_ports(memory)]
    try:
        combinational = sort_topologically(combinational)
    except CycleError as error:
        raise ToolError(f"a word depends on itself, with no register, in {error.args[1][0].unit}") from None
    return ElaboratedDesign(
        top=rtl.top,
        inputs=netlist.get_ports("input"),
        outputs=netlist.get_ports("output"),
        port_order=list(netlist.ports),
        registers=[cell for cell in cells if "dff" in cell.kind],
        memories=memories,
        macros=macros,
        combinational_cells=combinational,
        fanouts=netlist.count_fanouts(),
        register_bits=_find_register_bits(netlist, directory / "registers.txt"),
        black_boxes=black_boxes,
    )


def _find_register_bits(netlist: WordNetlist, selection_path: Path) -> dict[Bit, list[str]]:
    """Return the names of the bits on each net, outermost first, of the wires listed in `selection_path`.

    The wires are listed by name because `wreduce` drops the attributes of a wire that it narrows.
    """
    names = {line.partition("/")[2] for line in selection_path.read_text().splitlines()}
    selection_path.unlink()
    register_bits: dict[Bit, list[str]] = {}
    for name in sorted(names & netlist.wires.keys(), key=lambda name: (name.count("."), name)):
        if not netlist.wires[name]["hide_name"]:
            for index, bit in enumerate(netlist.wires[name]["bits"]):
                register_bits.setdefault(bit, []).append(f"{name}[{index}]")
    return register_bits


def _order_by_structure(netlist: WordNetlist) -> list[WordCell]:
    """Return the cells in breadth-first order from the output ports, followed by any that reach no output.

    Yosys lists registers and memories alphabetically. The flow breaks ties by cell order, so with that order
    renaming a signal would change the area and the period.
    """
    drivers = find_drivers(netlist.cells.values())
    pending = deque(bit for bits in netlist.get_ports("output").values() for bit in bits)
    visited: dict[WordCell, None] = {}
    while pending:
        if (cell := drivers.get(pending.popleft())) and cell not in visited:
            visited[cell] = None
            pending.extend(cell.iter_input_bits())
    return list(visited | dict.fromkeys(netlist.cells.values()))


def _find_unit(cell: WordCell, hierarchy: Hierarchy) -> str:
    """Return the unit that contains `cell`. A memory of the top module is its own unit."""
    if match := re.match(r"(?:\$flatten)?((?:[^$.][^.]*\.)+)", cell.name):
        path = match[1].replace("\\", "").split(".")[:-1]
        return hierarchy.get_unit(tuple(map(strip_generated_suffix, path)))
    if "MEMID" in cell.parameters:
        return _ROM_UNIT if cell.name.startswith("$") else strip_generated_suffix(cell.name)
    return TOP_UNIT


def _split_read_ports(memory: WordCell) -> Iterator[WordCell]:
    """Yield one combinational cell, from ADDR to DATA, for each read port of `memory`."""
    width, address_width = memory.get_integer_parameter("WIDTH"), memory.get_integer_parameter("ABITS")
    for index in range(memory.get_integer_parameter("RD_PORTS")):
        address = memory.inputs["RD_ADDR"][index * address_width : (index + 1) * address_width]
        data = memory.output_ports["RD_DATA"][index * width : (index + 1) * width]
        yield replace(memory, type="read", inputs={"ADDR": address}, output_ports={"DATA": data})
