"""Reduction by folding, derived from the modulus m together with a bound on its result.

With L the bit length of m, the high bits (those of weight 2^L and above) are replaced by their residues
mod m. For a sparse prime the residues are a few shifted copies of those bits: Solinas, "Generalized
Mersenne numbers" (1999). For any other prime they come from lookup tables. The result is congruent to the
input and a few bits longer than m.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

from models.arithmetic.signed_digits import recode_signed_digits

#: The number of high bits that index one lookup table.
TABLE_INDEX_BITS = 4


class SolinasTerm(NamedTuple):
    """The slice of `length` high bits from bit `start`, multiplied by `sign`·2^`shift`."""

    start: int
    length: int
    shift: int
    sign: int


@cache
def _compute_bit_residue(modulus: int, bit: int) -> dict[int, int]:
    """Return a value congruent to 2^(L + `bit`) mod `modulus`, as {bit position below L: coefficient}."""
    modulus_bits = modulus.bit_length()
    if bit == 0:
        coefficients: Counter[int] = Counter()
        for sign, shift in recode_signed_digits(2**modulus_bits - modulus):
            coefficients[shift] += sign
        return coefficients
    previous = _compute_bit_residue(modulus, bit - 1)
    coefficients = Counter({position + 1: k for position, k in previous.items()})
    overflow = coefficients.pop(modulus_bits, 0)
    for position, k in _compute_bit_residue(modulus, 0).items():
        coefficients[position] += overflow * k
    return {position: k for position, k in coefficients.items() if k}


@cache
def _compute_residue_range(modulus: int, bit_count: int) -> tuple[int, int]:
    """Return the minimum and maximum of the Solinas fold of `bit_count` high bits."""
    residues = [
        sum(k << position for position, k in _compute_bit_residue(modulus, bit).items())
        for bit in range(bit_count)
    ]
    return sum(value for value in residues if value < 0), sum(value for value in residues if value > 0)


@cache
def is_sparse(modulus: int) -> bool:
    """Return whether Solinas reduction suits `modulus`.

    It does if 2^L − m has at most 8 signed digits, and a double-length product folds into a range of 16m.
    """
    modulus_bits = modulus.bit_length()
    if len(recode_signed_digits(2**modulus_bits - modulus)) > 8:
        return False
    minimum, maximum = _compute_residue_range(modulus, modulus_bits + 8)
    return maximum - minimum <= 16 * modulus


@cache
def derive_solinas_terms(modulus: int, bit_count: int) -> list[SolinasTerm]:
    """Return the terms that fold `bit_count` high bits mod `modulus`.

    Adjacent bits with the same sign and displacement are merged into one term.
    """
    terms: list[SolinasTerm] = []
    # The terms that include the previous bit: (sign, displacement, digit shift) → index in `terms`.
    open_terms: dict[tuple[int, int, int], int] = {}
    for bit in range(bit_count):
        keys = [
            (sign, position + shift - bit, shift)
            for position, k in sorted(_compute_bit_residue(modulus, bit).items())
            for sign, shift in recode_signed_digits(k)
        ]
        open_terms = {key: open_terms.get(key, -1) for key in keys}
        for key, index in open_terms.items():
            if index < 0:
                sign, displacement, _ = key
                open_terms[key] = len(terms)
                terms.append(SolinasTerm(bit, 1, bit + displacement, sign))
            else:
                terms[index] = terms[index]._replace(length=terms[index].length + 1)
    return terms


@dataclass(frozen=True)
class FoldingReduction:
    """The fold mod m = `modulus` of a sum of non-negative rows, where row i is below 2^`tops[i]`."""

    modulus: int
    tops: Sequence[int]
    #: Use lookup tables even if the modulus is sparse.
    force_tables: bool = False

    @property
    def is_solinas(self) -> bool:
        return is_sparse(self.modulus) and not self.force_tables

    @property
    def modulus_bits(self) -> int:
        return self.modulus.bit_length()

    @property
    def high_widths(self) -> list[int]:
        """The width of each row's high part. With tables, the parts are summed first and give one width."""
        widths = [top - self.modulus_bits for top in self.tops if top > self.modulus_bits]
        if self.is_solinas or not widths:
            return widths
        return [sum(2**width - 1 for width in widths).bit_length()]

    def compute_tables(self, bit_count: int) -> list[list[int]]:
        """Return one table of residues for each group of `TABLE_INDEX_BITS` among `bit_count` high bits."""
        return [
            [
                (index << self.modulus_bits + start) % self.modulus
                for index in range(2 ** min(TABLE_INDEX_BITS, bit_count - start))
            ]
            for start in range(0, bit_count, TABLE_INDEX_BITS)
        ]

    @cached_property
    def offset(self) -> int:
        """The smallest multiple of m that keeps the result non-negative."""
        if not self.is_solinas:
            return 0
        minimum = sum(_compute_residue_range(self.modulus, width)[0] for width in self.high_widths)
        return -(minimum // self.modulus) * self.modulus

    @cached_property
    def largest(self) -> int:
        """The inclusive upper bound on the result, including `offset`."""
        if self.is_solinas:
            high = sum(_compute_residue_range(self.modulus, width)[1] for width in self.high_widths)
        else:
            high = sum(max(table) for width in self.high_widths for table in self.compute_tables(width))
        return sum(2 ** min(top, self.modulus_bits) - 1 for top in self.tops) + high + self.offset
