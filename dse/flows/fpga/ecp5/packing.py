"""Packing of small LUTs into the carry chains that they feed, which saves a LUT and a wire delay for each.

In one half of a CCU2C with D high, the propagate signal is a function of A, B and C, and the generate signal
is a function of A and B. An inverted, gated or conditionally negated operand fits into these functions.
"""

from collections.abc import Mapping
from itertools import product
from typing import NamedTuple

from dse.flows.fpga.netlist import FpgaNetlist
from dse.flows.word_netlist import Bit, Operation


class _ChainOperand(NamedTuple):
    """The net `bit`, or, if `lut` is given, the function of that LUT's inputs that drives it."""

    bit: Bit
    lut: Operation | None = None

    @property
    def input_nets(self) -> list[Bit]:
        bits = self.lut.iter_input_bits() if self.lut else [self.bit]
        return [bit for bit in bits if isinstance(bit, int)]

    def evaluate_bit(self, net_values: Mapping[Bit, int]) -> int:
        if not self.lut:
            return net_values[self.bit]
        row = sum(net_values[self.lut.inputs[port][0]] << index for index, port in enumerate("ABCD"))
        return self.lut.number("INIT") >> row & 1


def pack_luts_into_chains(netlist: FpgaNetlist) -> None:
    """Merge LUTs into the CCU2C cells that read them where they fit, and remove the LUTs left unread."""
    luts = {cell.outputs[0]: cell for cell in netlist.find_cells("LUT4")}
    for cell, half in product(netlist.find_cells("CCU2C"), "01"):
        a, b = cell.inputs[f"A{half}"][0], cell.inputs[f"B{half}"][0]
        packed_a, packed_b = _ChainOperand(a, luts.get(a)), _ChainOperand(b, luts.get(b))
        for operands in ((packed_a, packed_b), (packed_a, _ChainOperand(b)), (_ChainOperand(a), packed_b)):
            x, y = sorted(operands, key=lambda operand: len(operand.input_nets))
            nets = list(dict.fromkeys(x.input_nets + y.input_nets))
            if (x.lut or y.lut) and len(nets) <= 3 and len(x.input_nets) <= 2:
                _configure_half(cell, half, nets, x, y)
                break
    fanouts = netlist.count_fanouts()
    for bit, lut in luts.items():
        if not fanouts[bit]:
            del netlist.cells[lut.name]


def _configure_half(cell: Operation, half: str, nets: list[Bit], x: _ChainOperand, y: _ChainOperand) -> None:
    """Connect `nets` to one `half` of `cell`, and make it propagate on `x` XOR `y` and generate `x`."""
    for port, bit in zip("ABC", [*nets, "1", "1", "1"], strict=False):
        cell.inputs[f"{port}{half}"] = [bit]
    truth_table = 0
    for row in range(16):
        net_values = {"0": 0, "x": 0, "1": 1} | {net: row >> index & 1 for index, net in enumerate(nets)}
        generate = x.evaluate_bit(net_values)
        truth_table |= (generate ^ y.evaluate_bit(net_values) if row >= 8 else generate) << row
    cell.parameters[f"INIT{half}"] = f"{truth_table:016b}"
