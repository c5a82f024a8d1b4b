"""Construction of operators, with constant folding and structural hashing."""

from collections.abc import Sequence
from operator import add, and_, eq, ge, gt, le, lt, mul, ne, or_, sub, xor

from dse.rtl.netlist import Bits, Net, Opcode, Operator

_BINARY = {
    Opcode.AND: and_,
    Opcode.OR: or_,
    Opcode.XOR: xor,
    Opcode.ADD: add,
    Opcode.SUBTRACT: sub,
    Opcode.MULTIPLY: mul,
}
_COMPARISONS = {
    Opcode.EQUAL: eq,
    Opcode.NOT_EQUAL: ne,
    Opcode.LESS: lt,
    Opcode.LESS_EQUAL: le,
    Opcode.GREATER: gt,
    Opcode.GREATER_EQUAL: ge,
}


class LogicBuilder:
    """Builds the operators of one module. Equal requests return the same operator."""

    def __init__(self) -> None:
        self._operators: dict[object, Operator] = {}
        self._parameters: dict[object, Net] = {}

    def build_parameter(self, name: str, value: int, width: int) -> Bits:
        net = Net(name, width, 0, parameter=value)
        return Bits.from_node(self._parameters.setdefault((name, value, width), net))

    def build_operator(
        self,
        opcode: Opcode,
        operands: Sequence[Bits],
        width: int,
        is_signed: bool = False,
        labels: tuple[tuple[int, ...], ...] = (),
    ) -> Bits:
        key = (opcode, tuple(operands), width, is_signed, labels)
        return Bits.from_node(self._operators.setdefault(key, Operator(*key)))

    def build_not(self, operand: Bits) -> Bits:
        if operand.constant is not None:
            return Bits.from_constant(~operand.constant, operand.width)
        if isinstance(node := operand.node, Operator) and node.opcode is Opcode.NOT:
            return node.operands[0]
        return self.build_operator(Opcode.NOT, [operand], operand.width)

    def build_binary(self, opcode: Opcode, left: Bits, right: Bits) -> Bits:
        """Return a bitwise operation, sum or difference of operands of equal width."""
        width = left.width
        if left.constant is not None and right.constant is not None:
            return Bits.from_constant(_BINARY[opcode](left.constant, right.constant), width)
        identity = (1 << width) - 1 if opcode is Opcode.AND else 0
        for operand, other in [(right, left), (left, right)][: 1 if opcode is Opcode.SUBTRACT else 2]:
            if operand.constant == identity:
                return other
            if opcode in (Opcode.AND, Opcode.OR) and operand.constant == identity ^ (1 << width) - 1:
                return operand
        return self.build_operator(opcode, [left, right], width)

    def build_reduction(self, opcode: Opcode, operand: Bits) -> Bits:
        if (value := operand.constant) is not None:
            results = {Opcode.ANY: value != 0, Opcode.ALL: value.bit_count() == operand.width}
            return Bits.from_constant(results.get(opcode, value.bit_count()), 1)
        return operand if operand.width == 1 else self.build_operator(opcode, [operand], 1)

    def build_comparison(self, opcode: Opcode, left: Bits, right: Bits, is_signed: bool = False) -> Bits:
        """Return the comparison of operands of equal width, or a constant if their ranges decide it."""
        is_equality = opcode in (Opcode.EQUAL, Opcode.NOT_EQUAL)
        if is_signed and not is_equality:
            return self.build_operator(opcode, [left, right], 1, is_signed=True)
        (left_min, left_max), (right_min, right_max) = ((x.constant or 0, x.maximum) for x in (left, right))
        compare = _COMPARISONS[opcode]
        if is_equality:
            is_decided = (
                left_max < right_min or right_max < left_min or left_min == left_max == right.constant
            )
        else:
            is_decided = compare(left_min, right_max) == compare(left_max, right_min)
        if is_decided:
            return Bits.from_constant(compare(left_min, right_min), 1)
        if is_equality and left.width == 1 and right.constant is not None:
            return left if compare(1, right.constant) else self.build_not(left)
        return self.build_operator(opcode, [left, right], 1)

    def build_mux(self, condition: Bits, if_true: Bits, if_false: Bits) -> Bits:
        if condition.constant is not None or if_true == if_false:
            return if_true if condition.constant else if_false
        if if_true.width == 1 and if_false.constant == 0:
            return self.build_binary(Opcode.AND, condition, if_true)
        return self.build_operator(Opcode.MUX, [condition, if_true, if_false], if_true.width)

    def build_case(self, selector: Bits, labels: Sequence[tuple[int, ...]], values: Sequence[Bits]) -> Bits:
        """Return the value for the entry of `labels` that holds `selector`, or else the last of `values`."""
        *labelled_values, default = values
        items = [item for item in zip(labels, labelled_values, strict=True) if item[1] != default]
        if selector.constant is not None or not items:
            return next((value for label, value in items if selector.constant in label), default)
        if selector.width == 1:
            by_bit = {bit: value for label, value in items for bit in label}
            return self.build_mux(selector, by_bit.get(1, default), by_bit.get(0, default))
        kept_labels, kept_values = zip(*items, strict=True)
        return self.build_operator(
            Opcode.CASE, [selector, *kept_values, default], default.width, labels=kept_labels
        )
