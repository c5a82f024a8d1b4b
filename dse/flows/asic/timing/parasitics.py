"""The load on each net, from its sinks and the wire-load model.

Each sink has its own equal branch of the wire. OpenSTA assumes this balanced tree whatever a library's
`tree_type`, unless the constraints set operating conditions.
"""

import numpy as np

from dse.flows.asic.arrays import Floats, Ints, Mask
from dse.flows.asic.liberty.library import CellLibrary
from dse.flows.asic.netlist import GateNetlist

#: A π model whose capacitance near the driver is below this fraction of the far one has none, as in OpenSTA.
_MIN_NEAR_LOAD = 1e-3


class NetParasitics:
    """The loads of `netlist` in `library`. Arrays by net edge are indexed by 2 × net + edge."""

    def __init__(self, netlist: GateNetlist, library: CellLibrary) -> None:
        net_count, model = 2 * len(netlist), library.wire_load
        #: Each timed input pin, as gate × MAX_INPUTS + pin, and its net.
        self.pins, self.pin_net = netlist.list_timed_pins()
        #: By gate × MAX_INPUTS + pin, and edge.
        self.pin_capacitance = library.capacitance[netlist.cell].reshape(-1, 2)
        #: By net.
        self.fanout = np.bincount(self.pin_net, minlength=net_count)
        fanouts = np.arange(self.fanout.max() + 1)
        branch_length = (model.compute_length(fanouts) * (fanouts > 0) / np.maximum(fanouts, 1))[self.fanout]
        #: By net, in ns/fF and fF.
        self.branch_resistance = (branch_length * model.resistance * 1e-3).astype(np.float32)
        self._branch_capacitance = (branch_length * model.capacitance).astype(np.float32)
        self._branch_loads = (
            self.pin_capacitance[self.pins] + self._branch_capacitance[self.pin_net, None]
        ).T
        #: By net edge.
        self.load = (self._sum_branches(1) + library.output_capacitance[netlist.cell].ravel()).astype(
            np.float32
        )

    def compute_elmore_delay(self, net_edge: Ints, pin: Ints) -> Floats:
        """Return the Elmore delay from the driver of each `net_edge` to its sink `pin`."""
        net = net_edge >> 1
        capacitance = self.pin_capacitance.ravel()[2 * pin + (net_edge & 1)]
        return self.branch_resistance[net] * (self._branch_capacitance[net] + capacitance)

    def reduce_to_pi_models(self) -> tuple[Floats, Floats, Mask]:
        """Reduce each net edge's tree by its admittance moments (O'Brien and Savarino, 1989).

        Return the π model's resistance, the resistance that gives the whole load the same Elmore delay, and
        whether the model has capacitance near the driver.
        """
        resistance, load = np.repeat(self.branch_resistance, 2), np.maximum(self.load, 1e-9)
        squares, cubes = (np.maximum(self._sum_branches(power), 1e-30) for power in (2, 3))
        far_load = squares * squares / cubes
        pi_resistance = resistance * (cubes / squares) ** 2 / squares * (far_load > 1e-9)
        return pi_resistance, resistance * squares / (load * load), load > far_load * (1 + _MIN_NEAR_LOAD)

    def _sum_branches(self, power: int) -> Floats:
        sums = [np.bincount(self.pin_net, loads**power, len(self.fanout)) for loads in self._branch_loads]
        return np.stack(sums, axis=1).ravel()
