"""Buffering: initial trees for high-fanout nets, then insertion and removal by cost and by the limits."""

import numpy as np

from dse.flows.asic.arrays import Floats, Ints, Mask, expand_rows, find_group_minima
from dse.flows.asic.liberty.cells import MAX_INPUTS
from dse.flows.asic.netlist import GateNetlist
from dse.flows.asic.optimization.lagrangian import LagrangeMultipliers
from dse.flows.asic.timing.limits import LOAD_TARGET, LimitUsage

#: The sinks of each buffer of an initial tree, unless `max_fanout` allows fewer.
TREE_FANOUT = 24
#: A move must save this much, in GE, so that the next iteration does not undo it.
MIN_GAIN = 0.1


def insert_buffer_trees(netlist: GateNetlist) -> None:
    """Put the sinks of each high-fanout data net behind buffers, grouping sinks of similar depth."""
    library = netlist.library
    max_sinks = library.max_fanout[library.buffers, 0].max() / max(
        float(np.median(library.fanout_load[:, 0])), 1e-9
    )
    tree_fanout = int(np.clip(max_sinks, 2, TREE_FANOUT))
    load = tree_fanout * library.pin_load
    buffer = min(
        library.buffers, key=lambda cell: library.area[cell] * library.estimate_delay(cell, load)[0, 0] ** 2
    )
    while True:
        pins, nets = netlist.list_timed_pins()
        # A gated clock has no deadline, so it gets only the buffers that its limits require.
        is_data = ~library.is_clocked[netlist.cell[pins // MAX_INPUTS]] | (pins % MAX_INPUTS > 0)
        pins, nets = pins[is_data], nets[is_data]
        fanout = np.bincount(nets, minlength=2 * len(netlist))
        large_nets = np.flatnonzero(fanout > tree_fanout)
        if not len(large_nets):
            return
        pins = pins[fanout[nets] > tree_fanout]
        pins = pins[np.argsort(netlist.inputs.ravel()[pins], kind="stable")]
        row, offset = expand_rows(fanout[large_nets])
        counts = -(-fanout[large_nets] // tree_fanout)
        outputs = netlist.add_buffers(np.full(counts.sum(), buffer), np.repeat(large_nets, counts))
        group = (np.cumsum(counts) - counts)[row] + offset * counts[row] // fanout[large_nets][row]
        netlist.inputs.ravel()[pins] = outputs[group]
        netlist.sweep_and_levelize()


class BufferingPass:
    """One iteration's moves on the outputs of the gates that `is_selected` marks.

    No two moves touch the same net. The netlist must be levelized afterwards.
    """

    def __init__(self, multipliers: LagrangeMultipliers, usage: LimitUsage, is_selected: Mask) -> None:
        self._multipliers, self._usage, self._timing = multipliers, usage, multipliers.timing
        self._netlist, self._library = self._timing.netlist, self._timing.library
        self._parasitics = self._timing.parasitics
        #: By net: the multiplier of its delay, and the delay that each fF adds.
        self._net_multiplier = np.maximum(multipliers.delay[::2] + multipliers.delay[1::2], 1e-30).astype(
            float
        )
        self._resistance = (multipliers.load[::2] + multipliers.load[1::2]) / self._net_multiplier
        self._is_movable = np.repeat(is_selected, 2)
        self._is_movable[:2] = False
        self._max_cost = -MIN_GAIN * self._library.nand2_area

    def _compute_cost(
        self, net: Ints, moved_multiplier: Floats, added_load: Floats, added_delay: Floats
    ) -> Floats:
        """Return the cost of `added_load` on `net`, and of `added_delay` to sinks with `moved_multiplier`."""
        driver_delay, compute_cost = self._resistance[net] * added_load, self._multipliers.compute_delay_cost
        other_multiplier = np.maximum(self._net_multiplier[net] - moved_multiplier, 0)
        return compute_cost(moved_multiplier, driver_delay + added_delay) + compute_cost(
            other_multiplier, driver_delay
        )

    def _is_within_limits(
        self, net: Ints, added_load: Floats, added_fanout: Floats, max_slew: Floats
    ) -> Mask:
        """Return whether the driver of each `net` keeps its limits, taking slew as proportional to load."""
        usage, library, driver = self._usage, self._library, (self._netlist.cell[net >> 1], net & 1)
        load = usage.load[net] + added_load
        return (
            (load <= LOAD_TARGET * library.max_load[driver])
            & (usage.slew[net] * load <= max_slew * np.maximum(usage.load[net], 1e-9))
            & (usage.fanout_load[net] + added_fanout <= library.max_fanout[driver])
        )

    def remove_buffers(self) -> None:
        """Remove the buffers that cost more than they save and that no limit requires."""
        timing, usage, library, netlist = self._timing, self._usage, self._library, self._netlist
        gates = np.flatnonzero(np.isin(netlist.cell, library.buffers) & ~netlist.is_boundary_buffer)
        cell, source, output = netlist.cell[gates], netlist.inputs[gates, 0], 2 * gates
        wire, fanout = library.wire_load.compute_capacitance, self._parasitics.fanout
        added_wire = wire(fanout[source] + fanout[output] - 1) - wire(fanout[source]) - wire(fanout[output])
        added_load = usage.load[output] + added_wire - library.capacitance[cell, 0, 0]
        multiplier = self._net_multiplier[output]
        delay = np.zeros(len(gates))
        for after, before in ((2 * output + edge, 2 * source + edge) for edge in (0, 1)):
            delay += (timing.arrival[after] - timing.arrival[before]) / 2
            delay += self._multipliers.slew[after] * (timing.slew[after] - timing.slew[before]) / multiplier
        cost = self._compute_cost(source, multiplier, added_load, -delay) - library.area[cell]
        is_legal = self._is_within_limits(
            source,
            added_load,
            usage.fanout_load[output] - library.fanout_load[cell, 0],
            np.minimum(usage.max_slew[source], usage.max_slew[output]),
        )
        moves = np.flatnonzero((cost < self._max_cost) & is_legal & self._is_movable[source])
        moves = moves[find_group_minima(source[moves], cost[moves])]
        moves = moves[~np.isin(source[moves], output[moves])]
        netlist.redirect_sinks(output[moves], source[moves])
        self._is_movable[source[moves]] = self._is_movable[output[moves]] = False

    def insert_buffers(self) -> None:
        """Move the least critical sinks of a net behind a buffer, if that lowers cost or overload."""
        usage, library, netlist, parasitics = self._usage, self._library, self._netlist, self._parasitics
        max_gain = self._net_multiplier * self._resistance * usage.load
        is_candidate = self._is_movable & (
            (max_gain > 1.5 * library.area[library.buffers[0]]) | usage.is_overloaded
        )
        pins, net = (
            column[is_candidate[parasitics.pin_net]] for column in (parasitics.pins, parasitics.pin_net)
        )
        if not len(pins):
            return
        order = np.lexsort((self._multipliers.pin[pins], net))
        pins, net = pins[order], net[order]
        nets = np.flatnonzero(is_candidate & (parasitics.fanout > 0))
        # Item i stands for the move of its net's sinks up to and including `pins[i]`.
        row, rank = expand_rows(parasitics.fanout[nets])

        def accumulate_by_net(values: Floats) -> Floats:
            total = np.cumsum(values, dtype=float)
            return np.maximum(total - (total - values)[rank == 0][row], values)

        sink_cell = netlist.cell[pins // MAX_INPUTS]
        moved_multiplier = accumulate_by_net(self._multipliers.pin[pins])
        moved_load = accumulate_by_net(parasitics.pin_capacitance[pins].max(axis=1))
        moved_fanout = accumulate_by_net(library.fanout_load[sink_cell, pins % MAX_INPUTS])
        wire, fanout = library.wire_load.compute_capacitance, parasitics.fanout[net]
        buffer_load = moved_load + wire(rank + 1)
        removed_load = moved_load + wire(fanout) - wire(fanout - rank)

        def compute_buffer_cost(cell: int) -> Floats:
            delay = library.intrinsic_delay[cell, 0, 0] + library.drive_resistance[cell, 0, 0] * buffer_load
            cost = self._compute_cost(
                net, moved_multiplier, library.capacitance[cell, 0, 0] - removed_load, delay
            )
            is_legal = (buffer_load <= LOAD_TARGET * library.max_load[cell, 0]) & (
                moved_fanout <= library.max_fanout[cell, 0]
            )
            is_legal &= library.estimate_slew(cell, buffer_load) <= usage.max_slew[net]
            return np.where(is_legal, library.area[cell] + cost, np.inf)

        costs = np.array([compute_buffer_cost(cell) for cell in library.buffers])
        cost, buffer = costs.min(axis=0), np.array(library.buffers)[costs.argmin(axis=0)]

        # An overloaded net takes, at any cost, a move that ends the overload, or else the largest move.
        # One more buffer in series with another would not help it.
        is_in_series = np.isin(sink_cell, library.buffers) | np.isin(netlist.cell[net >> 1], library.buffers)
        is_repair = (
            usage.is_overloaded[net] & np.isfinite(cost) & ((rank > 0) | ((fanout == 1) & ~is_in_series))
        )
        ends_overload = self._is_within_limits(
            net,
            library.capacitance[buffer, 0].max(axis=1) - removed_load,
            library.fanout_load[buffer, 0] - moved_fanout,
            usage.max_slew[net],
        )
        priority = is_repair * (np.where(ends_overload, fanout, rank) + 1.0)
        moves = find_group_minima(net, -priority, cost)
        moves = moves[is_repair[moves] | (cost[moves] < self._max_cost)]
        last_rank, output = np.full(len(nets), -1), np.zeros(len(nets), np.int32)
        last_rank[row[moves]], output[row[moves]] = (
            rank[moves],
            netlist.add_buffers(buffer[moves], net[moves]),
        )
        is_moved = rank <= last_rank[row]
        netlist.inputs.ravel()[pins[is_moved]] = output[row[is_moved]]
        self._is_movable[net[moves]] = False
