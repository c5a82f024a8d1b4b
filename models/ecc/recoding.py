"""Scalar recodings: digit sequences, most significant first, whose digits index a table of points."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import product
from typing import ClassVar, NamedTuple


class Digit(NamedTuple):
    """A nonzero digit: the index of a table entry, and whether that entry is negated."""

    entry: int
    negative: bool = False


@dataclass(frozen=True)
class Recoding(ABC):
    """A recoding of `scalar_count` scalars of `bits` bits each."""

    bits: int
    scalar_count: ClassVar[int] = 1
    #: Whether digits are computed least significant first, and so in a pass before the main loop.
    needs_precomputation: ClassVar[bool] = False

    @property
    @abstractmethod
    def digit_count(self) -> int:
        """The number of digits."""

    @property
    @abstractmethod
    def entry_count(self) -> int:
        """The number of table entries that the digits index."""

    @property
    @abstractmethod
    def density(self) -> Fraction:
        """The asymptotic mean fraction of nonzero digits."""

    @property
    def max_nonzero_digits(self) -> int:
        """An upper bound on the number of nonzero digits."""
        return self.digit_count

    @abstractmethod
    def recode_scalars(self, *scalars: int) -> list[Digit | None]:
        """Return the `digit_count` digits of `scalars`, with None for a zero digit."""


#: The multiples (of G, of Q) that the entries of a joint table hold.
JOINT_ENTRIES = ((1, 0), (0, 1), (1, 1), (1, -1))


def encode_joint_digit(first: int, second: int) -> Digit | None:
    """Return the digit that selects `first`·G + `second`·Q from a joint table."""
    if (first, second) in JOINT_ENTRIES:
        return Digit(JOINT_ENTRIES.index((first, second)))
    return Digit(JOINT_ENTRIES.index((-first, -second)), negative=True) if first or second else None


@dataclass(frozen=True)
class ShamirRecoding(Recoding):
    """Shamir's trick: each digit pairs one bit of each of two scalars."""

    scalar_count = 2

    @property
    def digit_count(self) -> int:
        return self.bits

    @property
    def entry_count(self) -> int:
        return 3

    @property
    def density(self) -> Fraction:
        return Fraction(3, 4)

    def recode_scalars(self, *scalars: int) -> list[Digit | None]:
        return [
            encode_joint_digit(*(scalar >> i & 1 for scalar in scalars)) for i in reversed(range(self.bits))
        ]


@dataclass(frozen=True)
class JointSparseRecoding(Recoding):
    """Solinas's joint sparse form (JSF): of any three consecutive columns, at least one is zero."""

    scalar_count = 2
    needs_precomputation = True

    @property
    def digit_count(self) -> int:
        return self.bits + 1

    @property
    def entry_count(self) -> int:
        return len(JOINT_ENTRIES)

    @property
    def density(self) -> Fraction:
        return Fraction(1, 2)

    @property
    def max_nonzero_digits(self) -> int:
        return self.digit_count - self.digit_count // 3

    @staticmethod
    def recode_column(first: int, second: int) -> tuple[int, int]:
        """Return the least significant digits of `first` and `second`, from the low three bits of each."""

        def recode_digit(scalar: int, other: int) -> int:
            if scalar % 2 == 0:
                return 0
            naf_digit = 2 - scalar % 4
            return -naf_digit if scalar % 8 in (3, 5) and other % 4 == 2 else naf_digit

        return recode_digit(first, second), recode_digit(second, first)

    def recode_scalars(self, *scalars: int) -> list[Digit | None]:
        first, second = scalars
        columns = []
        for _ in range(self.digit_count):
            low_first, low_second = self.recode_column(first, second)
            columns.append(encode_joint_digit(low_first, low_second))
            first, second = (first - low_first) // 2, (second - low_second) // 2
        return columns[::-1]


