"""The word-level netlist between Amaranth's syntax tree and the Verilog text.

All values are unsigned bit vectors, and every extension or truncation is explicit in a `Bits`.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple


class Chunk(NamedTuple):
    """Bits `start` to `start + width` of `source`. Without a source, the constant `start`."""

    source: Net | Operator | None
    start: int
    width: int
    #: If true, `width` copies of the single bit `start`.
    is_replicated: bool = False

    def select(self, start: int, stop: int) -> Chunk:
        width = stop - start
        if self.source is None:
            return Chunk(None, self.start >> start & (1 << width) - 1, width)
        if self.is_replicated:
            return Chunk(self.source, self.start, width, width > 1)
        return Chunk(self.source, self.start + start, width)

    @property
    def stop(self) -> int:
        """The index after the last bit of `source` that is read."""
        return self.start + (1 if self.is_replicated else self.width)


@dataclass(frozen=True)
class Bits:
    """A concatenation of chunks, least significant first."""

    chunks: tuple[Chunk, ...] = ()
    width: int = 0

    @classmethod
    def from_chunks(cls, chunks: Iterable[Chunk]) -> Bits:
        """Return the concatenation of `chunks`, with adjacent ones merged where possible."""
        merged: list[Chunk] = []
        for chunk in chunks:
            if merged and (union := _merge_chunks(merged[-1], chunk)):
                merged[-1] = union
            elif chunk.width:
                merged.append(chunk)
        return cls(tuple(merged), sum(chunk.width for chunk in merged))

    @classmethod
    def from_constant(cls, value: int, width: int) -> Bits:
        return cls.from_chunks([Chunk(None, value & (1 << width) - 1, width)])

    @classmethod
    def from_node(cls, node: Net | Operator) -> Bits:
        return cls.from_chunks([Chunk(node, 0, node.width)])

    @classmethod
    def concatenate(cls, parts: Iterable[Bits]) -> Bits:
        return cls.from_chunks(chunk for part in parts for chunk in part.chunks)

    def select(self, start: int, stop: int) -> Bits:
        """Return bits `start` to `stop`, or as many of them as there are."""
        if start == 0 and stop >= self.width:
            return self
        selected, offset = [], 0
        for chunk in self.chunks:
            low, high = max(start - offset, 0), min(stop - offset, chunk.width)
            if low < high:
                selected.append(chunk.select(low, high))
            offset += chunk.width
        return Bits.from_chunks(selected)

    def resize(self, width: int, is_signed: bool = False) -> Bits:
        """Return the value truncated, zero-extended or sign-extended to `width` bits."""
        if (padding := width - self.width) <= 0:
            return self.select(0, width)
        sign = self.select(self.width - 1, self.width).chunks[0] if is_signed else Chunk(None, 0, 1)
        if sign.source is None:
            return Bits.concatenate([self, Bits.from_constant(-sign.start, padding)])
        return Bits.from_chunks([*self.chunks, Chunk(sign.source, sign.start, padding, padding > 1)])

    @property
    def constant(self) -> int | None:
        """The value, if every bit is constant."""
        if any(chunk.source for chunk in self.chunks):
            return None
        return self.chunks[0].start if self.chunks else 0

    @property
    def maximum(self) -> int:
        """The largest unsigned value."""
        value = 0
        for chunk in reversed(self.chunks):
            value = value << chunk.width | ((1 << chunk.width) - 1 if chunk.source else chunk.start)
        return value

    @property
    def node(self) -> Net | Operator | None:
        """The net or operator of which this is all the bits, if there is one."""
        source = self.chunks[0].source if len(self.chunks) == 1 else None
        return source if source and self.chunks[0] == (source, 0, source.width, False) else None

    @property
    def has_operators(self) -> bool:
        return any(isinstance(chunk.source, Operator) for chunk in self.chunks)


def _merge_chunks(low: Chunk, high: Chunk) -> Chunk | None:
    width = low.width + high.width
    if low.source is not high.source:
        return None
    if low.source is None:
        return Chunk(None, high.start << low.width | low.start, width)
    if (low.start, low.stop) == (high.start, high.stop) == (low.start, low.start + 1):
        return Chunk(low.source, low.start, width, True)
    if low.stop == high.start and not (low.is_replicated or high.is_replicated):
        return Chunk(low.source, low.start, width)
    return None


class Opcode(Enum):
    """Each value is the operator's Verilog token, and the noun that names a wire for its result."""

    NOT = "~", "inverted"
    AND = "&", "and"
    OR = "|", "or"
    XOR = "^", "xor"
    MUX = "?", "mux"
    CASE = "case", "selected"
    NEGATE = "-", "negated"
    ADD = "+", "sum"
    SUBTRACT = "-", "difference"
    MULTIPLY = "*", "product"
    DIVIDE = "/", "quotient"
    REMAINDER = "%", "remainder"
    SHIFT_LEFT = "<<", "shifted"
    SHIFT_RIGHT = ">>", "shifted"
    EQUAL = "==", "equal"
    NOT_EQUAL = "!=", "unequal"
    LESS = "<", "less"
    LESS_EQUAL = "<=", "at_most"
    GREATER = ">", "greater"
    GREATER_EQUAL = ">=", "at_least"
    ANY = "|", "any"
    ALL = "&", "all"
    PARITY = "^", "parity"
    #: The bit of a net at a variable index, or the word of a memory at an address.
    INDEX = "[]", "indexed"

    def __init__(self, token: str, noun: str) -> None:
        self.token, self.noun = token, noun


