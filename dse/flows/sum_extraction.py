"""Extraction of multi-operand sums from trees of word-level arithmetic cells.

A result that feeds only one addition needs no adder of its own: its terms join the outer sum, provided that
truncating it to its width cannot change that sum. This module decides which cells merge. Each flow then
builds the merged sum from its own primitives.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from dse.flows.word_netlist import Bit, WordCell

#: The sign of each operand of an additive cell, by `WordCell.kind`.
OPERAND_SIGNS = {"add": {"A": 1, "B": 1}, "sub": {"A": 1, "B": -1}, "neg": {"A": -1}}
ARITHMETIC_KINDS = (*OPERAND_SIGNS, "mul")


@dataclass(frozen=True)
class BitVector:
    """An integer as bits, least significant first, in two's complement if `is_signed`.

    The bits 0 and 1 are constants. A greater value is a variable: a net number or a literal.
    """

    bits: tuple[int, ...]
    is_signed: bool = False

    def trim_extension(self) -> BitVector:
        """Return the same value without its zero extension or sign extension."""
        bits, signed = list(self.bits), self.is_signed and self.bits[-1:] != (0,)
        while bits and (bits[-2:-1] == bits[-1:] if signed else bits[-1] == 0):
            bits.pop()
        return BitVector(tuple(bits), signed)

    def get_bit(self, index: int) -> int:
        """Return the bit at `index`, which is 0 below the vector and its extension above it."""
        if 0 <= index < len(self.bits):
            return self.bits[index]
        return self.bits[-1] if self.is_signed and index > 0 else 0

    def iter_weights(self) -> Iterator[tuple[int, int]]:
        """Yield (bit, weight) pairs. The weight of a sign bit is negative."""
        sign_index = len(self.bits) - 1 if self.is_signed else None
        for index, bit in enumerate(self.bits):
            yield bit, -(1 << index) if index == sign_index else 1 << index

    def compute_bounds(self) -> tuple[int, int]:
        """Return the minimum and the maximum value, taking the variable bits to be independent."""
        constant = sum(weight for bit, weight in self.iter_weights() if bit == 1)
        variable_weights = [weight for bit, weight in self.iter_weights() if bit > 1]
        return (
            constant + sum(weight for weight in variable_weights if weight < 0),
            constant + sum(weight for weight in variable_weights if weight > 0),
        )


ONE = BitVector((1,))


@dataclass(frozen=True)
class ProductTerm:
    """The product `a` × `b` × `scale`, where `scale` is a power of two or its negative."""

    a: BitVector
    b: BitVector = ONE
    scale: int = 1

    def scale_by(self, factor: int) -> ProductTerm:
        return ProductTerm(self.a, self.b, self.scale * factor)

    def compute_bounds(self) -> tuple[int, int]:
        """Return the minimum and the maximum value."""
        corners = [x * y * self.scale for x in self.a.compute_bounds() for y in self.b.compute_bounds()]
        return min(corners), max(corners)


@dataclass(frozen=True)
class InnerSum:
    """An arithmetic `cell` whose result is read only as bits `start` to `end` - 1 of one operand."""

    cell: WordCell
    start: int
    end: int
    #: Whether all the operand's bits from `end` up are copies of bit `end` - 1.
    is_extended: bool
    operand_width: int

    def can_merge(self, terms: Iterable[ProductTerm], is_signed: bool, sum_width: int) -> bool:
        """Return whether the exact sum of `terms` may replace the cell's truncated result.

        `is_signed` is the signedness of the operand, which matters only modulo 2^`sum_width`.
        """
        if self.end >= sum_width:
            return True
        # The terms equal the result only modulo 2^n, but a value in the range of n bits equals it exactly.
        bounds = [term.compute_bounds() for term in terms]
        minimum, maximum = sum(low for low, _ in bounds), sum(high for _, high in bounds)
        modulus = 1 << self.end - self.start
        if not self.is_extended and not (is_signed and self.end == self.operand_width):
            return minimum >= 0 and maximum < modulus
        if is_signed or self.operand_width >= sum_width:
            return -modulus <= 2 * minimum and 2 * maximum < modulus
        return minimum >= 0 and 2 * maximum < modulus

    def clear_bits(self, operand: list[Bit]) -> None:
        """Replace the result and its sign extension by zeros in `operand`."""
        end = self.operand_width if self.is_extended else self.end
        operand[self.start : end] = ["0"] * (end - self.start)


class InnerSumFinder:
    """Finds the results of arithmetic `cells` inside operands. `fanouts` counts the readers of each net."""

    def __init__(self, cells: Iterable[WordCell], fanouts: Counter[Bit]) -> None:
        self._cells_by_lsb = {cell.outputs[0]: cell for cell in cells if cell.kind in ARITHMETIC_KINDS}
        self._fanouts = fanouts

    def find_inner_sums(self, operand: Sequence[Bit]) -> Iterator[InnerSum]:
        """Yield each arithmetic result that is read in `operand` and nowhere else, lowest first."""
        for start, bit in enumerate(operand):
            if (cell := self._cells_by_lsb.get(bit)) is None:
                continue
            result, end = cell.outputs, start
            while end < min(len(operand), start + len(result)) and operand[end] == result[end - start]:
                end += 1
            is_extended = set(operand[end:]) == {operand[end - 1]}
            read_counts = Counter(operand[start:] if is_extended else operand[start:end])
            if all(self._fanouts[net] == read_counts[net] for net in result):
                yield InnerSum(cell, start, end, is_extended, len(operand))
