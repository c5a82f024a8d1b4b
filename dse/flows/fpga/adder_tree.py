"""Multi-operand addition on carry chains.

A carry chain removes a bit from a sum for one LUT, where a full adder takes two. Cascaded chains also
ripple concurrently, and on the ECP5 a carry propagates about 50 bits in the delay of one LUT and its wire.
So a sum is a tree of chains, in which each level halves the height of the columns.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from dse.flows.fpga.family import FpgaPrimitives
from dse.flows.fpga.netlist import FpgaNetlist


class TimedBit(NamedTuple):
    #: The approximate arrival time in ns. Early bits are added first.
    arrival_time: float
    bit: int


#: The bits of each weight, from 2⁰ up.
type BitColumns = list[list[TimedBit]]

_ZERO = TimedBit(0, 0)


@dataclass
class _CarryChain:
    first_column: int
    carry_in: int
    arrival_time: float
    operand_pairs: list[tuple[int, int]] = field(default_factory=list)

    def append_column(self, pending: list[TimedBit]) -> None:
        """Move the last two bits of `pending` into the chain, padding with zeros."""
        a, b = (pending.pop() if pending else _ZERO for _ in range(2))
        self.operand_pairs.append((a.bit, b.bit))
        self.arrival_time = max(self.arrival_time, a.arrival_time, b.arrival_time)


def build_adder_tree(netlist: FpgaNetlist, primitives: FpgaPrimitives, columns: BitColumns) -> list[int]:
    """Add the cells that sum `columns` to `netlist`, and return one result bit for each column."""
    while (height := max(map(len, columns))) > 1:
        chains, columns = _allocate_chains(columns, (height + 1) // 2)
        for chain in chains:
            if len(chain.operand_pairs) < primitives.min_chain_length:
                bits = _build_gate_adder(netlist, chain.operand_pairs, chain.carry_in)
            else:
                bits = primitives.add_carry_chain(netlist, chain.operand_pairs, chain.carry_in)
            for column, bit in zip(columns[chain.first_column :], bits, strict=False):
                column.append(TimedBit(chain.arrival_time + 1, bit))
    return [column[0].bit if column else 0 for column in columns]


def _allocate_chains(columns: BitColumns, target_height: int) -> tuple[list[_CarryChain], BitColumns]:
    """Return the chains that reduce `columns` to `target_height` bits, and the bits that enter none.

    As in a Dadda tree, a chain starts only in a column that would otherwise exceed `target_height`.
    """
    remaining: BitColumns = []
    chains: list[_CarryChain] = []
    active: list[_CarryChain] = []
    for index, column in enumerate(columns):
        pending = sorted(column, key=lambda timed_bit: -timed_bit.arrival_time)
        # Each active chain outputs one bit in this column: a sum bit if it continues, or else its carry.
        height, continuing = len(active), []
        for chain in active:
            if len(pending) > 1 or (pending and height == target_height):
                chain.append_column(pending)
                continuing.append(chain)
        while height + len(pending) > target_height and len(pending) > 1:
            carry_in = pending.pop() if len(pending) % 2 else _ZERO
            chain = _CarryChain(index, carry_in.bit, carry_in.arrival_time)
            chain.append_column(pending)
            chains.append(chain)
            continuing.append(chain)
            height += 1
        remaining.append(pending)
        active = continuing
    return chains, remaining


def _build_gate_adder(
    netlist: FpgaNetlist, operand_pairs: Sequence[tuple[int, int]], carry: int
) -> list[int]:
    """Add a ripple-carry adder of generic gates, and return its sum bits followed by its carry out."""
    sum_bits = []
    for a, b in operand_pairs:
        propagate = netlist.add_gate("XOR", a, b)
        sum_bits.append(netlist.add_gate("XOR", propagate, carry))
        carry = netlist.add_gate("MUX", a, carry, propagate)
    return [*sum_bits, carry]
