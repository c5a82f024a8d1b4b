"""What the estimates take from a cell library: the energy of its basic cells, and its SRAM macros."""

from collections import Counter
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from dse.flows.asic.liberty.cells import CellRole
from dse.flows.asic.target import LibertyTarget
from dse.power.tables import CellPower, PinPower, load_power_library
from dse.rtl.source import Rtl

_NAND2_TRUTH_TABLE = 0b0111
#: The number of NAND2 inputs, with their wires, that a typical net drives.
_TYPICAL_FANOUT = 3
_NJ_PER_FJ = 1e-6


@dataclass(frozen=True)
class CellEnergies:
    """The nJ in which the energy of the logic outside the measured units is counted."""

    #: One edge at the output of the smallest NAND2, under a typical load.
    gate_toggle: float
    #: One clock cycle of the smallest flip-flop.
    flop_cycle: float


@dataclass(frozen=True)
class MacroCosts:
    """The SRAM macros of one core."""

    area_um2: float = 0
    leakage_mw: float = 0
    #: The nJ of one cycle of their clock pins, averaged over the library's conditions.
    cycle_nj: float = 0


def read_cell_energies(target: LibertyTarget) -> CellEnergies | None:
    """Return the energies of the basic cells of `target`, or None if it has no power tables for them."""
    library, power = target.library, load_power_library(target)
    gate, flop = library.find_gate(2, _NAND2_TRUTH_TABLE), library.find_clocked_cell(CellRole.FLOP)
    if gate is None or flop is None:
        return None
    gate_name, flop_name = library.cells[gate].name, library.cells[flop].name
    if power.defects.keys() & {gate_name, flop_name}:
        return None
    output = power.cells[gate_name].pins[library.interfaces[gate].outputs[0]]
    load = _TYPICAL_FANOUT * float(library.capacitance[gate, :2].mean())
    load += library.wire_load.compute_capacitance(np.array([_TYPICAL_FANOUT])).item()
    slew = float(np.mean(library.estimate_slew(gate, np.array([load]))))
    gate_fj = (_compute_cycle_fj(output, load, slew) + load * output.voltage**2) / 2
    clock = power.cells[flop_name].pins[library.interfaces[flop].inputs[0]]
    flop_fj = _compute_cycle_fj(clock) + float(library.capacitance[flop, 0].mean()) * clock.voltage**2
    return CellEnergies(_NJ_PER_FJ * gate_fj, _NJ_PER_FJ * flop_fj)


def read_macro_costs(target: LibertyTarget, rtl: Rtl) -> MacroCosts:
    """Return the costs of the macros that the flow picks for `rtl`. Raise `Impossible` if none fit."""
    counts, macros = sum(target.count_macros(rtl).values(), Counter[str]()), target.corner_library.macros
    power = load_power_library(target)
    # A core whose macro has no power data gets no measured energy either.
    cells = {name: power.cells[name] for name in counts if name not in power.defects}
    return MacroCosts(
        sum(count * macros[name].area for name, count in counts.items()),
        sum(counts[name] * _compute_leakage_mw(cell) for name, cell in cells.items()),
        sum(
            counts[name] * _NJ_PER_FJ * _compute_cycle_fj(cell.pins[macros[name].pins.clock])
            for name, cell in cells.items()
        ),
    )


def _compute_cycle_fj(pin: PinPower, load: float = 0, slew: float = 0) -> float:
    """Return the internal energy of a rise and a fall of `pin`: for each supply, the mean of its arcs."""
    energies: dict[tuple[str, int], list[float]] = {}
    for arc in pin.arcs:
        for edge, table in enumerate(arc.tables):
            if table:
                energy = table.interpolate(np.array([load]), np.array([slew])).item()
                energies.setdefault((arc.supply, edge), []).append(energy)
    return sum(map(fmean, energies.values()))


def _compute_leakage_mw(cell: CellPower) -> float:
    return sum(fmean([*filter(None, states.values())] or [0]) for states in cell.leakage.values())
