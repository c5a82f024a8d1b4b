"""Tie cells for the constants of a finished netlist."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from dse.flows.asic.liberty.cells import MAX_INPUTS, TieCell
from dse.flows.asic.liberty.library import CellLibrary
from dse.flows.asic.netlist import GateNetlist


class _ConstantSink(NamedTuple):
    gate: int
    pin: str
    value: int
    #: The largest at any corner.
    capacitance: float
    fanout_load: float


@dataclass
class TieNetwork:
    #: Each tie cell, with the unit of its first sink.
    instances: list[tuple[TieCell, int]] = field(default_factory=list)
    #: By gate and pin name, the index in `instances` of the driver.
    drivers: dict[tuple[int, str], int] = field(default_factory=dict)
    #: The constants that the netlist needs and that the library has no tie cell for.
    untied_constants: set[int] = field(default_factory=set)

    @property
    def area(self) -> float:
        return sum(tie.area for tie, _ in self.instances)


def insert_tie_cells(
    netlist: GateNetlist, corners: Sequence[CellLibrary], tie_cells: Mapping[int, TieCell]
) -> TieNetwork:
    """Return drivers for the constant pins of `netlist`, each with as many sinks as its limits allow.

    `tie_cells` has the cell of each constant. A constant has no slew, so `max_transition` does not apply.
    """
    sinks = list(_iter_constant_sinks(netlist, corners))
    network = TieNetwork(untied_constants={sink.value for sink in sinks} - tie_cells.keys())
    fanouts = np.arange(len(sinks) + 2)
    wire_capacitance = np.max([corner.wire_load.compute_capacitance(fanouts) for corner in corners], axis=0)
    for value, tie in sorted(tie_cells.items()):
        sink_count, capacitance, fanout_load = 0, 0.0, 0.0
        for sink in (sink for sink in sinks if sink.value == value):
            if (
                not sink_count
                or capacitance + sink.capacitance + wire_capacitance[sink_count + 1] > tie.max_capacitance
                or fanout_load + sink.fanout_load > tie.max_fanout
            ):
                network.instances.append((tie, int(netlist.unit[sink.gate])))
                sink_count, capacitance, fanout_load = 0, 0.0, 0.0
            sink_count += 1
            capacitance += sink.capacitance
            fanout_load += sink.fanout_load
            network.drivers[sink.gate, sink.pin] = len(network.instances) - 1
    return network


def _iter_constant_sinks(netlist: GateNetlist, corners: Sequence[CellLibrary]) -> Iterator[_ConstantSink]:
    library = netlist.library
    is_constant = (netlist.inputs <= 1) & (np.arange(MAX_INPUTS) < library.input_count[netlist.cell, None])
    has_tied_inputs = np.array([bool(interface.tied_inputs) for interface in library.interfaces])
    for gate in np.flatnonzero(is_constant.any(axis=1) | has_tied_inputs[netlist.cell]).tolist():
        cells = [corner.cells[netlist.cell[gate]] for corner in corners]
        interface = cells[0].interface
        sources = (
            *zip(interface.inputs, netlist.inputs[gate].tolist(), strict=False),
            *interface.tied_inputs,
        )
        for index, (name, net) in enumerate(sources):
            if net <= 1:
                pins = [(*cell.input_pins, *cell.tied_pins)[index] for cell in cells]
                capacitance = max(max(pin.capacitance) for pin in pins)
                yield _ConstantSink(gate, name, net, capacitance, max(pin.fanout_load for pin in pins))
