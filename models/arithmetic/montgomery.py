"""The schedule of a Montgomery product on one basic multiplier, by coarsely integrated operand scanning.

CIOS is from Koç, Acar and Kaliski, "Analyzing and comparing Montgomery multiplication algorithms" (1996).
For each digit of b, least significant first, a round adds a·digit to the accumulator T, computes the q for
which the low digit of T + q·m is zero, adds q·m, and shifts that digit out.

A sparse prime makes most products in q·m trivial: Tanik, "ECDSA optimizations on an ARM processor for a NIST
curve over GF(p)" (2001). Here the trivial products are derived from the prime, and become shifted
copies of q.
"""

from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

from models.arithmetic.signed_digits import recode_signed_digits


class CiosStepKind(Enum):
    """The product that the basic multiplier computes in a step."""

    IDLE = auto()
    OPERAND = auto()  # A limb of a, times the digit of b.
    QUOTIENT = auto()  # −1/m times the low digit of T, which gives q.
    MODULUS = auto()  # A limb of m, times q.


class CiosStep(NamedTuple):
    kind: CiosStepKind
    limb_index: int = 0
    #: The left factor, unless that is a limb of a.
    constant: int = 0


@dataclass(frozen=True)
class CiosRound:
    """The steps for one digit of b, where a has `limb_count` limbs and `limb_width` ≥ `digit_width`.

    A product reaches T `product_latency` cycles after its step. With `skip_trivial_products`, a product by
    a trivial constant takes no step.
    """

    modulus: int
    limb_width: int
    limb_count: int
    digit_width: int
    product_latency: int
    skip_trivial_products: bool

    @cached_property
    def quotient_factor(self) -> int:
        """−1/m mod 2^digit_width. It is 1 for P-256, and −1 for P-224."""
        return self._select_representative(-pow(self.modulus, -1, 2**self.digit_width), self.digit_width)

    @property
    def has_trivial_quotient(self) -> bool:
        """Whether q is computed without the basic multiplier."""
        return self._is_trivial(self.quotient_factor)

    @cached_property
    def dense_limbs(self) -> dict[int, int]:
        """The limbs of m that need the multiplier, by index. A trivial limb may borrow from the next."""
        remainder, dense_limbs = self.modulus, {}
        for index in range(-(-self.modulus.bit_length() // self.limb_width)):
            limb = self._select_representative(remainder, self.limb_width)
            if not self._is_trivial(limb):
                dense_limbs[index] = limb
            remainder = remainder - limb >> self.limb_width
        return dense_limbs

    @property
    def sparse_part(self) -> int:
        """m minus its `dense_limbs`."""
        return self.modulus - sum(limb << self.limb_width * index for index, limb in self.dense_limbs.items())

    @property
    def quotient_step(self) -> int:
        """The index of the step that computes q: the first for which T contains the lowest product."""
        return 1 if self.has_trivial_quotient else 1 + self.product_latency

    @property
    def sparse_step(self) -> int:
        """The index of the step that also adds q·`sparse_part` to T."""
        return self.quotient_step + (not self.has_trivial_quotient)

    @cached_property
    def steps(self) -> list[CiosStep]:
        """One step for each cycle, with each product scheduled as soon as its factors are available."""
        schedule: dict[int, CiosStep] = {}
        if not self.has_trivial_quotient:
            schedule[self.quotient_step] = CiosStep(CiosStepKind.QUOTIENT, 0, self.quotient_factor)
        quotient_ready = self.quotient_step + self.product_latency + 1
        pending = [(0, CiosStep(CiosStepKind.OPERAND, index)) for index in range(self.limb_count)]
        pending += [
            (quotient_ready, CiosStep(CiosStepKind.MODULUS, index, limb))
            for index, limb in self.dense_limbs.items()
        ]
        for cycle, step in pending:
            while cycle in schedule:
                cycle += 1
            schedule[cycle] = step
        last_cycle = max(*schedule, self.sparse_step)
        return [schedule.get(cycle, CiosStep(CiosStepKind.IDLE)) for cycle in range(last_cycle + 1)]

    def _select_representative(self, number: int, width: int) -> int:
        """Return `number` mod 2^`width`, or that minus 2^`width` if it is trivial and has fewer digits."""
        residue = number % 2**width
        trivial = [candidate for candidate in (residue, residue - 2**width) if self._is_trivial(candidate)]
        return min(trivial, key=lambda candidate: len(recode_signed_digits(candidate)), default=residue)

    def _is_trivial(self, constant: int) -> bool:
        """Return whether `constant` has at most two signed digits, or one for each 32 bits of a long limb."""
        max_digits = max(2, self.limb_width // 32)
        return self.skip_trivial_products and len(recode_signed_digits(constant)) <= max_digits