#: Operators whose result bit depends only on the same bit of each data operand.
BITWISE = (Opcode.NOT, Opcode.AND, Opcode.OR, Opcode.XOR, Opcode.MUX, Opcode.CASE)
#: Operators whose result bit depends on no higher bit of a data operand.
MODULAR = (Opcode.NEGATE, Opcode.ADD, Opcode.SUBTRACT, Opcode.MULTIPLY, Opcode.SHIFT_LEFT)


@dataclass(eq=False)
class Operator:
    """A combinational function. The first operand of `MUX` and `CASE` is the selector.

    `CASE` then has an operand for each of `labels`, and last the default.
    """

    opcode: Opcode
    operands: tuple[Bits, ...]
    width: int
    is_signed: bool = False
    labels: tuple[tuple[int, ...], ...] = ()
    #: A comment for each of `labels`, if any.
    comments: Sequence[str] = ()
    #: The name and the comment of its wire, if the generator gave it one.
    name: str = ""
    comment: str = ""

    def select_operands(self, start: int, stop: int) -> list[Bits]:
        """Return the parts of the operands that result bits `start` to `stop` depend on."""
        if self.opcode not in (*BITWISE, *MODULAR):
            return list(self.operands)
        control = {Opcode.MUX: 0, Opcode.CASE: 0, Opcode.SHIFT_LEFT: 1}.get(self.opcode)
        return [
            operand if index == control else operand.select(start, stop)
            for index, operand in enumerate(self.operands)
        ]


@dataclass(eq=False)
class Net:
    """A named wire, register or memory: a signal, or one field of a structured signal."""

    name: str
    width: int
    #: Orders nets as the generator created them.
    creation_index: int
    #: The module that drives it. None for an input of the top module.
    driver: Module | None = None
    #: The combinational value. None for a register, a memory or an output of an external instance.
    value: Bits | None = None
    is_register: bool = False
    reset_value: int | None = None
    #: The number of words of a memory, and otherwise 0.
    depth: int = 0
    is_signed: bool = False
    #: Names of its values, for an enumeration or a state.
    value_names: Mapping[int, str] = field(default_factory=dict)
    attributes: Mapping[str, object] = field(default_factory=dict)
    comment: str = ""
    #: The value of a named constant, which is a local parameter of each module that reads it.
    parameter: int | None = None


class Assignment(NamedTuple):
    """`value` is stored from bit `start` of `target`, or of its word at `address`."""

    target: Net
    start: int
    value: Bits
    address: Bits | None = None


class Branch(NamedTuple):
    """A `case` statement with a body for each of `labels`, and last the default body.

    An `if` is a branch on one bit, with the single label 1.
    """

    selector: Bits
    labels: tuple[tuple[int, ...], ...]
    bodies: tuple[list[Statement], ...]


type Statement = Assignment | Branch


def iterate_assignments(statements: Iterable[Statement]) -> Iterator[Assignment]:
    for statement in statements:
        if isinstance(statement, Assignment):
            yield statement
        else:
            for body in statement.bodies:
                yield from iterate_assignments(body)


def list_targets(statements: Iterable[Statement]) -> list[Net]:
    return list(dict.fromkeys(assignment.target for assignment in iterate_assignments(statements)))


def iterate_inputs(statements: Iterable[Statement]) -> Iterator[Bits]:
    """Yield every value that `statements` read."""
    for statement in statements:
        if isinstance(statement, Assignment):
            yield from filter(None, (statement.value, statement.address))
        else:
            yield statement.selector
            for body in statement.bodies:
                yield from iterate_inputs(body)


def filter_statements(statements: Iterable[Statement], targets: set[Net]) -> list[Statement]:
    """Return `statements` with only the assignments to `targets`, and without empty branches."""
    kept: list[Statement] = []
    for statement in statements:
        if isinstance(statement, Assignment):
            kept += [statement] * (statement.target in targets)
        elif any(bodies := tuple(filter_statements(body, targets) for body in statement.bodies)):
            kept.append(statement._replace(bodies=bodies))
    return kept


class ExternalInstance(NamedTuple):
    """An instance of a module whose Verilog comes from elsewhere."""

    module_name: str
    name: str
    parameters: Mapping[str, object]
    inputs: Mapping[str, Bits]
    outputs: Mapping[str, Bits]


@dataclass(eq=False)
class Module:
    """One component of the hierarchy. `path` has the instance names from the top module down."""

    path: tuple[str, ...]
    parent: Module | None
    docstring: str = ""
    #: The nets of the component's signature, by port name and in its order.
    interface: dict[str, Net] = field(default_factory=dict)
    nets: list[Net] = field(default_factory=list)
    clocked_statements: list[Statement] = field(default_factory=list)
    children: list[Module] = field(default_factory=list)
    external_instances: list[ExternalInstance] = field(default_factory=list)

    def iterate_hierarchy(self) -> Iterator[Module]:
        yield self
        for child in self.children:
            yield from child.iterate_hierarchy()


class ClockAndReset(NamedTuple):
    clock: Net
    reset: Net
    is_reset_async: bool
    is_reset_active_low: bool
