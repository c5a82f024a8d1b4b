"""The cost, in area, of a unit of delay, slew or load at each point of a netlist.

This is Lagrangian relaxation (Chen, Chu and Wong, 1999). The multiplier of the clock period flows back from
the endpoints, and divides at each gate among its inputs, most to those that have been the latest.
Each change to the netlist can then be evaluated locally: as its area, plus delays times their multipliers.
"""

import numpy as np

from dse.flows.asic.arrays import Floats
from dse.flows.asic.liberty.cells import MAX_INPUTS
from dse.flows.asic.timing.sta import StaticTimingAnalysis

#: As a fraction of the period: a signal this much earlier than another gets 1/e of the other's share.
SOFTMAX_TEMPERATURE = 0.05
#: The fraction of that difference that is added to a pin's log-weight in each iteration, and its lower bound.
STEP_SIZE, MIN_LOG_WEIGHT = 0.2, -5
#: The derivative of a setup time with respect to the data's slew.
_SETUP_SLEW_SLOPE = 0.25


class LagrangeMultipliers:
    """The multipliers of one iteration, in area per ns or per fF. Computing them updates `log_weight`.

    `period_multiplier` is the area per ns of the period. A path that slows by `trust_region`, a fraction of
    the period, has its multiplier grow by a factor of e.
    """

    def __init__(self, timing: StaticTimingAnalysis, period_multiplier: float, trust_region: float) -> None:
        self.timing = timing
        self._trust_region_ns = trust_region * timing.path_period
        edge_count, pin_count = len(timing.slew), timing.netlist.log_weight.size
        arc_share, endpoint_share = self._update_shares()
        endpoint_multiplier = endpoint_share * period_multiplier
        #: By net edge.
        self.delay = np.bincount(timing.endpoint_source, endpoint_multiplier, edge_count).astype(np.float32)
        self.slew = self.delay * _SETUP_SLEW_SLOPE
        # Only the worst slew into a net counts, but an arc that comes close to it may soon be the worst.
        slew_share = (timing.arc_slew / np.maximum(timing.slew[timing.arc_target], 1e-9)).clip(1e-3) ** 8
        slew_share /= np.bincount(timing.arc_target, slew_share, edge_count).astype(np.float32)[
            timing.arc_target
        ]
        #: By arc: the ratio of its slew to that in its table, which the wire's resistance sets.
        self.slew_gain = np.maximum(timing.arc_slew, 1e-9) / np.maximum(timing.arc_table_value.imag, 1e-9)
        slew_share *= self.slew_gain
        #: By arc, for the delay and the slew in its table.
        self.arc_delay, self.arc_slew = np.zeros((2, len(timing.arc)), np.float32)
        for level in reversed(timing.levels):
            source, target, slope = (
                timing.arc_source[level],
                timing.arc_target[level],
                timing.arc_slew_slope[level],
            )
            delay = self.arc_delay[level] = self.delay.take(target) * arc_share[level]
            slew = self.arc_slew[level] = self.slew.take(target) * slew_share[level]
            np.add.at(self.delay, source, delay)
            np.add.at(self.slew, source, np.maximum(delay * slope.real + slew * slope.imag, 0))
        slope = timing.arc_load_slope
        #: By net edge.
        self.load = np.bincount(
            timing.arc_target, self.arc_delay * slope.real + self.arc_slew * slope.imag, edge_count
        )
        #: By gate × MAX_INPUTS + pin: the multiplier of a delay of that pin alone.
        self.pin = np.bincount(timing.arc_pin, self.arc_delay * (timing.arc_source > 3), pin_count)
        self.pin += np.bincount(timing.endpoint_pin, endpoint_multiplier, pin_count)

    def _update_shares(self) -> tuple[Floats, Floats]:
        """Return each arc's share of its output's multiplier and each endpoint's of the period's."""
        timing, netlist = self.timing, self.timing.netlist
        scale = np.float32(1 / (SOFTMAX_TEMPERATURE * timing.path_period))
        arrival = timing.arrival
        arc_lateness = (arrival[timing.arc_source] + timing.arc_delay - arrival[timing.arc_target]) * scale
        endpoint_lateness = (timing.endpoint_period - timing.path_period) * scale
        log_weight = netlist.log_weight.ravel()
        arc_share = np.exp(np.maximum(arc_lateness, -20) + log_weight[timing.arc_pin])
        arc_share /= np.bincount(timing.arc_target, arc_share).astype(np.float32)[timing.arc_target]
        endpoint_share = np.exp(np.maximum(endpoint_lateness, -20) + log_weight[timing.endpoint_pin])

        lateness = np.full(log_weight.shape, -np.inf, np.float32)
        np.maximum.at(lateness, timing.arc_pin, arc_lateness)
        lateness[timing.endpoint_pin] = -np.inf
        np.maximum.at(lateness, timing.endpoint_pin, endpoint_lateness)
        updated = (log_weight + STEP_SIZE * lateness).reshape(-1, MAX_INPUTS)
        reference = np.maximum(np.maximum.reduce(list(updated.T)), MIN_LOG_WEIGHT)
        reference[netlist.level == 0] = updated.ravel()[timing.endpoint_pin].max()
        netlist.log_weight = np.clip(updated - reference[:, None], MIN_LOG_WEIGHT, 0)
        return arc_share, endpoint_share / endpoint_share.sum()

    def compute_delay_cost(self, multiplier: Floats, delay: Floats) -> Floats:
        """Return the cost of adding `delay`. It is convex, since a path that slows becomes more critical."""
        return multiplier * self._trust_region_ns * np.expm1(np.minimum(delay / self._trust_region_ns, 30))
