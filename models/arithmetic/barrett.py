"""Barrett reduction (CRYPTO 1986): estimate the quotient with a reciprocal of m, and subtract q·m."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from models.arithmetic.signed_digits import recode_signed_digits


@dataclass(frozen=True)
class BarrettReduction:
    """The reduction mod m = `modulus` of a sum of non-negative rows, where row i is below 2^`tops[i]`.

    With L = `modulus_bits`, the sum is low + high·2^L. The estimate q of high·2^L / m has one term for each
    signed digit of the reciprocal: a shifted copy of `high`, truncated to `guard_bits` fractional bits.
    Three truncations (of the reciprocal, the terms and their sum) each lose less than 1, and 1 is added so
    that q is never negative. So high·2^L − q·m + m lies in [0, 3m).
    """

    modulus: int
    tops: Sequence[int]

    @property
    def modulus_bits(self) -> int:
        return self.modulus.bit_length()

    @property
    def high_bits(self) -> int:
        """The width of `high`."""
        return sum(2 ** max(top - self.modulus_bits, 0) - 1 for top in self.tops).bit_length()

    @cached_property
    def _reciprocal_digits(self) -> list[tuple[int, int]]:
        return recode_signed_digits(2 ** (self.modulus_bits + self.high_bits) // self.modulus)

    @property
    def guard_bits(self) -> int:
        """The estimate's fractional bits: enough to absorb one unit of truncation error from each term."""
        return len(self._reciprocal_digits).bit_length()

    @property
    def estimate_terms(self) -> list[tuple[int, int]]:
        """The (sign, left shift) of each copy of `high`. A negative shift truncates."""
        return [(sign, shift - self.high_bits + self.guard_bits) for sign, shift in self._reciprocal_digits]

    @property
    def rounding_constant(self) -> int:
        """The constant added to the terms: 1.0, minus the most that truncating the negative terms adds."""
        return 2**self.guard_bits - sum(sign < 0 for sign, _ in self._reciprocal_digits)

    @property
    def offset(self) -> int:
        """The multiple of m that keeps the result non-negative."""
        return self.modulus

    @property
    def largest(self) -> int:
        """The inclusive upper bound on the result, including `offset`."""
        return sum(2 ** min(top, self.modulus_bits) - 1 for top in self.tops) + 3 * self.modulus - 1
