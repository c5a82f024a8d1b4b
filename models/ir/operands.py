"""The operands that an operation reads and the destinations that it writes."""

from dataclasses import dataclass


@dataclass(frozen=True, eq=False)
class VirtualRegister:
    """A data register, compared by identity. After register allocation, `index` is its physical number."""

    index: int


@dataclass(frozen=True, eq=False)
class Flag:
    """A one-bit register, compared by identity. A `Sum` writes 1 to it if the sum is negative."""

    index: int


@dataclass(frozen=True)
class InputSlice:
    """Integer number `part` of the input port `name`. Part 0 is the most significant."""

    name: str
    part: int = 0


@dataclass(frozen=True)
class UnitRegister(InputSlice):
    """The low `width` bits of a register outside the register file, which is read like an input port.

    It is an input or the output of the nonce generator or, if `is_output`, number `part` of the output port
    `name`. The generator's inputs are destinations too.
    """

    width: int = 0
    is_output: bool = False

    @property
    def identifier(self) -> str:
        suffix = f"{self.part}_readback" if self.is_output else ""
        return f"stored_{self.name}{suffix}_{self.width}"


#: The divider's result, which is read like an input port.
QUOTIENT = InputSlice("quotient")


@dataclass(frozen=True)
class OutputSlice:
    """Integer number `part` of the output port `name`. Part 0 is the most significant."""

    name: str
    part: int


@dataclass(frozen=True)
class TableLookup:
    """`entries[stride·counter + entry]`, for the loop counter and the current digit of `recoder`."""

    entries: tuple[VirtualRegister | int, ...]
    recoder: int
    stride: int = 0


@dataclass(frozen=True)
class KeyCacheWord:
    """A word in the current slot of the key cache, which persists across operations.

    Its address is `base` + `counter_stride`·counter, plus the entry that `recoder` selects, if any.
    """

    base: int
    counter_stride: int = 0
    recoder: int | None = None


@dataclass(frozen=True)
class RecoderScalar:
    """The register of `recoder` that holds scalar number `lane`."""

    recoder: int
    lane: int = 0


@dataclass(frozen=True)
class DividerNumerator:
    """The divider's numerator register."""


@dataclass(frozen=True)
class DividerDenominator:
    """The divider's denominator register. A write starts the division mod `modulus`."""

    modulus: int


#: Not a `type` statement, so that `isinstance` accepts it.
AnyRegister = VirtualRegister | Flag
type Operand = VirtualRegister | int | InputSlice | TableLookup | KeyCacheWord
type Destination = (
    VirtualRegister
    | Flag
    | KeyCacheWord
    | OutputSlice
    | UnitRegister
    | RecoderScalar
    | DividerNumerator
    | DividerDenominator
)
