"""Switching energy, internal energy and leakage from the activity of each net, by OpenSTA's method.

A `when` condition is weighted by its probability, with the cell's pins taken as independent. The toggles of
an output are shared among its arcs by how often each input toggles while the output is sensitive to it.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from dse.flows.asic.annotations import CellAnnotations
from dse.flows.asic.arrays import Floats, Mask
from dse.flows.asic.liberty.functions import compute_truth_table, find_variables
from dse.power.netlist_reader import InstanceGroup, StructuralNetlist
from dse.power.tables import CellPower, PinPower, PowerArc


@dataclass(frozen=True)
class NetActivity:
    #: By net: the mean toggles in a cycle, and the fraction of the time for which it is high.
    toggle_rate: Floats
    duty: Floats


@dataclass(frozen=True)
class PowerAnalysis:
    """The figures of a replicated core's nets and cells are those of all its copies together."""

    #: By net, the fJ of one toggle, in its driver and its sinks.
    toggle_energy: NDArray[np.float64]
    #: By instance: the dynamic fJ in a cycle, and the leakage in mW.
    cycle_energy: NDArray[np.float64]
    leakage: NDArray[np.float64]


class PowerModel:
    """The power of `netlist`, whose clock nets, `is_clock_net`, are ideal and so have no slew.

    `output_pins` has the pins or buses of each cell, in the order of `annotations`.
    """

    def __init__(
        self,
        netlist: StructuralNetlist,
        annotations: CellAnnotations,
        output_pins: Mapping[str, Sequence[str]],
        cells: Mapping[str, CellPower],
        is_clock_net: Mask,
    ) -> None:
        self._netlist, self._cells = netlist, cells
        self._load, self.slews = np.zeros(netlist.net_count), np.zeros((netlist.net_count, 2))
        for group in netlist.groups:
            for output, pin in enumerate(output_pins[group.cell]):
                nets = group.get_bus_nets(pin).T
                self._load[nets] = annotations.load[group.instances, output].max(axis=1)
                self.slews[nets] = annotations.slew[group.instances, output]
        targets, sources = netlist.assignments.T
        for _ in netlist.modules:  # A core's output passes through one assignment in each module.
            self.slews[targets] = self.slews[sources]
        self.slews[is_clock_net] = 0

    def analyze_activity(self, activity: NetActivity) -> PowerAnalysis:
        netlist = self._netlist
        result = PowerAnalysis(np.zeros(netlist.net_count), *np.zeros((2, len(netlist.instance_names))))
        for group in netlist.groups:
            cell = self._cells[group.cell]
            states = _StateProbabilities(cell, group, activity.duty)
            for name, nets in group.nets.items():
                pin = cell.pins.get(name) or cell.pins[re.sub(r"\[\d+\]$", "", name)]
                if pin.is_output:
                    energy = self._compute_output_energy(group, name, pin, states, activity)
                else:
                    energy = self._compute_input_energy(group, name, pin, states)
                energy *= netlist.copy_counts[group.instances]
                np.add.at(result.toggle_energy, nets, energy)
                result.cycle_energy[group.instances] += energy * activity.toggle_rate[nets]
            for leakages in cell.leakage.values():
                conditions = [condition for condition in leakages if condition]
                for condition, leakage in leakages.items():
                    rows = states.find_rows(condition, conditions)
                    result.leakage[group.instances] += leakage * states.compute_probability(rows)
        result.leakage[:] *= netlist.copy_counts
        return result

    def _compute_input_energy(
        self, group: InstanceGroup, name: str, pin: PinPower, states: _StateProbabilities
    ) -> Floats:
        """Return the mean energy of an edge at the input `name` of each instance of `group`."""
        nets = group.nets[name]
        energy = np.zeros(len(nets))
        for edge in (0, 1):
            for arc, rows in _iter_edge_arcs(pin, edge, states):
                table = arc.tables[edge]
                assert table
                probability = states.compute_probability(rows)
                energy += probability * table.interpolate(np.zeros(len(nets)), self.slews[nets, edge]) / 2
        return energy

    def _compute_output_energy(
        self,
        group: InstanceGroup,
        name: str,
        pin: PinPower,
        states: _StateProbabilities,
        activity: NetActivity,
    ) -> Floats:
        """Return the mean energy of an edge at the output `name`, with that of charging its load."""
        load = self._load[group.nets[name]]
        energy = load * pin.voltage**2 / 2
        for edge in (0, 1):
            # By supply: the sum of the arcs' weights, and that of their weighted energies.
            sums: dict[str, Floats] = defaultdict(lambda: np.zeros((2, len(load))))
            for arc, rows in _iter_edge_arcs(pin, edge, states):
                if (table := arc.tables[edge]) and (sources := group.nets.get(arc.related_pin)) is not None:
                    weight = states.compute_sensitivity(name, arc.related_pin, rows)
                    weight = weight * activity.toggle_rate[sources]
                    slew = self.slews[sources, edge ^ arc.is_inverting]
                    sums[arc.supply] += [weight, weight * table.interpolate(load, slew)]
            for weight, weighted_energy in sums.values():
                energy += np.divide(weighted_energy, 2 * weight, out=np.zeros(len(load)), where=weight > 0)
        return energy


