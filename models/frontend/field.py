"""Symbolic elements of a prime field. Arithmetic on them emits IR operations."""

from collections.abc import Iterator
from dataclasses import dataclass

from models.frontend.builder import ProgramBuilder
from models.ir.operands import Flag, VirtualRegister
from models.ir.ops import MAX_COEFFICIENT, FullReduction, Product, Sum


@dataclass(frozen=True)
class PrimeField:
    """The integers mod `modulus`. A register holds an element times `radix`, which is 1 or Montgomery's R."""

    builder: ProgramBuilder
    modulus: int
    radix: int = 1

    def __call__(self, value: int | VirtualRegister | FieldElement) -> FieldElement:
        """Convert a constant, or a plain integer in a register, to an element."""
        if isinstance(value, FieldElement):
            return value
        if isinstance(value, int):
            half = self.modulus // 2
            return FieldElement(self, (value + half) % self.modulus - half, None)
        if self.radix != 1:
            value = self.emit_product(value, self.radix**2 % self.modulus)
        return FieldElement(self, 1, value)

    @property
    def base_field(self) -> PrimeField:
        return self

    def assemble_element(self, components: Iterator[FieldElement]) -> FieldElement:
        """Consume the base-field `components` of one element, and return that element."""
        return next(components)

    def reduce_integer(self, value: VirtualRegister | int) -> FieldElement:
        """Convert `value`, which may be too wide for the multiplier, to an element."""
        return self(self.emit_sum((1, value)))

    def convert_with_offset(self, value: VirtualRegister, offset: int) -> FieldElement:
        """Convert the integer `value` + `offset` to an element."""
        return self(value) + offset

    def select_element(self, flag: Flag, if_true: FieldElement, if_false: FieldElement) -> FieldElement:
        """Return `if_true` or `if_false` according to `flag`, in constant time."""
        operands = if_true.emit_operand(), if_false.emit_operand()
        op = Sum(operands=operands, coefficients=(0, 1), selector=flag, alternative_coefficients=(1, 0))
        return FieldElement(self, 1, self.builder.emit_value(op))

    def emit_product(self, a: VirtualRegister | int, b: VirtualRegister | int) -> VirtualRegister:
        return self.builder.emit_value(Product(operands=(a, b), modulus=self.modulus, radix=self.radix))

    def emit_sum(self, *terms: tuple[int, VirtualRegister | int]) -> VirtualRegister:
        """Emit the modular sum of `terms`, each a (coefficient, operand) pair."""
        coefficients, operands = zip(*terms, strict=True)
        return self.builder.emit_value(
            Sum(operands=operands, coefficients=coefficients, modulus=self.modulus)
        )


