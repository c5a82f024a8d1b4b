"""Attribution of LUTs and of the critical path to the units and registers of the RTL."""

import re
from bisect import bisect
from collections import Counter, deque
from collections.abc import Sequence
from itertools import groupby
from operator import itemgetter

from dse.flows.fpga.family import FpgaPrimitives
from dse.flows.fpga.harness import HARNESS_UNIT
from dse.flows.fpga.netlist import FpgaNetlist
from dse.flows.hierarchy import Hierarchy
from dse.flows.word_netlist import WordCell, find_drivers
from dse.rtl.source import Rtl


def assign_units(rtl: Rtl, netlist: FpgaNetlist, primitives: FpgaPrimitives) -> None:
    """Set the `unit` of each cell of `netlist` to the unit of `rtl` that it belongs to.

    Registers, carry chains, DSP blocks and memories keep their Verilog line number through synthesis.
    A LUT does not, and takes the unit of the nearest such cell in its fanout.
    """
    lines = enumerate(rtl.verilog.splitlines(), 1)
    module_headers = [
        (number, match[1]) for number, line in lines if (match := re.match(r"module (\w+)", line))
    ]
    hierarchy = Hierarchy(rtl)
    units = {module: hierarchy.get_unit(path) for path, module in hierarchy.modules.items()}
    queue: deque[WordCell] = deque()
    for cell in netlist.cells.values():
        location = cell.attributes.get("src", "")
        if location == HARNESS_UNIT:
            cell.unit = HARNESS_UNIT
        elif (line_number := re.search(r"design\.v:(\d+)", location)) and cell.type != primitives.lut:
            _, module = module_headers[bisect(module_headers, int(line_number[1]), key=itemgetter(0)) - 1]
            cell.unit = units.get(module) or rtl.top
            queue.append(cell)

    drivers = find_drivers(netlist.cells.values())
    while queue:
        cell = queue.popleft()
        for bit in cell.iter_input_bits():
            if (driver := drivers.get(bit)) and not driver.unit:
                driver.unit = cell.unit
                queue.append(driver)
    for cell in netlist.cells.values():
        cell.unit = cell.unit or rtl.top


def count_luts_by_unit(netlist: FpgaNetlist, primitives: FpgaPrimitives) -> dict[str, float]:
    """Return the LUT count of each unit, largest first."""
    lut_counts: Counter[str] = Counter()
    for cell in netlist.find_cells(*primitives.lut_counts):
        lut_counts[cell.unit] += primitives.lut_counts[cell.type]
    return dict(lut_counts.most_common())


def summarize_path(
    segments: Sequence[tuple[str, float]], netlist: FpgaNetlist, primitives: FpgaPrimitives
) -> list[tuple[str, float]]:
    """Return `segments` of (cell name, ns) as (register or unit, ns), with consecutive equal names merged."""
    labelled: list[tuple[str, float]] = []
    for cell_name, delay in segments:
        if (cell := netlist.cells.get(cell_name)) is None:
            # nextpnr inserted this cell.
            label = labelled[-1][0] if labelled else netlist.top
        else:
            label = _find_register_name(cell, netlist) if cell.type == primitives.flip_flop else cell.unit
        labelled.append((label, delay))
    groups = groupby(labelled, key=itemgetter(0))
    return [(label, round(sum(delay for _, delay in group), 3)) for label, group in groups]


def _find_register_name(flip_flop: WordCell, netlist: FpgaNetlist) -> str:
    """Return the shortest RTL name of the output of `flip_flop`, preferring one inside its unit."""
    [bit] = flip_flop.outputs
    names = [name for name, wire in netlist.wires.items() if not wire["hide_name"] and bit in wire["bits"]]
    # `write_verilog` names anonymous wires `_123_`.
    names = [name for name in names if not re.search(r"(^|\.)_\d+_$", name)]
    prefix = f"{flip_flop.unit}."
    return min(names, key=lambda name: (not name.startswith(prefix), len(name)), default=flip_flop.unit)
