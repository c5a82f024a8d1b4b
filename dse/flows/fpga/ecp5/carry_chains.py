"""Carry chains of CCU2C cells, each of which adds two columns."""

from collections.abc import Sequence

from dse.flows.fpga.netlist import FpgaNetlist

#: The parameters with which each half of a CCU2C adds its inputs A and B, when C and D are high.
_ADDER_PARAMETERS = {
    "INIT0": f"{0x666A:016b}",
    "INIT1": f"{0x666A:016b}",
    "INJECT1_0": "NO",
    "INJECT1_1": "NO",
}
_UNUSED_INPUTS = dict.fromkeys(("C0", "D0", "C1", "D1"), 1)


def add_carry_chain(netlist: FpgaNetlist, operand_pairs: Sequence[tuple[int, int]], carry: int) -> list[int]:
    """Add a chain that sums `operand_pairs` and `carry`, and return its sum bits and then its carry out."""
    # The carry leaves the chain as the sum bit of an additional column of zeros.
    padded = [*operand_pairs, (0, 0), (0, 0)]
    sum_bits: list[int] = []
    for (a0, b0), (a1, b1) in zip(padded[::2], padded[1::2], strict=False):
        inputs = {"CIN": carry, "A0": a0, "B0": b0, "A1": a1, "B1": b1, **_UNUSED_INPUTS}
        outputs = {port: netlist.add_net() for port in ("S0", "S1", "COUT")}
        netlist.add_cell("CCU2C", inputs, outputs, **_ADDER_PARAMETERS)
        sum_bits += [outputs["S0"], outputs["S1"]]
        carry = outputs["COUT"]
    return sum_bits[: len(operand_pairs) + 1]
