"""The timing harness: a flip-flop on every port bit of a design."""

from dse.flows.fpga.family import FpgaPrimitives
from dse.flows.fpga.netlist import FpgaNetlist
from dse.flows.word_netlist import Bit

#: The `src` attribute and the unit name of the harness's cells.
HARNESS_UNIT = "harness"


def add_harness(netlist: FpgaNetlist, primitives: FpgaPrimitives) -> int:
    """Register each port bit of `netlist` except `clk`, and return the number of flip-flops added.

    nextpnr does not time paths at pins, and a core has more port bits than a package has pins, so the inputs
    become a shift register. The harness is added after synthesis, which therefore cannot optimise against it.
    """
    ports = dict(netlist.ports)
    clock_port = ports.pop("clk")
    [clock] = clock_port["bits"]
    netlist.source_location = HARNESS_UNIT
    serial_input = netlist.add_net()
    previous_stage: Bit = serial_input
    for port in ports.values():
        for bit in port["bits"]:
            if port["direction"] == "input":
                primitives.add_flip_flop(netlist, clock, previous_stage, bit)
                previous_stage = bit
            else:
                primitives.add_flip_flop(netlist, clock, bit, netlist.add_net())
    netlist.ports = {"clk": clock_port, "serial": {"direction": "input", "bits": [serial_input]}}
    return sum(len(port["bits"]) for port in ports.values())
