"""The boundary between a replicated core and the top module: its buffers and its timing budgets.

Each port bit of the core has one buffer of the smallest size, so neither side loads a driver of the other.
The buffers are cells of the core. The top module is closed with copies of them, which are then removed.
"""

from collections.abc import Iterable, Mapping

import numpy as np

from dse.flows.asic.arrays import Ints
from dse.flows.asic.block import Block
from dse.flows.asic.liberty.library import CONSTANTS, INPUT, OUTPUT
from dse.flows.asic.synthesis.lowering import Lowering
from dse.flows.asic.timing.sta import StaticTimingAnalysis

#: The core leaves the top module this multiple of its fastest circuit's estimated delay, and this many
#: `CellLibrary.tau` for the boundary buffer and for cells that are not upsized.
_BUDGET_FACTOR, _BUDGET_MARGIN = 1.3, 4


def find_port_gates(block: Block, ports: Iterable[str]) -> Ints:
    """Return the terminal of each bit of `ports`, in order."""
    netlist = block.netlist
    terminals = np.flatnonzero(np.isin(netlist.cell, (INPUT, OUTPUT)))
    gate_of = dict(zip(netlist.origin[terminals].tolist(), terminals.tolist(), strict=True))
    return np.array([gate_of[origin] for port in ports for origin in block.ports[port]], np.int32)


def insert_boundary_buffers(block: Block) -> None:
    """Give each port in `block.design.port_delays` its external delay, and a fixed buffer on each bit.

    The `origin` of a buffer is minus that of its terminal.
    """
    netlist, port_delays = block.netlist, block.design.port_delays
    terminals = find_port_gates(block, port_delays)
    netlist.port_delay[terminals] = [delay for port, delay in port_delays.items() for _ in block.ports[port]]
    is_input = netlist.cell[terminals] == INPUT
    inputs, outputs = terminals[is_input], terminals[~is_input]

    def add_fixed_buffers(gates: Ints, sources: Ints) -> Ints:
        nets = netlist.add_buffers(np.full(len(gates), netlist.library.buffers[0]), sources)
        netlist.origin[nets >> 1] = -netlist.origin[gates]
        return nets

    buffered_inputs = add_fixed_buffers(inputs, 2 * inputs)
    netlist.redirect_sinks(2 * inputs, buffered_inputs)
    netlist.inputs[buffered_inputs >> 1, 0] = 2 * inputs
    buffered_outputs = add_fixed_buffers(outputs, netlist.inputs[outputs, 0])
    netlist.inputs[outputs, 0] = buffered_outputs
    netlist.sweep_and_levelize()


def remove_boundary_buffers(block: Block) -> None:
    """Turn each boundary buffer of `block` into the terminal of its port bit. Gates keep their numbers."""
    netlist = block.netlist
    buffers = np.flatnonzero(netlist.is_boundary_buffer)
    terminals = find_port_gates(block, block.design.port_delays)
    terminals = terminals[np.argsort(netlist.origin[terminals])]
    terminals = terminals[np.searchsorted(netlist.origin[terminals], -netlist.origin[buffers])]
    netlist.cell[buffers], netlist.origin[buffers] = netlist.cell[terminals], netlist.origin[terminals]
    netlist.inputs[buffers[netlist.cell[buffers] == INPUT]] = 0
    netlist.cell[terminals], netlist.origin[terminals], netlist.inputs[terminals] = CONSTANTS, 0, 0

    interfaces = netlist.library.interfaces
    (buffer_pin,), (port_pin,) = interfaces[netlist.library.buffers[0]].inputs, interfaces[OUTPUT].inputs
    for gate in buffers.tolist():
        if (gate, buffer_pin) in block.ties.drivers:
            block.ties.drivers[gate, port_pin] = block.ties.drivers.pop((gate, buffer_pin))


def estimate_port_delays(top: Lowering) -> dict[str, float]:
    """Return, for each port of the core but `clk`, the time in ns that the core must leave to `top`."""
    graph, delays = top.graph, dict[str, float]()
    downstream_delays = graph.compute_downstream_delays(top.endpoints)
    for black_box in top.design.black_boxes:
        for port, exposed_port in black_box.ports.items():
            delay = max(
                graph.get_latest_arrival(graph.fanins[literal >> 1])
                if exposed_port in top.design.outputs
                else downstream_delays[literal >> 1]
                for literal in top.ports[exposed_port]
            )
            budget = _BUDGET_FACTOR * max(delay, 0) + _BUDGET_MARGIN * graph.library.tau
            delays[port] = max(delays.get(port, 0), budget)
    del delays["clk"]
    return delays


def measure_port_delays(core: Block, timing: StaticTimingAnalysis) -> Mapping[str, float]:
    """Return, for each port of `core` but `clk`, the longest delay in ns inside the core from or to it."""
    downstream_delays = np.zeros_like(timing.arrival)
    setup_times = timing.endpoint_period - timing.arrival[timing.endpoint_source]
    np.maximum.at(downstream_delays, timing.endpoint_source, setup_times)
    for level in reversed(timing.levels):
        path_delays = downstream_delays[timing.arc_target[level]] + timing.arc_delay[level]
        np.maximum.at(downstream_delays, timing.arc_source[level], path_delays)
    from_net, to_net = (values.reshape(-1, 2).max(axis=1) for values in (downstream_delays, timing.arrival))
    netlist = core.netlist
    by_gate = np.where(netlist.cell == INPUT, from_net[::2], to_net[netlist.inputs[:, 0]])
    return {port: float(by_gate[find_port_gates(core, [port])].max()) for port in core.design.port_delays}
