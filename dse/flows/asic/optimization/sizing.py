"""Gate sizing and pin swapping: each gate's drive strength, and the order of its symmetric inputs."""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from dse.flows.asic.arrays import Floats, Ints, Mask, expand_rows
from dse.flows.asic.liberty.cells import MAX_INPUTS
from dse.flows.asic.liberty.library import CellLibrary
from dse.flows.asic.netlist import GateNetlist
from dse.flows.asic.optimization.lagrangian import LagrangeMultipliers
from dse.flows.asic.timing.limits import LOAD_TARGET, LimitUsage

#: The cost, in GE, of exceeding a limit of the library by 100%. Any excess also costs a tenth of that.
OVERLOAD_PENALTY = 100
#: A gate whose whole delay costs less than this, in GE, is left at its smallest size.
NEGLIGIBLE_DELAY_COST = 0.02

_IDENTITY_ORDER = tuple(range(MAX_INPUTS))


@dataclass(frozen=True)
class SizingMoves:
    """Gates, each with a cell and, for each of its pins, the pin that its net moves to."""

    gates: Ints
    cells: Ints
    orders: Ints

    def apply_to(self, netlist: GateNetlist) -> None:
        netlist.cell[self.gates] = self.cells
        for by_pin in (netlist.inputs, netlist.log_weight):
            by_pin[self.gates] = np.take_along_axis(by_pin[self.gates], self.orders, axis=1)


class _Alternatives(NamedTuple):
    """The (cell, order) options of each cell, the first of which changes nothing."""

    option_count: Ints
    first_option: Ints
    cells: Ints
    orders: Ints


def choose_sizes(
    multipliers: LagrangeMultipliers, usage: LimitUsage, is_selected: Mask, period: float
) -> SizingMoves:
    """Return the cheapest size or pin order of each selected gate that has a better one.

    Cells whose minimum clock period exceeds `period` are penalized like those that exceed a limit.
    """
    library, netlist = multipliers.timing.library, multipliers.timing.netlist
    option_count, first_option, cells, orders = _list_alternatives(library)
    gate_multiplier = multipliers.delay.reshape(-1, 4) @ np.ones(4, np.float32)
    smallest = np.array([sizes[0] for sizes in library.sizes])
    can_improve = gate_multiplier * library.tau > NEGLIGIBLE_DELAY_COST * library.nand2_area
    can_improve |= (netlist.cell != smallest[netlist.cell]) | (library.min_period[netlist.cell] > period)
    can_improve |= usage.is_overloaded[::2] | usage.is_overloaded[1::2]
    gates = np.flatnonzero(is_selected & can_improve & (option_count[netlist.cell] > 1))
    if not len(gates):
        return SizingMoves(gates, gates, orders[:0])

    row, offset = expand_rows(option_count[netlist.cell[gates]])
    option = first_option[netlist.cell[gates[row]]] + offset
    options = SizingMoves(gates[row], cells[option], orders[option])
    arc_cost, slew = _evaluate_arcs(multipliers, options, offset > 0)
    unchanged = np.flatnonzero(offset == 0)
    slew[unchanged] = usage.slew.reshape(-1, 2)[gates]
    multiplier = np.maximum(gate_multiplier[options.gates], 1e-20)
    cost = library.area[options.cells] + multipliers.compute_delay_cost(multiplier, arc_cost / multiplier)
    pin_cost, driver_excess = _evaluate_input_pins(multipliers, usage, options)
    excess = np.maximum(_compute_limit_ratios(library, usage, options, slew, period) - 1, 0)
    cost += pin_cost + OVERLOAD_PENALTY * library.nand2_area * (excess + 0.1 * (excess > 0) + driver_excess)
    cost[unchanged] -= 1e-3 * library.nand2_area  # hysteresis

    best = np.flatnonzero((cost == np.minimum.reduceat(cost, unchanged)[row]) & (offset > 0))
    best = best[np.diff(row[best], prepend=-1) > 0]
    return SizingMoves(options.gates[best], options.cells[best], options.orders[best])


