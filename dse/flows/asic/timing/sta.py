"""Static timing analysis of a whole netlist at one corner, one level of gates at a time.

Times are kept for each edge of each net, at index 2 × net + edge. The clock is ideal for launches and setup
checks, and ports have no external load. Gated clocks are propagated for slews and pulse widths.
"""

from itertools import pairwise

import numpy as np

from dse.flows.asic.arrays import Ints, expand_rows
from dse.flows.asic.liberty.cells import MAX_INPUTS
from dse.flows.asic.liberty.library import INPUT, CellLibrary
from dse.flows.asic.netlist import GateNetlist
from dse.flows.asic.timing.parasitics import NetParasitics
from dse.flows.asic.timing.waveform import RESISTANCE_LOAD_FRACTION, get_waveform_model

#: A pulse ends at the earliest arrival of its closing edge, which is taken as this fraction of the latest.
_EARLY_ARRIVAL_FRACTION = 0.75
#: The slew at a port that another block drives, as a multiple of `CellLibrary.typical_slew`.
_BOUNDARY_SLEW_FACTOR = 3


class StaticTimingAnalysis:
    """The timing of a levelized `netlist` in `library`. `arc_*` arrays have an entry per arc of each gate."""

    def __init__(self, netlist: GateNetlist, library: CellLibrary) -> None:
        self.netlist, self.library = netlist, library
        self.parasitics = NetParasitics(netlist, library)
        self._list_arcs()
        self._propagate_arrivals()
        self._check_endpoints()
        #: The shortest period that meets all paths and the pulse widths of gated clocks.
        self.path_period = float(self.endpoint_period.max(initial=0))
        #: The shortest period that also meets every cell's minimum period and pulse widths.
        self.period = max(self.path_period, float(library.min_period[netlist.cell].max()))

    def _list_arcs(self) -> None:
        library, tables, netlist = self.library, self.library.tables, self.netlist
        self.arc_gate, offset = expand_rows(tables.arc_count[netlist.cell])
        #: The arc's number in the library's tables.
        self.arc = tables.first_arc[netlist.cell][self.arc_gate] + offset
        self.arc_pin = self.arc_gate * MAX_INPUTS + tables.arc_pin[self.arc]
        input_edge = tables.arc_input_edge[self.arc]
        # A launch reads net 0, a constant, which like the ideal clock is at time 0 and has no slew.
        nets = np.where(library.is_clocked[netlist.cell][:, None], 0, netlist.inputs).ravel()
        self.arc_source = 2 * nets[self.arc_pin] + input_edge
        self.arc_target = 4 * self.arc_gate + (2 * tables.arc_output + tables.arc_output_edge)[self.arc]
        self._arc_elmore = self.parasitics.compute_elmore_delay(self.arc_source, self.arc_pin)
        bounds = np.searchsorted(self.arc_gate, np.flatnonzero(np.diff(netlist.level, prepend=-1, append=-1)))
        #: The arcs of each step of the propagation.
        self.levels: list[slice | Ints] = [slice(start, end) for start, end in pairwise(bounds.tolist())]

        # An arc from one output of a gate to its other output needs a step of its own.
        source_output = tables.arc_pin - library.input_count[tables.arc_cell]
        if source_output.max() >= 0:
            source_output = source_output[self.arc]
            is_chained = source_output >= 0
            self.arc_source[is_chained] = (4 * self.arc_gate + 2 * source_output + input_edge)[is_chained]
            self.levels = [
                start + np.flatnonzero(is_chained[start:end] == step)
                for start, end in pairwise(bounds.tolist())
                for step in (False, True)
            ]

    def _propagate_arrivals(self) -> None:
        tables, load = self.library.tables, self.parasitics.load
        #: By net edge: the arrival at the driver, the slew at the sinks, and wire delay per Elmore delay.
        self.arrival, self.slew, self._wire_delay_factor = np.zeros((3, len(load)), np.float32)
        #: The slew at the pin; the time from the pin's net to the output; the output's slew through this arc.
        self.arc_input_slew, self.arc_delay, self.arc_slew = np.zeros((3, len(self.arc)), np.float32)
        #: Delay + j·slew in the tables, and its derivatives with respect to the input slew and to the load.
        self.arc_table_value, self.arc_slew_slope, self.arc_load_slope = np.zeros(
            (3, len(self.arc)), np.complex64
        )
        arc_load = load[self.arc_target]
        row_start, excess_load, first_bucket = tables.locate_load(self.arc, arc_load)

        if is_resistive := self.library.wire_load.resistance > 0:
            waveforms = get_waveform_model(self.library.thresholds)
            pi_resistance, wire_resistance, has_near_load = self.parasitics.reduce_to_pi_models()
            edge = np.arange(len(load)) & 1
            grid_start, row_scale = waveforms.select_grids(edge, has_near_load)
            net_models = np.stack([load, pi_resistance, wire_resistance, row_scale], axis=1, dtype=np.float32)
            resistance_row_start = tables.locate_load(self.arc, arc_load * RESISTANCE_LOAD_FRACTION).row_start
            ports = np.flatnonzero(np.repeat(self.netlist.cell == INPUT, 4))
            self._wire_delay_factor[ports] = waveforms.step_delay[edge[ports]]
            self.slew[ports] = wire_resistance[ports] * load[ports] * waveforms.step_slew[edge[ports]]

        port_arrival = np.repeat(self.netlist.port_delay * (self.netlist.cell == INPUT), 4)
        self.arrival += port_arrival
        self.slew[port_arrival > 0] += _BOUNDARY_SLEW_FACTOR * self.library.typical_slew

        for level in self.levels:
            source, target = self.arc_source[level], self.arc_target[level]
            input_slew = self.arc_input_slew[level] = self.slew.take(source)
            position = tables.locate_slew(first_bucket[level], input_slew)
            value, slew_slope, load_slope = tables.interpolate_arcs(
                row_start[level], excess_load[level], position
            )
            self.arc_table_value[level], self.arc_slew_slope[level] = value, slew_slope
            self.arc_load_slope[level] = load_slope
            delay, slew = value.real, value.imag
            if is_resistive:
                resistance = tables.interpolate_resistance(resistance_row_start[level], position)
                delay, slew, wire_delay_factor = waveforms.apply(
                    value, load_slope, resistance, grid_start.take(target), net_models.take(target, axis=0)
                )
                delay += self._arc_elmore[level] * self._wire_delay_factor.take(source)
                np.maximum.at(self._wire_delay_factor, target, wire_delay_factor.copy())
            self.arc_delay[level], self.arc_slew[level] = delay, slew
            np.maximum.at(self.arrival, target, self.arrival.take(source) + delay)
            np.maximum.at(self.slew, target, self.arc_slew[level])

    def _check_endpoints(self) -> None:
        """Compute the period that each edge at each register pin or output port requires."""
        library, pins = self.library, self.parasitics.pins
        cell, pin = self.netlist.cell[pins // MAX_INPUTS], pins % MAX_INPUTS
        index, edge = np.nonzero(library.tables.check_start[cell, pin] >= 0)
        cell, pin = cell[index], pin[index]
        self.endpoint_pin, source = pins[index], 2 * self.parasitics.pin_net[index] + edge
        self.endpoint_source = source
        wire_delay = (
            self.parasitics.compute_elmore_delay(source, self.endpoint_pin) * self._wire_delay_factor[source]
        )
        period = (
            self.arrival[source]
            + wire_delay
            + self.netlist.port_delay[self.endpoint_pin // MAX_INPUTS]
            + library.tables.evaluate_checks(cell, pin, edge, self.slew[source])
        )
        # A gated pulse lasts half a period, less the difference between the delays of its two edges.
        self._is_pulse_check = library.is_clocked[cell] & (pin == 0)
        closing_arrival = _EARLY_ARRIVAL_FRACTION * self.arrival[source ^ 1]
        self.endpoint_period = np.where(self._is_pulse_check, 2 * (period - closing_arrival), period)

    def trace_critical_path(self) -> list[tuple[int, float]] | None:
        """Return each gate of the worst path with its delay, or None if a clock limit sets the period."""
        if not len(self.endpoint_period):
            return []
        endpoint = self.endpoint_period.argmax()
        if self._is_pulse_check[endpoint] or self.period > self.path_period:
            return None
        edge = int(self.endpoint_source[endpoint])
        path = [(int(self.endpoint_pin[endpoint]) // MAX_INPUTS, self.period - float(self.arrival[edge]))]
        while gate := edge >> 2:
            arcs = np.arange(*np.searchsorted(self.arc_gate, [gate, gate + 1]))
            arcs = arcs[self.arc_target[arcs] == edge]
            if not len(arcs):  # an input port
                return [(gate, 0.0), *reversed(path)]
            arc = arcs[(self.arrival[self.arc_source[arcs]] + self.arc_delay[arcs]).argmax()]
            path.append((gate, float(self.arc_delay[arc])))
            edge = int(self.arc_source[arc])
        return path[::-1]