class _StateProbabilities:
    """For each instance of `group`, the probability of each combination of values on its pins."""

    def __init__(self, cell: CellPower, group: InstanceGroup, duty: Floats) -> None:
        functions = {
            name: pin.function
            for name, pin in cell.pins.items()
            if pin.is_output and pin.function and group.nets.keys() >= set(find_variables(pin.function))
        }
        expressions = [arc.condition for pin in cell.pins.values() for arc in pin.arcs]
        expressions += [*functions.values(), *(text for states in cell.leakage.values() for text in states)]
        names = {name for expression in set(expressions) for name in find_variables(expression)}
        #: The independent pins. A combinational output follows from them.
        self._variables = sorted(names & group.nets.keys() - functions.keys())
        self._functions, self._rows = functions, dict[str, Mask]()
        self._probabilities = np.ones((len(group.instances), 1), np.float32)
        for name in self._variables:
            high = self._probabilities * duty[group.nets[name], None].astype(np.float32)
            self._probabilities = np.hstack([self._probabilities - high, high])

    def find_rows(self, condition: str, other_conditions: list[str]) -> Mask:
        """Return the combinations that satisfy `condition` or, if it is "", none of `other_conditions`."""
        if condition:
            return self._evaluate_expression(condition)
        return ~np.any([self._evaluate_expression(text) for text in ("0", *other_conditions)], axis=0)

    def compute_probability(self, rows: Mask) -> Floats:
        return self._probabilities @ rows.astype(np.float32)

    def compute_sensitivity(self, output: str, source: str, rows: Mask) -> Floats:
        """Return the probability of those of `rows` in which an edge of `source` changes `output`."""
        if source not in find_variables(self._functions.get(output, "")) or source not in self._variables:
            return self.compute_probability(rows) / 2
        values = self._evaluate_expression(output)
        flipped = values[np.arange(len(values)) ^ 1 << self._variables.index(source)]
        return self.compute_probability(rows & (values != flipped))

    def _evaluate_expression(self, expression: str) -> Mask:
        if expression not in self._rows:
            expanded = expression
            for _ in self._functions:  # One output can be a function of another.
                expanded = re.sub(r"\w+", self._expand_output, expanded)
            table = compute_truth_table(expanded, self._variables) or 0
            self._rows[expression] = np.array(
                [table >> r & 1 for r in range(1 << len(self._variables))], bool
            )
        return self._rows[expression]

    def _expand_output(self, name: re.Match[str]) -> str:
        return f"({self._functions[name[0]]})" if name[0] in self._functions else name[0]


def _iter_edge_arcs(pin: PinPower, edge: int, states: _StateProbabilities) -> Iterator[tuple[PowerArc, Mask]]:
    """Yield each arc of `pin` that has a table for `edge`, with the combinations to which it applies."""
    arcs = [arc for arc in pin.arcs if arc.tables[edge]]
    for arc in arcs:
        others = [other.condition for other in arcs if other.condition and other[:2] == arc[:2]]
        yield arc, states.find_rows(arc.condition, others)
