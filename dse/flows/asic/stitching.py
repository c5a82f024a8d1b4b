"""One flat netlist of the top module and its cores, for timing the paths between them."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from dse.flows.asic.block import Block
from dse.flows.asic.boundary import find_port_gates
from dse.flows.asic.liberty.cells import CellRole
from dse.flows.asic.liberty.library import INPUT, OUTPUT
from dse.flows.asic.netlist import GateNetlist


def extract_interface_logic(core: GateNetlist) -> GateNetlist:
    """Return the part of `core` that the timing of its surroundings depends on.

    That is the boundary buffers, the fan-in cones of the outputs, and every sink of those cones' nets. The
    outputs have the timing that they have in `core`. All other nets have less load and fewer paths.
    """
    library, drivers = core.library, core.inputs >> 1
    is_gate = np.array([cell.role is CellRole.GATE for cell in library.cells])[core.cell]
    is_in_cone = np.zeros(len(core), bool)
    frontier: NDArray[np.integer] = np.flatnonzero(core.cell == OUTPUT)
    while len(frontier):
        sources = np.unique(drivers[frontier])
        sources = sources[~is_in_cone[sources]]
        is_in_cone[sources] = True
        frontier = sources[is_gate[sources]]
    is_terminal = core.cell <= OUTPUT
    is_sink = (is_in_cone & ~is_terminal)[drivers].any(axis=1) | core.is_boundary_buffer
    is_kept = is_in_cone | is_sink | is_terminal

    interface = core.copy()
    interface.inputs[~is_kept[drivers] | ~is_kept[:, None]] = 0
    # The sweep removes gates without sinks. So a dropped cell becomes a gate, and a kept gate gets a port.
    interface.cell[~is_kept] = library.buffers[0]
    loads = np.flatnonzero(is_sink & is_gate & ~is_in_cone)
    interface.add_buffers(np.full(len(loads), OUTPUT), 2 * loads)
    interface.sweep_and_levelize()
    return interface


def stitch_blocks(top: Block, cores: Sequence[Block]) -> GateNetlist:
    """Return `top` with the netlist of `cores[i]` in place of its black box i.

    The unit numbers of each core follow those of `top` and of the cores before it.
    """
    netlist = GateNetlist.concatenate([block.netlist for block in (top, *cores)])
    first_gate, first_unit = len(top.netlist), len(top.units)
    top_gates, core_gates = [], []
    for black_box, core in zip(top.design.black_boxes, cores, strict=True):
        top_gates.append(find_port_gates(top, black_box.ports.values()))
        core_gates.append(first_gate + find_port_gates(core, black_box.ports))
        netlist.unit[first_gate : first_gate + len(core.netlist)] += first_unit
        first_gate, first_unit = first_gate + len(core.netlist), first_unit + len(core.units)

    # Each pair is an output terminal on one side and an input terminal on the other.
    pairs = np.stack([np.concatenate(top_gates), np.concatenate(core_gates)])
    for terminals, peers in (pairs, pairs[::-1]):
        is_input = netlist.cell[terminals] == INPUT
        netlist.redirect_sinks(2 * terminals[is_input], netlist.inputs[peers[is_input], 0])
    # The sweep removes the terminals once they are gates.
    netlist.cell[pairs], netlist.inputs[pairs] = netlist.library.buffers[0], 0
    netlist.port_delay[:] = 0
    netlist.sweep_and_levelize()
    return netlist
