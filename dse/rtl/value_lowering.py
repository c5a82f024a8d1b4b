"""Lowering of Amaranth's values and statements to the netlist."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import reduce
from typing import NamedTuple

from amaranth.hdl import _ast as ast

from dse.rtl.logic_builder import LogicBuilder
from dse.rtl.netlist import Assignment, Bits, Branch, Net, Opcode, Operator, Statement
from models.errors import Impossible

_BITWISE = {"&": Opcode.AND, "|": Opcode.OR, "^": Opcode.XOR}
_SUMS = {"+": Opcode.ADD, "-": Opcode.SUBTRACT}
_REDUCTIONS = {"b": Opcode.ANY, "r|": Opcode.ANY, "r&": Opcode.ALL, "r^": Opcode.PARITY}
_COMPARISONS = {
    "==": Opcode.EQUAL,
    "!=": Opcode.NOT_EQUAL,
    "<": Opcode.LESS,
    "<=": Opcode.LESS_EQUAL,
    ">": Opcode.GREATER,
    ">=": Opcode.GREATER_EQUAL,
}

#: The patterns of one case, such as "01-", or None for the default.
type Patterns = tuple[str, ...] | None


class TypedBits(NamedTuple):
    bits: Bits
    is_signed: bool = False

    def resize(self, width: int) -> Bits:
        return self.bits.resize(width, self.is_signed)


def compute_common_shape(operands: Sequence[TypedBits]) -> tuple[int, bool]:
    """Return the width and signedness that hold the value of every one of `operands`."""
    is_signed = any(operand.is_signed for operand in operands)
    widths = (operand.bits.width + (is_signed and not operand.is_signed) for operand in operands)
    return max(widths, default=0), is_signed


def list_operands(node: ast.Value | ast.Statement) -> Sequence[ast.Value | ast.Statement]:
    match node:
        case ast.Operator():
            return node.operands
        case ast.Slice():
            return [node.value]
        case ast.Part():
            return [node.value, node.offset]
        case ast.Concat():
            return node.parts
        case ast.SwitchValue():
            return [node.test, *(value for _, value in node.cases)]
        case ast.Assign():
            return [node.lhs, node.rhs]
        case ast.Switch():
            return [node.test, *(statement for _, body, _ in node.cases for statement in body)]
    return ()


class ValueLowering:
    """Lowers the statements of one module. `read_signal` gives the nets of a signal, a clock or a reset."""

    def __init__(
        self,
        builder: LogicBuilder,
        statements: Iterable[ast.Statement],
        read_signal: Callable[[ast.Value], Bits],
    ) -> None:
        self._builder, self._read_signal = builder, read_signal
        self._lowered: dict[int, TypedBits] = {}
        self._use_counts = Counter[int]()
        pending = list(statements)
        while pending:
            node = pending.pop()
            self._use_counts[id(node)] += 1
            if self._use_counts[id(node)] == 1:
                pending += list_operands(node)

    def lower_statements(self, statements: Iterable[ast.Statement]) -> list[Statement]:
        """Return the assignments and branches of `statements`. `Print` and `Assert` are not hardware."""
        lowered: list[Statement] = []
        for statement in statements:
            if isinstance(statement, ast.Assign):
                lowered += self._lower_assignment(
                    statement.lhs, 0, self.lower_to_width(statement.rhs, len(statement.lhs))
                )
            elif isinstance(statement, ast.Switch):
                cases = [(patterns, self.lower_statements(body)) for patterns, body, _ in statement.cases]
                lowered += self._lower_switch(statement.test, cases, [], build_branch)
        return lowered

    def lower_to_width(self, value: ast.Value, width: int) -> Bits:
        """Return `value` modulo 2^`width`. A chain of sums with no other reader is built at that width."""
        if self._use_counts[id(value)] == 1 and _is_sum(value):
            return _apply_name(value, self._lower_sum(value, width))
        return self.lower_value(value).resize(width)

    def lower_value(self, value: ast.Value) -> TypedBits:
        if id(value) not in self._lowered:
            self._lowered[id(value)] = self._lower_uncached(value)
            _apply_name(value, self._lowered[id(value)].bits)
        return self._lowered[id(value)]

    def _lower_uncached(self, value: ast.Value) -> TypedBits:
        match value:
            case ast.Const() if name := getattr(value, "name", None):
                constant = self._builder.build_parameter(name, value.value % 2 ** len(value), len(value))
                return TypedBits(constant, value.shape().signed)
            case ast.Const():
                return TypedBits(Bits.from_constant(value.value, len(value)), value.shape().signed)
            case ast.Signal() | ast.ClockSignal() | ast.ResetSignal():
                return TypedBits(self._read_signal(value), value.shape().signed)
            case ast.Slice():
                if _is_sum(value.value) and self._use_counts[id(value.value)] == 1:
                    return TypedBits(
                        self.lower_to_width(value.value, value.stop).select(value.start, value.stop)
                    )
                return TypedBits(self.lower_value(value.value).bits.select(value.start, value.stop))
            case ast.Concat():
                return TypedBits(Bits.concatenate([self.lower_value(part).bits for part in value.parts]))
            case ast.Part():
                return TypedBits(self._lower_part(value))
            case ast.SwitchValue():
                operands = [self.lower_value(choice) for _, choice in value.cases]
                width, is_signed = compute_common_shape(operands)
                cases = [
                    (case[0], operand.resize(width))
                    for case, operand in zip(value.cases, operands, strict=True)
                ]
                zero = Bits.from_constant(0, width)
                return TypedBits(
                    self._lower_switch(value.test, cases, zero, self._builder.build_case), is_signed
                )
            case ast.Operator() if _is_sum(value):
                return TypedBits(self._lower_sum(value, len(value)), value.shape().signed)
            case ast.Operator():
                operands = [self.lower_value(operand) for operand in value.operands]
                lower = self._lower_unary if len(operands) == 1 else self._lower_binary
                return lower(value.operator, *operands)
        raise Impossible(f"Amaranth's {type(value).__name__} cannot be synthesised")

    def _lower_sum(self, value: ast.Operator, width: int) -> Bits:
        left, right = (self.lower_to_width(operand, width) for operand in value.operands)
        return self._builder.build_binary(_SUMS[value.operator], left, right)

    def _lower_unary(self, operator: str, operand: TypedBits) -> TypedBits:
        if operator in _REDUCTIONS:
            return TypedBits(self._builder.build_reduction(_REDUCTIONS[operator], operand.bits))
        if operator == "~":
            return TypedBits(self._builder.build_not(operand.bits), operand.is_signed)
        if operator == "-":
            width = operand.bits.width + 1
            return TypedBits(
                self._builder.build_operator(Opcode.NEGATE, [operand.resize(width)], width), True
            )
        return TypedBits(operand.bits, operator == "s")

    def _lower_binary(self, operator: str, left: TypedBits, right: TypedBits) -> TypedBits:
        build, (width, is_signed) = self._builder.build_operator, compute_common_shape([left, right])
        if operator in _BITWISE:
            return TypedBits(
                self._builder.build_binary(_BITWISE[operator], left.resize(width), right.resize(width)),
                is_signed,
            )
        if operator in _COMPARISONS:
            return TypedBits(
                self._builder.build_comparison(
                    _COMPARISONS[operator], left.resize(width), right.resize(width), is_signed
                )
            )
        if operator == "*":
            width = left.bits.width + right.bits.width
            if 0 in (left.bits.constant, right.bits.constant):
                return TypedBits(Bits.from_constant(0, width), is_signed)
            factors = [
                factor.resize(factor.bits.width + (is_signed and not factor.is_signed))
                for factor in (left, right)
            ]
            return TypedBits(build(Opcode.MULTIPLY, factors, width, is_signed), is_signed)
        if operator == "<<":
            width = left.bits.width + 2**right.bits.width - 1
            if right.bits.constant is None:
                return TypedBits(
                    build(Opcode.SHIFT_LEFT, [left.resize(width), right.bits], width), left.is_signed
                )
            shifted = Bits.concatenate([Bits.from_constant(0, right.bits.constant), left.resize(width)])
            return TypedBits(shifted.resize(width), left.is_signed)
        if operator == ">>":
            return TypedBits(self._shift_right(left, right.bits, left.bits.width), left.is_signed)
        if is_signed:
            raise Impossible(f"the operator {operator} is not supported on signed values; use unsigned ones")
        # Amaranth defines the result for a divisor of 0 as 0.
        opcode, kept = (Opcode.DIVIDE, left) if operator == "//" else (Opcode.REMAINDER, right)
        result = build(opcode, [left.resize(width), right.resize(width)], width).resize(kept.bits.width)
        is_defined = self._builder.build_reduction(Opcode.ANY, right.bits)
        return TypedBits(self._builder.build_mux(is_defined, result, Bits.from_constant(0, result.width)))

    def _shift_right(self, operand: TypedBits, amount: Bits, width: int) -> Bits:
        if amount.constant is not None:
            return operand.resize(amount.constant + width).select(amount.constant, amount.constant + width)
        shifted = operand.resize(max(width, operand.bits.width))
        return self._builder.build_operator(
            Opcode.SHIFT_RIGHT, [shifted, amount], shifted.width, operand.is_signed
        ).resize(width)

    def _lower_part(self, part: ast.Part) -> Bits:
        operand, offset = self.lower_value(part.value), self.lower_value(part.offset).bits
        is_in_range = 2**offset.width == operand.bits.width > 1
        if part.width == part.stride == 1 and is_in_range and isinstance(operand.bits.node, Net):
            return self._builder.build_operator(Opcode.INDEX, [operand.bits, offset], 1)
        if part.width == part.stride == 1 and operand.bits.constant is not None and not operand.is_signed:
            count = min(operand.bits.width, 2**offset.width)
            ones = tuple(index for index in range(count) if operand.bits.constant >> index & 1)
            return self._builder.build_case(
                offset, [ones], [Bits.from_constant(bit, 1) for bit in (bool(ones), 0)]
            )
        if part.stride == 1:
            return self._shift_right(operand, offset, part.width)
        starts = range(0, min(operand.bits.width, part.stride << offset.width), part.stride)
        padded = operand.resize(operand.bits.width + 2 * part.width + part.stride)
        words = [padded.select(start, start + part.width) for start in (*starts, operand.bits.width)]
        return self._builder.build_case(offset, [(index,) for index in range(len(starts))], words)

    def _lower_assignment(self, target: ast.Value, start: int, value: Bits) -> Iterator[Statement]:
        """Yield the statements that store `value` from bit `start` of `target`."""
        match target:
            case ast.Signal():
                offset = 0
                for chunk in self._read_signal(target).select(start, start + value.width).chunks:
                    assert isinstance(chunk.source, Net)
                    yield Assignment(chunk.source, chunk.start, value.select(offset, offset + chunk.width))
                    offset += chunk.width
            case ast.Slice():
                yield from self._lower_assignment(target.value, start + target.start, value)
            case ast.Operator():
                yield from self._lower_assignment(target.operands[0], start, value)
            case ast.Concat():
                for part in target.parts:
                    if (bits := value.select(max(-start, 0), max(len(part) - start, 0))).width:
                        yield from self._lower_assignment(part, max(start, 0), bits)
                    start -= len(part)
            case ast.Part():
                selector, width = self.lower_value(target.offset).bits, len(target.value)
                starts = range(start, min(width, start + (target.stride << selector.width)), target.stride)
                bodies = [
                    list(self._lower_assignment(target.value, low, value.select(0, width - low)))
                    for low in starts
                ]
                yield from build_branch(selector, [(index,) for index in range(len(starts))], [*bodies, []])
            case ast.SwitchValue():
                cases = [
                    (
                        patterns,
                        list(
                            self._lower_assignment(
                                choice, start, value.select(0, max(len(choice) - start, 0))
                            )
                        ),
                    )
                    for patterns, choice in target.cases
                ]
                yield from self._lower_switch(target.test, cases, [], build_branch)

    def _lower_switch[T](
        self,
        test: ast.Value,
        cases: Sequence[tuple[Patterns, T]],
        default: T,
        build: Callable[[Bits, Sequence[tuple[int, ...]], Sequence[T]], T],
    ) -> T:
        """Return the first of `cases` that matches `test`: one `case`, or with wildcards a chain of `if`."""
        selector, reachable = self.lower_value(test).bits, []
        for patterns, result in cases:
            if patterns is None:
                default = result
                break
            reachable.append((patterns, result))
        if [patterns for patterns, _ in reachable] == [("0" * selector.width,)]:
            return build(
                self._builder.build_reduction(Opcode.ANY, selector), [(1,)], [default, reachable[0][1]]
            )
        if any("-" in pattern for patterns, _ in reachable for pattern in patterns):
            for patterns, result in reversed(reachable):
                default = build(self._match_patterns(selector, patterns), [(1,)], [result, default])
            return default
        labels, results, seen = [], [], set[int]()
        for patterns, result in reachable:
            if label := tuple(sorted({int(pattern or "0", 2) for pattern in patterns} - seen)):
                labels.append(label)
                results.append(result)
                seen.update(label)
        if len(seen) == 2**selector.width > 2:
            labels, default = labels[:-1], results.pop()
        return build(selector, labels, [*results, default])

    def _match_patterns(self, selector: Bits, patterns: Sequence[str]) -> Bits:
        matches = [Bits.from_constant(0, 1)]
        for pattern in patterns:
            tested = Bits.concatenate(
                selector.select(index, index + 1) for index, bit in enumerate(reversed(pattern)) if bit != "-"
            )
            expected = Bits.from_constant(int(pattern.replace("-", "") or "0", 2), tested.width)
            matches.append(self._builder.build_comparison(Opcode.EQUAL, tested, expected))
        return reduce(lambda left, right: self._builder.build_binary(Opcode.OR, left, right), matches)


def build_branch(
    selector: Bits, labels: Sequence[tuple[int, ...]], bodies: Sequence[list[Statement]]
) -> list[Statement]:
    """Return a branch on `selector`, or only the body that it takes if it is constant."""

    def find_body(value: int) -> list[Statement]:
        return next((body for label, body in zip(labels, bodies, strict=False) if value in label), bodies[-1])

    if selector.constant is not None:
        return find_body(selector.constant)
    if selector.width == 1:
        return [Branch(selector, ((1,),), (find_body(1), find_body(0)))]
    return [Branch(selector, tuple(labels), tuple(bodies))]


def _apply_name(value: ast.Value, bits: Bits) -> Bits:
    """Return `bits`. If it is one operator's result, that takes the name which the generator gave `value`."""
    operator = bits.chunks[0].source if len(bits.chunks) == 1 else None
    if isinstance(operator, Operator) and not operator.name and hasattr(value, "wire_name"):
        operator.name, operator.comment = value.wire_name, value.wire_comment
    return bits


def _is_sum(value: ast.Value) -> bool:
    return isinstance(value, ast.Operator) and value.operator in _SUMS and len(value.operands) == 2