@dataclass(frozen=True, eq=False)
class FieldElement:
    """`scale` times the contents of `register`, or the constant `scale` if `register` is None.

    Small factors stay in `scale` until a sum absorbs them, so `2 * x` and `(2 * x) / 2` emit no operation.
    """

    field: PrimeField
    scale: int
    register: VirtualRegister | None

    @property
    def components(self) -> tuple[FieldElement, ...]:
        """The coordinates over the base field."""
        return (self,)

    @property
    def power_of_two_factor(self) -> int:
        """The largest power of two that divides `scale`, with the sign of `scale`."""
        power = self.scale & -self.scale
        return power if self.scale > 0 else -power

    def conjugate(self) -> FieldElement:
        return self

    def equals_constant(self, number: int) -> bool:
        """Return whether the element is known at trace time to equal `number`."""
        return self.register is None and (self.scale - number) % self.field.modulus == 0

    def __add__(self, other: FieldElement | int) -> FieldElement:
        other = self._coerce_operand(other)
        if self.register is None and other.register is None:
            return self.field(self.scale + other.scale)
        if self.equals_constant(0) or other.equals_constant(0):
            return other if self.register is None else self
        return FieldElement(self.field, 1, self.field.emit_sum(self._term, other._term))

    __radd__ = __add__

    def __neg__(self) -> FieldElement:
        return FieldElement(self.field, -self.scale, self.register)

    def __sub__(self, other: FieldElement | int) -> FieldElement:
        return self + -self._coerce_operand(other)

    def __mul__(self, other: FieldElement | int) -> FieldElement:
        field = self.field
        # A literal keeps its sign and magnitude, even in a field so small that it would wrap.
        other = FieldElement(field, other, None) if isinstance(other, int) else self._coerce_operand(other)
        if self.register is None:
            return other * self if other.register else field(self.scale * other.scale)
        if other.equals_constant(0):
            return field(0)
        if other.register is None and abs(other.scale) <= MAX_COEFFICIENT:
            base = self if abs(self.scale * other.scale) <= MAX_COEFFICIENT else self._apply_scale()
            return FieldElement(field, base.scale * other.scale, base.register)
        if other.register is None:
            return FieldElement(
                field, 1, field.emit_product(self.register, (other * self.scale).emit_operand())
            )
        # Powers of two move to the product's scale. An odd factor is applied to its operand first.
        left, right = self.power_of_two_factor, other.power_of_two_factor
        if abs(left * right) > MAX_COEFFICIENT:
            left = right = 1
        a = FieldElement(field, self.scale // left, self.register).emit_operand()
        b = FieldElement(field, other.scale // right, other.register).emit_operand()
        return FieldElement(field, left * right, field.emit_product(a, b))

    __rmul__ = __mul__

    def __pow__(self, exponent: int) -> FieldElement:
        return self if exponent == 1 else self ** (exponent - 1) * self

    def __truediv__(self, constant: int) -> FieldElement:
        if self.scale % constant == 0:
            return FieldElement(self.field, self.scale // constant, self.register)
        return self * self.field(pow(constant, -1, self.field.modulus))

    def emit_constant_product(self, constant: int) -> FieldElement:
        """Multiply by `constant` with a `Product`, even if it is small enough to be a coefficient.

        A full-width core cannot reduce a sum mod n, and so needs this for negative constants.
        """
        field = self.field
        return FieldElement(field, 1, field.emit_product(self.emit_operand(), field(constant).emit_operand()))

    def emit_operand(self) -> VirtualRegister | int:
        """Return the element in register representation, emitting a sum if `scale` must be applied."""
        if self.register is None:
            return self.scale * self.field.radix % self.field.modulus
        if self.scale == 1:
            return self.register
        scaled_registers = self.field.builder.scaled_registers
        if self._term not in scaled_registers:
            scaled_registers[self._term] = self.field.emit_sum(self._term)
        return scaled_registers[self._term]

    def emit_integer(self) -> VirtualRegister | int:
        """Return the element as a plain integer in [0, modulus), outside the Montgomery domain."""
        field = self.field
        if self.register is None:
            return self.scale % field.modulus
        plain = self.emit_operand() if field.radix == 1 else field.emit_product(self.emit_operand(), 1)
        return field.builder.emit_value(FullReduction(operands=(plain,), modulus=field.modulus))

    def emit_is_zero(self) -> Flag:
        return self.field.builder.emit_less_than(self.emit_integer(), 1)

    @property
    def _term(self) -> tuple[int, VirtualRegister | int]:
        """The element as a (coefficient, operand) term of a sum."""
        return (self.scale, self.register) if self.register else (1, self.emit_operand())

    def _coerce_operand(self, other: FieldElement | int) -> FieldElement:
        other = self.field(other)
        if other.field.modulus != self.field.modulus:
            raise TypeError(
                f"cannot combine elements of two different fields, mod {self.field.modulus} "
                f"and mod {other.field.modulus}"
            )
        return other

    def _apply_scale(self) -> FieldElement:
        register = self.emit_operand()
        assert isinstance(register, VirtualRegister)
        return FieldElement(self.field, 1, register)
