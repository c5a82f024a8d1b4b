"""The Verilog expressions of one module.

Each operand has exactly the width of its operator, so no result depends on Verilog's rules for context.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

from dse.rtl.layout import BREAK, Group, join_groups
from dse.rtl.names import format_constant_name
from dse.rtl.netlist import BITWISE, Bits, Chunk, Net, Opcode, Operator
from dse.rtl.scope import Scope

_UNARY = (Opcode.NOT, Opcode.NEGATE, Opcode.ANY, Opcode.ALL, Opcode.PARITY)
_SUMS = (Opcode.ADD, Opcode.SUBTRACT)
#: Synthesis merges copies of these, so they are repeated where a named wire would only be an indirection.
_REPEATABLE = (Opcode.NOT, Opcode.EQUAL, Opcode.NOT_EQUAL, Opcode.ANY)
#: For the left and the right operand of an operator, the operators that need no parentheses there.
_CHAINED: dict[Opcode, tuple[tuple[Opcode, ...], ...]] = {
    Opcode.AND: ((Opcode.AND,), (Opcode.AND,)),
    Opcode.OR: ((Opcode.OR,), (Opcode.OR,)),
    Opcode.XOR: ((Opcode.XOR,), ()),
    Opcode.ADD: (_SUMS, _SUMS),
    Opcode.SUBTRACT: (_SUMS, ()),
}
_MAX_DECIMAL = 4095


class ExpressionWriter:
    """Formats values, given the name of every net. It records the constants and the bits that they read."""

    def __init__(self, scope: Scope, constant_names: Mapping[int, str]) -> None:
        self._scope, self._liveness, self._constant_names = scope, scope.liveness, constant_names
        #: The name of each local parameter, by its description, value and width.
        self.parameters: dict[tuple[str, int, int], str] = {}
        self.read_masks: defaultdict[Net | Operator, int] = defaultdict(int)
        #: The operators that Verilog cannot have inline, or that have several readers.
        self.wire_operators: set[Operator] = set()
        self._select_wire_operators(scope.list_root_values())

    def _select_wire_operators(self, roots: Iterable[Bits]) -> None:
        use_counts, pending = Counter[Operator](), [(bits, True) for bits in roots]
        while pending:
            bits, is_root = pending.pop()
            for chunk in bits.chunks:
                if not isinstance(operator := chunk.source, Operator):
                    continue
                live = self._liveness.ranges[operator]
                operands = operator.select_operands(*live)
                use_counts[operator] += 1
                if use_counts[operator] == 1:
                    pending += [(operand, False) for operand in operands]
                if operator.name or not _is_repeatable(operator):
                    is_statement = is_root and len(bits.chunks) == 1 and not chunk.is_replicated
                    is_inline = (chunk.start, chunk.stop) == live and _can_inline(operator, is_statement)
                    if use_counts[operator] > 1 or not is_inline:
                        self.wire_operators.add(operator)

    def format_bits(self, bits: Bits, like: Net | Operator | None = None) -> Group:
        """Return `bits` as an expression. A constant is named by the enumeration of the net `like`."""
        if (
            isinstance(like, Net)
            and bits.constant in like.value_names
            and bits.width == self._liveness.get_width(like)
        ):
            return Group(self._get_parameter(like.value_names[bits.constant], bits.constant, bits.width))
        if len(bits.chunks) == 1:
            return self._format_chunk(bits.chunks[0])
        return Group(
            "{", join_groups(f",{BREAK}", [self._format_chunk(chunk) for chunk in reversed(bits.chunks)]), "}"
        )

    def format_operand(
        self, bits: Bits, bare: Iterable[Opcode] = (), like: Net | Operator | None = None
    ) -> Group:
        """Return `bits` as an operand: in parentheses, unless it is a primary or its opcode is in `bare`."""
        operator, text = self._get_inline_operator(bits), self.format_bits(bits, like)
        if operator is None or operator.opcode in (Opcode.INDEX, *bare):
            return text
        return Group("(", text, ")")

    def format_operator(self, operator: Operator, start: int, stop: int) -> Group:
        opcode, operands = operator.opcode, operator.select_operands(start, stop)
        if opcode in _UNARY:
            return Group(opcode.token, self.format_operand(operands[0]))
        if opcode is Opcode.INDEX:
            return Group(self.format_bits(operands[0]), "[", self.format_bits(operands[1]), "]")
        if opcode is Opcode.MUX:
            condition, if_true = (self.format_operand(operand, [Opcode.NOT]) for operand in operands[:2])
            if_false = self.format_operand(operands[2], [Opcode.NOT, Opcode.MUX])
            if (next_mux := self._get_inline_operator(operands[2])) and next_mux.opcode is Opcode.MUX:
                return Group(Group(condition, " ? ", if_true), f" :{BREAK}", *if_false.parts)
            return Group(Group(condition, " ? ", if_true), f" :{BREAK}", if_false)
        token = opcode.token
        if operator.is_signed:
            texts = list(map(self._format_signed, operands))
            if opcode is Opcode.SHIFT_RIGHT:
                token, texts[1] = ">>>", self.format_operand(operands[1])
            return join_groups(f" {token}{BREAK}", texts)
        return self._format_chain(operator, operands)

    def _format_signed(self, bits: Bits) -> Group:
        if bits.constant is not None and bits.constant > 1 << bits.width - 1:
            return Group(f"$signed(-{format_literal((1 << bits.width) - bits.constant, bits.width)})")
        return Group("$signed(", self.format_bits(bits), ")")

    def _format_chain(self, operator: Operator, operands: Sequence[Bits]) -> Group:
        """Return the binary `operator`, in one group with the operands that need no parentheses."""
        opcode = operator.opcode
        # Only `==` and `!=` treat a constant as a member of an enumeration.
        like = operands[0].node if opcode in (Opcode.EQUAL, Opcode.NOT_EQUAL) else None
        parts: list[str | Group] = []
        for operand, chained in zip(operands, _CHAINED.get(opcode, ((), ())), strict=True):
            inner = self._get_inline_operator(operand)
            text = self.format_operand(operand, (Opcode.NOT, *chained), like)
            parts += [
                f" {opcode.token}{BREAK}",
                *(text.parts if inner and inner.opcode in chained else [text]),
            ]
        return Group(*parts[1:], is_filled=opcode is Opcode.OR and _is_repeatable(operator))

    def format_target(self, bits: Bits) -> Group:
        """Return `bits` as the left side of an assignment, which does not count as reading them."""
        parts = [
            self.format_range(chunk.source, chunk.start, chunk.stop)
            for chunk in reversed(bits.chunks)
            if chunk.source
        ]
        return Group(parts[0] if len(parts) == 1 else f"{{{', '.join(parts)}}}")

    def format_range(self, node: Net | Operator, start: int, stop: int) -> str:
        """Return the name of `node`, with a part select unless bits `start` to `stop` are all of it."""
        if isinstance(node, Net) and node.parameter is not None:
            name = self._get_parameter(node.name, node.parameter, node.width)
        else:
            name = self._scope.names[node]
        low, high = self._liveness.ranges[node]
        if (start, stop) == (low, high):
            return name
        return f"{name}[{stop - low - 1}{f':{start - low}' * (stop - start > 1)}]"

    def _get_inline_operator(self, bits: Bits) -> Operator | None:
        source = bits.chunks[0].source if len(bits.chunks) == 1 and not bits.chunks[0].is_replicated else None
        return source if isinstance(source, Operator) and source not in self.wire_operators else None

    def _format_chunk(self, chunk: Chunk) -> Group:
        if chunk.source is None:
            return Group(self._format_constant(chunk.start, chunk.width))
        if chunk.is_replicated:
            return Group(f"{{{chunk.width}{{", self._format_chunk(Chunk(chunk.source, chunk.start, 1)), "}}")
        if isinstance(chunk.source, Operator) and chunk.source not in self.wire_operators:
            assert chunk.source.opcode in BITWISE or chunk.start == 0
            return self.format_operator(chunk.source, chunk.start, chunk.stop)
        node = self._scope.resolve_alias(chunk.source)
        self.read_masks[node] |= (1 << chunk.stop) - (1 << chunk.start)
        return Group(self.format_range(node, chunk.start, chunk.stop))

    def _format_constant(self, value: int, width: int) -> str:
        if value not in self._constant_names:
            return format_literal(value, width)
        name, padding = (
            self._get_parameter(self._constant_names[value], value, value.bit_length()),
            width - value.bit_length(),
        )
        return f"{{{format_literal(0, padding)}, {name}}}" if padding else name

    def _get_parameter(self, description: str, value: int, width: int) -> str:
        key = format_constant_name(description), value, width
        if key not in self.parameters:
            self.parameters[key] = self._scope.namespace.allocate_name(key[0])
        return self.parameters[key]


def _is_repeatable(operator: Operator) -> bool:
    """Return whether each reader repeats `operator`: a test of one named value, or an OR of such tests."""
    if operator.opcode is Opcode.OR and operator.width == 1:
        return all(
            isinstance(node := operand.node, Operator)
            and node.opcode in (Opcode.EQUAL, Opcode.OR)
            and _is_repeatable(node)
            for operand in operator.operands
        )
    first, *others = operator.operands
    return (
        operator.opcode in _REPEATABLE
        and len(first.chunks) == 1
        and (not isinstance(source := first.chunks[0].source, Operator) or bool(source.name))
        and all(other.constant is not None for other in others)
    )


def _can_inline(operator: Operator, is_statement: bool) -> bool:
    """Return whether `operator` needs no wire. `is_statement` if it is an assignment's whole value."""
    if operator.name or operator.opcode is Opcode.CASE:
        return False
    # The width or the sign of these comes from the assignment.
    is_signed_shift = operator.opcode is Opcode.SHIFT_RIGHT and operator.is_signed
    return is_statement or not (operator.opcode is Opcode.MULTIPLY or is_signed_shift)


def format_literal(value: int, width: int) -> str:
    if width == 1:
        return f"1'b{value}"
    return f"{width}'d{value}" if value <= _MAX_DECIMAL else f"{width}'h{value:0{-(-width // 4)}x}"