def _evaluate_arcs(
    multipliers: LagrangeMultipliers, options: SizingMoves, is_change: Mask
) -> tuple[Floats, Floats]:
    """Return the change in the cost of each option's arcs, and its slew by output (0 unless `is_change`)."""
    timing, tables = multipliers.timing, multipliers.timing.library.tables
    arc_count = tables.arc_count[timing.netlist.cell]
    row, offset = expand_rows(tables.arc_count[options.cells] * is_change)
    arc = (np.cumsum(arc_count) - arc_count)[options.gates][row] + offset
    old_arc, target = timing.arc[arc], timing.arc_target[arc]
    pin = options.orders.ravel()[row * MAX_INPUTS + tables.arc_pin[old_arc]]
    edges = 4 * tables.arc_input_edge + 2 * tables.arc_output + tables.arc_output_edge
    new_arc = tables.arc_number.ravel()[(options.cells[row] * MAX_INPUTS + pin) * 8 + edges[old_arc]]
    value = tables.evaluate_arcs(new_arc, timing.parasitics.load[target], timing.arc_input_slew[arc])
    change = value - timing.arc_table_value[arc]
    cost = multipliers.arc_delay[arc] * change.real + multipliers.arc_slew[arc] * change.imag
    slew = np.zeros(2 * len(is_change), np.float32)
    np.maximum.at(slew, 2 * row + (target >> 1 & 1), value.imag * multipliers.slew_gain[arc])
    return np.bincount(row, cost, len(is_change)).astype(float), slew.reshape(-1, 2)


def _evaluate_input_pins(
    multipliers: LagrangeMultipliers, usage: LimitUsage, options: SizingMoves
) -> tuple[Floats, Floats]:
    """Return the delay cost of each option's pin capacitance, and how far it would overload the drivers."""
    timing, library = multipliers.timing, multipliers.timing.library
    nets = timing.netlist.inputs[options.gates]
    capacitance = library.capacitance[options.cells[:, None], options.orders]
    cost = sum(np.einsum("ij,ij->i", multipliers.load[2 * nets + e], capacitance[..., e]) for e in (0, 1))
    wire_cost = (
        timing.parasitics.branch_resistance[nets] * multipliers.pin.reshape(-1, MAX_INPUTS)[options.gates]
    )
    cost += np.einsum("ij,ij->i", wire_cost, capacitance[..., 0])

    added_load = capacitance[..., 0] - library.capacitance[timing.netlist.cell[options.gates], :, 0]
    ratio_per_load = usage.drive_ratio / np.maximum(usage.load, 1e-9) * (timing.parasitics.fanout > 0)
    headroom = np.maximum(1.02 - usage.drive_ratio, 0)
    return cost, np.maximum(ratio_per_load[nets] * added_load - headroom[nets], 0).sum(axis=1)


def _compute_limit_ratios(
    library: CellLibrary, usage: LimitUsage, options: SizingMoves, slew: Floats, period: float
) -> Floats:
    """Return the largest ratio of a quantity to its limit for each option, given its `slew` by output."""
    gates, cells = options.gates, options.cells
    ratio = usage.load.reshape(-1, 2)[gates] / (LOAD_TARGET * library.max_load[cells])
    ratio = np.maximum(ratio, usage.fanout_load.reshape(-1, 2)[gates] / library.max_fanout[cells])
    ratio = np.maximum(ratio, slew / usage.max_slew.reshape(-1, 2)[gates])
    return np.maximum(np.maximum(ratio[:, 0], ratio[:, 1]), library.min_period[cells] / period)


@cache
def _list_alternatives(library: CellLibrary) -> _Alternatives:
    options, resistance = [], library.drive_resistance.max(axis=(1, 2))
    for cell, (sizes, swaps) in enumerate(zip(library.sizes, library.swaps, strict=True)):
        rank = sum(size < cell for size in sizes)
        adjacent = [size for size in sizes[max(rank - 2, 0) : rank + 3] if size != cell]
        # The next stronger size keeps an overloaded gate from stalling among many sizes of equal drive.
        stronger = [size for size in sizes if resistance[size] < 0.8 * resistance[cell]]
        adjacent += [size for size in stronger[:1] if size not in adjacent]
        options.append([(size, _IDENTITY_ORDER) for size in (cell, *adjacent)])
        options[-1] += [(cell, (*swap, *_IDENTITY_ORDER[len(swap) :])) for swap in swaps]
    count = np.array([len(cell_options) for cell_options in options], np.int32)
    cells, orders = zip(*(option for cell_options in options for option in cell_options), strict=True)
    return _Alternatives(
        count, np.cumsum(count) - count, np.array(cells, np.int32), np.array(orders, np.int32)
    )
