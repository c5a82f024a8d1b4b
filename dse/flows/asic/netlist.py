"""A flat netlist of library cells, as arrays."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from dse.flows.asic.arrays import Floats, Ints, Mask
from dse.flows.asic.liberty.cells import MAX_INPUTS, CellRole
from dse.flows.asic.liberty.library import INPUT, CellLibrary

#: The fields that have a row for each gate.
_COLUMNS = ("cell", "inputs", "unit", "origin", "level", "log_weight", "port_delay")


@dataclass
class GateNetlist:
    """Gate g drives nets 2g and 2g + 1. Ports are gates too, and gate 0 drives the constants 0 and 1."""

    library: CellLibrary
    cell: Ints
    #: By gate and pin, the net read; 0 for pins that the cell does not have.
    inputs: Ints
    unit: Ints
    #: The node of the `LogicGraph` that a port or a flip-flop came from.
    origin: Ints
    #: Every gate comes on a later level than those that it reads. Registers and ports are on level 0.
    level: Ints
    #: By gate and pin, the logarithm of its weight among the gate's Lagrange multipliers.
    log_weight: Floats
    #: For a port that connects to another block, the part of the clock period in ns that is spent there.
    port_delay: Floats

    @classmethod
    def from_gates(
        cls, library: CellLibrary, cell: Ints, inputs: Ints, unit: Ints, origin: Ints
    ) -> GateNetlist:
        log_weight, port_delay = np.zeros(inputs.shape, np.float32), np.zeros(len(cell), np.float32)
        return cls(library, cell, inputs, unit, origin, np.zeros_like(cell), log_weight, port_delay)

    @staticmethod
    def concatenate(parts: Sequence[GateNetlist]) -> GateNetlist:
        """Return the gates of all `parts` in order, unconnected to each other and not levelized."""
        columns = {name: np.concatenate([getattr(part, name) for part in parts]) for name in _COLUMNS}
        lengths = [len(part) for part in parts]
        first_gates = np.repeat(np.cumsum(lengths) - lengths, lengths).astype(np.int32)
        columns["inputs"] += 2 * first_gates[:, None] * (columns["inputs"] > 1)
        return GateNetlist(parts[0].library, **columns)

    def __len__(self) -> int:
        return len(self.cell)

    @property
    def area(self) -> float:
        return float(self.library.area[self.cell].sum())

    @property
    def is_boundary_buffer(self) -> Mask:
        """By gate, whether it buffers a port to another block. Timing closure leaves those as they are."""
        return self.origin < 0

    def list_macro_pins(self) -> Ints:
        """Return the gates that stand for pins of SRAM macros. That of a clock pin has its macro's area."""
        is_macro_pin = np.array([cell.role is CellRole.MACRO_PIN for cell in self.library.cells])
        return np.flatnonzero(is_macro_pin[self.cell])

    def group_macro_pins(self, instance_names: Mapping[int, str]) -> dict[str, list[int]]:
        """Return the gates of each macro instance. `instance_names` calls them `<instance>/<bit>`."""
        instances: dict[str, list[int]] = {}
        for gate in self.list_macro_pins().tolist():
            instances.setdefault(instance_names[int(self.origin[gate])].rpartition("/")[0], []).append(gate)
        return instances

    @property
    def macro_area(self) -> float:
        return float(self.library.area[self.cell[self.list_macro_pins()]].sum())

    def copy(self) -> GateNetlist:
        return replace(self, **{name: getattr(self, name).copy() for name in _COLUMNS})

    def list_timed_pins(self) -> tuple[Ints, Ints]:
        """Return each pin (gate × MAX_INPUTS + pin) and its net, except on constants and the clock port."""
        is_timed = self.inputs > 1
        is_timed[:, 0] &= ~self.library.is_clocked[self.cell] | (self.cell[self.inputs[:, 0] >> 1] != INPUT)
        pins = np.flatnonzero(is_timed)
        return pins, self.inputs.ravel()[pins]

    def add_buffers(self, cells: Ints, sources: Ints) -> Ints:
        """Add one-input `cells` that read the nets `sources`, and return the nets that they drive."""
        inputs = np.zeros((len(cells), MAX_INPUTS), np.int32)
        inputs[:, 0] = sources
        added = GateNetlist.from_gates(
            self.library, cells.astype(np.int32), inputs, self.unit[sources >> 1], np.zeros_like(cells)
        )
        nets = 2 * (len(self) + np.arange(len(cells)))
        for name in _COLUMNS:
            setattr(self, name, np.concatenate([getattr(self, name), getattr(added, name)]))
        return nets

    def redirect_sinks(self, old_nets: Ints, new_nets: Ints) -> None:
        """Move all sinks of each of `old_nets` to the corresponding one of `new_nets`."""
        renamed = np.arange(2 * len(self), dtype=np.int32)
        renamed[old_nets] = new_nets
        self.inputs = renamed[self.inputs]

    def sweep_and_levelize(self) -> None:
        """Remove the gates that have no sinks, and sort the others by level."""
        is_fixed = np.array([cell.role is not CellRole.GATE for cell in self.library.cells])[self.cell]
        drivers = self.inputs >> 1
        sink_count = np.bincount(drivers.ravel(), minlength=len(self))
        is_live = np.ones(len(self), bool)
        while len(dead := np.flatnonzero(is_live & (sink_count == 0) & ~is_fixed)):
            is_live[dead] = False
            np.subtract.at(sink_count, drivers[dead].ravel(), 1)

        # Kahn's algorithm, a level at a time, from the ends of the paths back.
        height = np.zeros(len(self), np.int32)
        frontier: Ints = np.flatnonzero(is_fixed)
        depth = 0
        slot = np.zeros(len(self), np.int64)
        while len(frontier):
            height[frontier] = depth
            sources = drivers[frontier].ravel()
            sources = sources[~is_fixed[sources]]
            np.subtract.at(sink_count, sources, 1)
            sources = sources[sink_count[sources] == 0]
            slot[sources] = np.arange(len(sources))
            frontier, depth = sources[slot[sources] == np.arange(len(sources))], depth + 1
        self.level = np.where(is_fixed, 0, depth - height).astype(np.int32)

        order = np.flatnonzero(is_live)
        order = order[np.argsort(self.level[order], kind="stable")]
        position = np.zeros(len(self), np.int32)
        position[order] = np.arange(len(order))
        self.inputs = 2 * position[drivers] + (self.inputs & 1)
        for name in _COLUMNS:
            setattr(self, name, getattr(self, name)[order])
