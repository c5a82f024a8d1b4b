"""Word-serial arithmetic, as step sequences for one multiply-accumulate (MAC) unit.

Numbers are in two's complement, so a subtraction needs no multiple of the modulus. A product is a Montgomery
product by product scanning (column by column). Its schedule is derived from the modulus: a zero word of the
modulus takes no step.

A quotient word normally takes a product by −1/m, for which the pipeline drains twice. Scaling avoids that:
m·(−1/m mod 2^width) is ≡ −1, so for that multiple of m the quotient word is the column's low word. It is one
word longer than m, so the last quotient word still uses m itself, and the result grows by less than m.
"""

from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cache
from typing import NamedTuple

#: A word that step i stores can be read by step i + STORE_TO_LOAD_LATENCY.
STORE_TO_LOAD_LATENCY = 5


class LeftOperandSelect(IntEnum):
    """The left factor of a step."""

    ZERO = 0
    OPERAND = 1  # Word `i` of the first operand.
    QUOTIENT = 2  # Word `i` of the Montgomery quotient.
    COEFFICIENT = 3  # The coefficient of operand `i`.


class AccumulatorMode(IntEnum):
    """How a step's product updates the accumulator."""

    ADD = 0
    CARRY = 1  # Shift the accumulator right by one word, then add.
    CLEAR = 2  # Clear the accumulator, then add.
    BYPASS = 3  # Hold the accumulator, and store the product's low word as quotient word `i`.


class WordDestination(IntEnum):
    """Where the accumulator's low word is stored after a step. Each destination is written in word order."""

    NONE = 0
    RESULT = 1
    QUOTIENT = 2


class MacStep(NamedTuple):
    """One cycle of the MAC unit.

    `x` selects the left factor. The right factor is `constant` if the left is a quotient word, and otherwise
    word `j` of an operand. The default step is a no-op.
    """

    x: LeftOperandSelect = LeftOperandSelect.ZERO
    i: int = 0
    j: int = 0
    constant: int = 0
    accumulator_mode: AccumulatorMode = AccumulatorMode.ADD
    store: WordDestination = WordDestination.NONE


@dataclass(frozen=True)
class LimbFormat:
    """The representation of a number as `count` words of `width` bits."""

    width: int
    count: int
    #: Whether a product omits the steps that the modulus makes trivial (Tanik's optimisation).
    skip_trivial_products: bool = True
    #: Whether a product may use a scaled modulus. It does for each modulus where that takes fewer steps.
    allows_scaling: bool = False

    @property
    def radix(self) -> int:
        """The Montgomery radix R."""
        return 2 ** (self.width * self.count)

    def split_unsigned(self, number: int) -> list[int]:
        """Return the words of `number`, least significant first."""
        return [number >> self.width * index & 2**self.width - 1 for index in range(self.count)]

    def split_signed(self, number: int) -> list[int]:
        """Return `number` as digits in [−2^(width − 1), 2^(width − 1)), in which a run of ones is zeros."""
        half = 2 ** (self.width - 1)
        bias = sum(half << self.width * index for index in range(self.count))
        return [word - half for word in self.split_unsigned(number + bias)]


@cache
def schedule_sum(limb_format: LimbFormat, term_count: int) -> tuple[MacStep, ...]:
    """Return the steps of a linear combination of `term_count` operands."""
    steps: list[MacStep] = []
    for j in range(limb_format.count):
        column = [MacStep(LeftOperandSelect.COEFFICIENT, term, j) for term in range(term_count)]
        _append_column(steps, column, WordDestination.RESULT)
    return tuple(steps)


@cache
def schedule_product(limb_format: LimbFormat, modulus: int) -> tuple[MacStep, ...]:
    """Return the steps of (a·b + q·`modulus`) / R, where q makes each low column sum to zero."""
    return _schedule_columns(limb_format, _choose_column_moduli(limb_format, modulus))


