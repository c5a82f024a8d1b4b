"""The operations of the IR. The same set is used from the trace down to the microcode.

All arithmetic other than a product is a `Sum`: a move, a comparison, a table lookup and a transfer to
another unit differ only in their operands and their destination.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal, Self, cast

from models.ecc.nonce_generator import CLEAR_SCRIPT, GeneratorScript, HashTiming
from models.ir.conditions import Condition
from models.ir.operands import AnyRegister, Destination, KeyCacheWord, Operand, TableLookup, UnitRegister
from models.ir.resources import GENERATOR, KEY_CACHE, LOOP_COUNTER, Resource, UnitState, get_resources

#: The largest constant that becomes a coefficient of a `Sum` (shifted rows in hardware) and not a `Product`.
MAX_COEFFICIENT = 16

#: Maps each register to its replacement, which is of the same class.
type RegisterRenaming = Mapping[AnyRegister, AnyRegister]
type KeyCacheAction = Literal["next", "claim", "seal"]


@dataclass(frozen=True, eq=False)
class Op:
    """An operation reads `operands` when it is issued, and writes `destination` after its latency."""

    destination: Destination | None = None
    operands: tuple[Operand, ...] = ()
    #: The name of the only functional unit that may execute it, or None for any.
    unit_name: str | None = None
    #: In a core with several curves, the curve whose number format applies. None is the widest format.
    curve_index: int | None = None

    def get_reads(self) -> list[Resource]:
        """Return the resources read, including those that address the destination."""
        addressed = [self.destination] if isinstance(self.destination, KeyCacheWord) else []
        return [resource for operand in (*self.operands, *addressed) for resource in get_resources(operand)]

    def get_writes(self) -> list[Resource]:
        return [KEY_CACHE] if isinstance(self.destination, KeyCacheWord) else get_resources(self.destination)

    def rename_registers(self, renaming: RegisterRenaming) -> Self:
        return replace(
            self,
            destination=rename_operand(self.destination, renaming),
            operands=tuple(rename_operand(operand, renaming) for operand in self.operands),
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class Product(Op):
    """a·b / `radix` + `addend_coefficient`·c (mod `modulus`). `radix` is 1 outside the Montgomery domain."""

    modulus: int
    radix: int = 1
    addend_coefficient: int = 0

    @property
    def is_square(self) -> bool:
        return self.operands[0] is self.operands[1]


@dataclass(frozen=True, eq=False, kw_only=True)
class Sum(Op):
    """Σ coefficient·operand: exact if `modulus` is None, and otherwise any representative mod `modulus`.

    If `selector` holds, `alternative_coefficients` replace `coefficients`. Both take the same time, so a
    conditional negation or subtraction needs no branch.
    """

    coefficients: tuple[int, ...] = (1,)
    modulus: int | None = None
    selector: Condition | None = None
    alternative_coefficients: tuple[int, ...] = ()

    @property
    def coefficient_sets(self) -> tuple[tuple[int, ...], ...]:
        return (self.coefficients, self.alternative_coefficients) if self.selector else (self.coefficients,)

    @property
    def is_move(self) -> bool:
        return self.coefficient_sets == ((1,),) and self.modulus is None

    def get_reads(self) -> list[Resource]:
        return [*super().get_reads(), *get_resources(self.selector)]

    def rename_registers(self, renaming: RegisterRenaming) -> Self:
        selector = rename_operand(self.selector, renaming)
        return replace(super().rename_registers(renaming), selector=selector)


@dataclass(frozen=True, eq=False, kw_only=True)
class FullReduction(Op):
    """The operand's representative in [0, `modulus`). Range analysis expands this pseudo-op into sums."""

    modulus: int


@dataclass(frozen=True, eq=False, kw_only=True)
class AcceptInput(Op):
    """Complete the handshake of the input `port`. The operands are the registers copied from it first."""

    port: str

    def get_writes(self) -> list[Resource]:
        return [UnitState("handshake", self.port)]


@dataclass(frozen=True, eq=False, kw_only=True)
class LoadLoopCounter(Op):
    initial_value: int

    def get_writes(self) -> list[Resource]:
        return [LOOP_COUNTER]


@dataclass(frozen=True, eq=False, kw_only=True)
class AdvanceRecoder(Op):
    """Make `recoder` output its next digit or, if `is_preparing`, precompute one more digit."""

    recoder: int
    is_preparing: bool = False

    def get_reads(self) -> list[Resource]:
        return [UnitState("recoder scalars", self.recoder)]

    def get_writes(self) -> list[Resource]:
        scalars = self.get_reads()
        return scalars if self.is_preparing else [*scalars, UnitState("recoder digit", self.recoder)]


@dataclass(frozen=True, eq=False, kw_only=True)
class KeyCacheOp(Op):
    """Control the key cache.

    `next` selects the next slot, `claim` selects and invalidates the least recently filled one, and `seal`
    marks the current slot valid.
    """

    action: KeyCacheAction

    def get_writes(self) -> list[Resource]:
        return [KEY_CACHE]


@dataclass(frozen=True, eq=False, kw_only=True)
class GeneratorOp(Op):
    """Start `script` in the nonce generator, whose hash has `hash_timing`. The pipeline must be empty."""

    script: GeneratorScript
    hash_timing: HashTiming

    @property
    def latency(self) -> int:
        """The cycles until `GeneratorIdle` is valid. For a clear, until K and V are zero too."""
        return self.hash_timing.CLEAR_CYCLES + 3 if self.script == CLEAR_SCRIPT else 2

    @property
    def busy_cycles(self) -> int:
        """The cycles after `latency` for which `GeneratorIdle` is false."""
        return self.script.count_cycles(self.hash_timing)

    def get_writes(self) -> list[Resource]:
        return [GENERATOR]


def select_generator_output(order_bits: int) -> UnitRegister:
    """Return the operand that holds the `order_bits` bits that the last `GeneratorOp` output."""
    return UnitRegister("random", width=order_bits)


def rename_operand[T: Operand | Destination | Condition | None](operand: T, renaming: RegisterRenaming) -> T:
    """Return `operand` with each register in it replaced according to `renaming`."""
    if isinstance(operand, TableLookup):
        entries = tuple(rename_operand(entry, renaming) for entry in operand.entries)
        return cast(T, TableLookup(entries, operand.recoder, operand.stride))
    return cast(T, renaming.get(operand, operand)) if isinstance(operand, AnyRegister) else operand
