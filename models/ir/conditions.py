"""The conditions that a branch or a conditional `Sum` can test.

Every consumer matches `Condition` exhaustively and ends in `assert_never`, so mypy reports each one that
lacks a case for a new class.
"""

from dataclasses import dataclass

from models.ir.operands import Flag


@dataclass(frozen=True)
class InputValid:
    """The valid signal of the input `port` is high."""

    port: str


@dataclass(frozen=True)
class ModePinHigh:
    """The mode pin `pin` was high when the operation started."""

    pin: str


@dataclass(frozen=True)
class CurveSelected:
    """`curve_select` was `curve_index` when the operation started."""

    curve_index: int


@dataclass(frozen=True)
class OperationStarted:
    """An operation was requested. This is false while the program runs only to zeroize after a reset."""


@dataclass(frozen=True)
class DividerIdle:
    """No division is in progress, so `QUOTIENT` holds the last result."""


@dataclass(frozen=True)
class GeneratorIdle:
    """The nonce generator has finished its last script."""


@dataclass(frozen=True)
class DigitNonzero:
    """The current digit of `recoder` is not zero."""

    recoder: int


@dataclass(frozen=True)
class DigitNegative:
    """The current digit of `recoder` is negative."""

    recoder: int


@dataclass(frozen=True)
class CounterBitSet:
    """The bit of `mask` that the loop counter indexes is 1."""

    mask: int


@dataclass(frozen=True)
class LoopContinues:
    """The loop counter is not zero. Testing this condition decrements the counter."""


@dataclass(frozen=True)
class KeySlotValid:
    """The current slot of the key cache holds a complete table."""


type Condition = (
    Flag
    | InputValid
    | ModePinHigh
    | CurveSelected
    | OperationStarted
    | DividerIdle
    | GeneratorIdle
    | DigitNonzero
    | DigitNegative
    | CounterBitSet
    | LoopContinues
    | KeySlotValid
)
