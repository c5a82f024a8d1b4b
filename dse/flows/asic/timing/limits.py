"""The library's limits on slew, capacitance and fanout, checked on every net at every corner."""

from collections.abc import Sequence

import numpy as np

from dse.flows.asic.arrays import Floats
from dse.flows.asic.timing.sta import StaticTimingAnalysis

#: A slew above this fraction of its limit is a violation, since timers differ slightly in their waveforms.
_SLEW_TOLERANCE = 0.98
#: The optimizer aims at these fractions of the limits, so that resizing a neighbor rarely causes a violation.
SLEW_TARGET, LOAD_TARGET = 0.95, 0.97
#: The fraction of their slews to which a gate's inputs are limited if its load cannot be reduced further.
_INPUT_SLEW_REDUCTION = 0.85


class LimitUsage:
    """How close each net is to its limits in `analyses`, one per corner. Slews are those of the first."""

    def __init__(self, analyses: Sequence[StaticTimingAnalysis]) -> None:
        netlist, library, parasitics = analyses[0].netlist, analyses[0].library, analyses[0].parasitics
        self._netlist = netlist
        #: By net, the largest at any corner.
        self.load = np.maximum.reduce([_take_worse_edge(a.parasitics.load) for a in analyses])
        self.fanout_load = np.maximum.reduce([_sum_fanout_loads(analysis) for analysis in analyses])
        slews = [np.maximum(_take_worse_edge(analysis.slew), 1e-9) for analysis in analyses]
        limits = [
            _compute_slew_limits(a) * (slews[0] / slew) for a, slew in zip(analyses, slews, strict=True)
        ]
        #: By net: the slew, and the slew at which it would reach the optimizer's target at some corner.
        self.slew, self.max_slew = slews[0], SLEW_TARGET * np.minimum.reduce(limits)
        #: By net, divided by the limit.
        self.fanout_ratio = self.fanout_load / library.max_fanout[netlist.cell].ravel()
        self._violations = {
            "max_transition": self.slew * SLEW_TARGET > _SLEW_TOLERANCE * self.max_slew,
            "max_capacitance": self.load > 0.9999 * library.max_capacitance[netlist.cell].ravel(),
            "max_fanout": self.fanout_ratio > 1,
        }
        self.violation_count = int(np.logical_or.reduce(list(self._violations.values())).sum())

        gates = np.flatnonzero((self.slew > self.max_slew) & (parasitics.fanout <= 1)) >> 1
        inputs = netlist.inputs[gates[~library.is_clocked[netlist.cell[gates]]]]
        inputs = inputs[self.slew[inputs] > 0.5 * self.max_slew[inputs]]
        self.max_slew[inputs] = np.minimum(self.max_slew[inputs], _INPUT_SLEW_REDUCTION * self.slew[inputs])

        load_ratio = self.load / (LOAD_TARGET * library.max_load[netlist.cell].ravel())
        #: By net: the larger of its load and its slew, each divided by the optimizer's target.
        self.drive_ratio = np.maximum(load_ratio, self.slew / self.max_slew)
        self.is_overloaded = (self.drive_ratio > 1) | (self.fanout_ratio > 1)

    def describe_violations(self) -> str:
        """Return the number of nets that violate each limit, with the driver of one of them."""
        netlist = self._netlist
        return ", ".join(
            f"{limit} on {mask.sum()} of its nets (one is driven by "
            f"{netlist.library.cells[netlist.cell[mask.argmax() >> 1]].name})"
            for limit, mask in self._violations.items()
            if mask.any()
        )


def _take_worse_edge(values: Floats) -> Floats:
    return np.maximum(values[::2], values[1::2])


def _sum_fanout_loads(analysis: StaticTimingAnalysis) -> Floats:
    parasitics = analysis.parasitics
    loads = analysis.library.fanout_load[analysis.netlist.cell].ravel()[parasitics.pins]
    return np.bincount(parasitics.pin_net, loads, len(parasitics.fanout))


def _compute_slew_limits(analysis: StaticTimingAnalysis) -> Floats:
    """Return the least `max_transition` of the driver and the sinks of each net."""
    library, cell, parasitics = analysis.library, analysis.netlist.cell, analysis.parasitics
    limits = library.max_output_transition[cell].ravel()
    np.minimum.at(limits, parasitics.pin_net, library.max_input_transition[cell].ravel()[parasitics.pins])
    return limits
