"""A program: its control-flow graph of basic blocks, and the same blocks as a tree of structured regions."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from models.ecc.recoding import Recoding
from models.ir.conditions import Condition
from models.ir.interface import CoreInterface
from models.ir.operands import Destination, Flag, Operand, VirtualRegister
from models.ir.ops import Op


@dataclass(eq=False)
class BasicBlock:
    """Straight-line `ops` and a terminator.

    The block returns `verdict` if that is not None. Otherwise it branches to `taken` if `condition` holds,
    and continues with `fallthrough` if not.
    """

    #: The name under which its cycles are reported.
    phase: str
    #: The estimated number of executions per operation, which guides scheduling and coalescing.
    frequency: float
    ops: list[Op] = field(default_factory=list)
    condition: Condition | None = None
    taken: BasicBlock | None = None
    fallthrough: BasicBlock | None = None
    verdict: bool | None = None
    #: Whether it clears all state that held a secret. Its `ops` are generated after register allocation.
    is_zeroization: bool = False
    #: Whether the scheduler gives earlier `ops` priority, because their order needs the fewest registers.
    prefers_source_order: bool = False

    @property
    def successors(self) -> list[BasicBlock]:
        return [block for block in (self.taken, self.fallthrough) if block]


@dataclass
class IfRegion:
    then_region: Region
    else_region: Region
    #: A proven bound on the executions of `then_region` over all iterations of the enclosing loop.
    max_taken: int | None = None


@dataclass
class LoopRegion:
    body: Region
    trip_count: int


class RepeatRegion(LoopRegion):
    """A body that repeats while a flag is set, at most `trip_count` times. It can contain loops and waits."""


type Region = list[BasicBlock | IfRegion | LoopRegion]


@dataclass(eq=False)
class Program:
    """The IR of everything that one core executes. The compiler's passes rewrite it in place."""

    interface: CoreInterface
    #: In layout order. The first is the entry block.
    blocks: list[BasicBlock] = field(default_factory=list)
    #: The blocks nested as in the source, for WCET analysis.
    root_region: Region = field(default_factory=list)
    #: The recoding of each recoder, by recoder index.
    recodings: list[Recoding] = field(default_factory=list)
    #: With several curves, each one's `recodings` by curve index. They differ only in the scalars' length.
    recodings_by_curve: Mapping[int, list[Recoding]] = field(default_factory=dict)
    #: Flags that depend on a secret, but that a branch may test.
    declassified_flags: set[Flag] = field(default_factory=set)
    key_slot_count: int = 0
    words_per_key_slot: int = 0
    #: Debug symbols: the names that a disassembly gives to constants and to the integers on a port.
    symbols: Mapping[Operand | Destination, str] = field(default_factory=dict)
    _register_count: int = field(default=0, init=False)

    def create_register(self) -> VirtualRegister:
        return VirtualRegister(self._allocate_index())

    def create_flag(self) -> Flag:
        return Flag(self._allocate_index())

    def iterate_ops(self) -> Iterator[Op]:
        return (op for block in self.blocks for op in block.ops)

    def _allocate_index(self) -> int:
        self._register_count += 1
        return self._register_count - 1
