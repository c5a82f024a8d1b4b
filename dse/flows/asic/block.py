"""A block: a module that is synthesized and closed as one flat netlist."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from dse.flows.asic.frontend import ElaboratedDesign
from dse.flows.asic.liberty.cells import TieCell
from dse.flows.asic.liberty.library import CellLibrary
from dse.flows.asic.netlist import GateNetlist
from dse.flows.asic.netlist_writer import emit_netlist
from dse.flows.asic.optimization.closure import CornerAnalysis, Logger, close_timing
from dse.flows.asic.recipes import resolve_recipe
from dse.flows.asic.register_map import RegisterMap
from dse.flows.asic.synthesis.lowering import Lowering
from dse.flows.asic.synthesis.mapping import map_to_cells
from dse.flows.asic.synthesis.storage import FlipFlop
from dse.flows.asic.ties import TieNetwork, insert_tie_cells


@dataclass
class Block:
    """A mapped module. `close_timing` replaces its netlist and gives it tie cells."""

    design: ElaboratedDesign
    netlist: GateNetlist
    target_period: float
    #: The `origin` of each bit of each port, and the RTL name of each origin.
    ports: Mapping[str, Sequence[int]]
    names: Mapping[int, str]
    #: The name of each unit number.
    units: Sequence[str]
    instance_names: Mapping[int, str]
    register_map: RegisterMap
    ties: TieNetwork
    #: The number of times that the whole design contains the module.
    instance_count: int = 1

    @property
    def area(self) -> float:
        """The area of all instances, in µm²."""
        return self.instance_count * (self.netlist.area + self.ties.area)

    def close_timing(
        self, corners: Sequence[CellLibrary], tie_cells: Mapping[int, TieCell], log: Logger
    ) -> CornerAnalysis:
        """Size and buffer the netlist for `target_period` at `corners`, and return its timing."""
        result = close_timing(self.netlist, corners, self.target_period, log)
        self.netlist, self.ties = result.netlist, insert_tie_cells(result.netlist, corners, tie_cells)
        return result

    def compute_unit_areas(self) -> dict[str, float]:
        """Return the area of each unit that has cells, in µm² and over all instances."""
        netlist = self.netlist
        areas = np.bincount(netlist.unit, netlist.library.area[netlist.cell], len(self.units))
        for tie, unit in self.ties.instances:
            areas[unit] += tie.area
        return {
            unit: self.instance_count * area
            for unit, area in zip(self.units, areas.tolist(), strict=True)
            if area
        }

    def emit_verilog(self) -> str:
        design = self.design
        return emit_netlist(
            self.netlist,
            design.top,
            self.ports,
            self.instance_names,
            self.ties,
            self.register_map,
            design.black_boxes,
        )


def synthesize_block(
    design: ElaboratedDesign,
    library: CellLibrary,
    recipe: str,
    directory: Path,
    log: Logger,
    min_period: float = 0.0,
) -> Block:
    """Lower `design` once with its fastest circuits to budget its slack, then again to map it.

    `min_period` is the estimated shortest period of the other blocks, in ns.
    """
    lowering = Lowering(design, library)
    target = resolve_recipe(recipe, max(lowering.period, min_period), library.tau)
    log(f"estimated minimum {lowering.period:.3f} ns; structuring for {target.structure_period:.3f} ns")
    budgets = lowering.compute_budgets(target.structure_period)
    del lowering
    lowering = Lowering(design, library, budgets)
    log(f"{len(lowering.graph.kind)} nodes, about {lowering.period:.3f} ns")
    netlist = map_to_cells(lowering.graph, lowering.endpoints, target, directory)
    ports = {name: [literal >> 1 for literal in lowering.ports[name]] for name in design.port_order}
    names = lowering.graph.names | {node: name for name, nodes in ports.items() for node in nodes}
    return Block(
        design,
        netlist,
        target.sizing_period,
        ports,
        names,
        lowering.units,
        lowering.graph.instance_names,
        _map_registers(design, lowering.flops),
        TieNetwork(),
    )


def _map_registers(design: ElaboratedDesign, flops: Sequence[FlipFlop]) -> RegisterMap:
    return RegisterMap(
        inverted={name for flop in flops if flop.is_data_inverted for name in flop.register_bits[:1]},
        merged={name: flop.register_bits[0] for flop in flops for name in flop.register_bits[1:]},
        constants={name: int(bit == "1") for bit in "01x" for name in design.register_bits.get(bit, ())},
    )