@cache
def _choose_column_moduli(limb_format: LimbFormat, modulus: int) -> tuple[int, ...]:
    """Return the multiple of `modulus` that each quotient word multiplies."""
    candidates = [(modulus,) * limb_format.count]
    if limb_format.allows_scaling:
        scaled_modulus = modulus * (-pow(modulus, -1, 2**limb_format.width) % 2**limb_format.width)
        candidates.append((scaled_modulus,) * (limb_format.count - 1) + (modulus,))
    return min(candidates, key=lambda moduli: len(_schedule_columns(limb_format, moduli)))


def _schedule_columns(limb_format: LimbFormat, moduli: tuple[int, ...]) -> tuple[MacStep, ...]:
    """Return the steps of a product in which quotient word i multiplies `moduli[i]`."""
    count, long_format = limb_format.count, replace(limb_format, count=limb_format.count + 1)
    digits = [
        (limb_format if modulus == moduli[-1] else long_format).split_signed(modulus) for modulus in moduli
    ]
    no_op = MacStep()
    steps: list[MacStep] = []
    quotient_ready: list[int] = []  # For each quotient word, the first step that can read it.
    for k in range(2 * count):
        indices = range(max(0, k - count + 1), min(k + 1, count))
        column = [MacStep(LeftOperandSelect.OPERAND, i, k - i) for i in indices]
        for i in range(min(k, count)):
            if k - i < len(digits[i]) and (digits[i][k - i] or not limb_format.skip_trivial_products):
                column += [no_op] * (quotient_ready[i] - len(steps) - len(column))
                column.append(MacStep(LeftOperandSelect.QUOTIENT, i, constant=digits[i][k - i]))
        destination = WordDestination.QUOTIENT if k < count else WordDestination.RESULT
        _append_column(steps, column or [no_op], destination)
        if k >= count:
            continue
        quotient_factor = limb_format.split_signed(-pow(moduli[k], -1, 2**limb_format.width))[0]
        # For m ≡ −1 a column's low word is the quotient word, and adding q·m₀ would only clear that word.
        has_trivial_quotient = limb_format.skip_trivial_products and quotient_factor == 1
        if not has_trivial_quotient:
            select, bypass = LeftOperandSelect.QUOTIENT, AccumulatorMode.BYPASS
            steps += [no_op] * (STORE_TO_LOAD_LATENCY - 1)
            steps.append(MacStep(select, k, constant=quotient_factor, accumulator_mode=bypass))
            steps += [no_op] * (STORE_TO_LOAD_LATENCY - 2)
            steps.append(MacStep(select, k, constant=digits[k][0]))
        quotient_ready.append(len(steps) - 1 + (STORE_TO_LOAD_LATENCY if has_trivial_quotient else 0))
    return tuple(steps)


def _append_column(steps: list[MacStep], column: list[MacStep], destination: WordDestination) -> None:
    """Append `column` to `steps`. Its first step takes the carry, and its last stores to `destination`."""
    mode = AccumulatorMode.CARRY if steps else AccumulatorMode.CLEAR
    column[0] = column[0]._replace(accumulator_mode=mode)
    column[-1] = column[-1]._replace(store=destination)
    steps += column


def compute_latency(steps: tuple[MacStep, ...]) -> int:
    """Return the cycles from the start of `steps` to the earliest start of a dependent operation.

    No operation reads word j of an operand before its own step j.
    """
    store_cycles = [cycle for cycle, step in enumerate(steps) if step.store == WordDestination.RESULT]
    return max(len(steps), *(cycle + STORE_TO_LOAD_LATENCY - j for j, cycle in enumerate(store_cycles)))


def compute_product_range(limb_format: LimbFormat, modulus: int, low: int, high: int) -> tuple[int, int]:
    """Return the minimum and maximum Montgomery product mod `modulus`, given `low` ≤ a·b ≤ `high`."""
    radix, width, moduli = limb_format.radix, limb_format.width, _choose_column_moduli(limb_format, modulus)
    max_multiple = sum((2**width - 1) * multiple << width * index for index, multiple in enumerate(moduli))
    return -(-low // radix), (high + max_multiple) // radix