@dataclass(frozen=True)
class SlidingWindowRecoding(Recoding):
    """Odd digits of magnitude below 2^(width − 1), as sparse as the width-w NAF but computed left to right.

    This is the wMOF of Okeya, Schmidt-Samoa, Spahn and Takagi. It needs no storage beside the scalar.
    A window starts where two adjacent bits differ, spans `width` positions and has one nonzero digit.
    """

    width: int

    @property
    def digit_count(self) -> int:
        return self.bits + 1

    @property
    def entry_count(self) -> int:
        return 2 ** (self.width - 2)

    @property
    def density(self) -> Fraction:
        return Fraction(1, self.width + 1)

    @property
    def max_nonzero_digits(self) -> int:
        return -(-self.digit_count // self.width)

    def recode_window(self, bits: int) -> tuple[Digit, int]:
        """Return the digit of the `width` + 1 `bits` of a window, and its offset from the window's start."""
        booth = (bits + 1) // 2 - (bits >> self.width << self.width)
        trailing_zeros = (booth & -booth).bit_length() - 1
        return Digit(abs(booth) >> trailing_zeros + 1, booth < 0), self.width - 1 - trailing_zeros

    def recode_scalars(self, *scalars: int) -> list[Digit | None]:
        padded = scalars[0] << self.width
        digits: list[Digit | None] = [None] * self.digit_count
        position = 0
        while position < self.digit_count:
            bits = padded >> self.bits - position & 2 ** (self.width + 1) - 1
            if bits >> self.width - 1 in (0b01, 0b10):
                digit, offset = self.recode_window(bits)
                digits[position + offset] = digit
                position += self.width
            else:
                position += 1
        return digits


@dataclass(frozen=True)
class RegularRecoding(Recoding):
    """One odd digit of magnitude below 2^width for each `width` bits, so that no digit is zero.

    Each bit b is read as 2b − 1, so the digits of K represent 2K − (2^span − 1).
    To represent a scalar k, recode K = (k + 2^span − 1) / 2 mod n.
    """

    width: int

    @property
    def digit_count(self) -> int:
        return -(-self.bits // self.width)

    @property
    def entry_count(self) -> int:
        return 2 ** (self.width - 1)

    @property
    def density(self) -> Fraction:
        return Fraction(1)

    @property
    def span(self) -> int:
        return self.width * self.digit_count

    def recode_scalars(self, *scalars: int) -> list[Digit | None]:
        mask = 2**self.width - 1
        odd_digits = [
            2 * (scalars[0] >> self.width * i & mask) - mask for i in reversed(range(self.digit_count))
        ]
        return [Digit(abs(digit) // 2, digit < 0) for digit in odd_digits]


@dataclass(frozen=True)
class CombRecoding(Recoding):
    """Hamburg's signed combs. A digit is `teeth` bits, `spacing` apart, read as in `RegularRecoding`.

    Each column has a digit for each comb, the lowest comb first. A digit's sign is that of its top tooth,
    and bit i of its entry says that teeth i and i + 1 differ.
    """

    teeth: int
    combs: int

    @property
    def spacing(self) -> int:
        return -(-self.bits // (self.teeth * self.combs))

    @property
    def span(self) -> int:
        return self.spacing * self.teeth * self.combs

    @property
    def digit_count(self) -> int:
        return self.spacing * self.combs

    @property
    def entry_count(self) -> int:
        return 2 ** (self.teeth - 1)

    @property
    def density(self) -> Fraction:
        return Fraction(1)

    def get_tooth_positions(self, comb: int) -> range:
        """Return the bit positions of the teeth of comb number `comb` in the last column."""
        return range(0, self.span, self.spacing)[comb * self.teeth :][: self.teeth]

    def generate_table_multiples(self, comb: int) -> Iterator[list[int]]:
        """Yield the multiples in the table of comb number `comb`, once for each tooth that is added."""
        first, *others = self.get_tooth_positions(comb)
        entries = [2**first]
        yield entries
        for position in others:
            entries = [2**position + sign * entry for sign in (1, -1) for entry in entries]
            yield entries

    def recode_scalars(self, *scalars: int) -> list[Digit | None]:
        digits: list[Digit | None] = []
        for column, comb in product(reversed(range(self.spacing)), range(self.combs)):
            bits = sum(
                (scalars[0] >> position + column & 1) << i
                for i, position in enumerate(self.get_tooth_positions(comb))
            )
            digits.append(Digit((bits ^ bits >> 1) % self.entry_count, bits < self.entry_count))
        return digits
