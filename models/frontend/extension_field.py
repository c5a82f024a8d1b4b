"""Symbolic elements of F(p²). Their arithmetic is traced as operations mod p, so the IR has no F(p²).

These classes substitute for `PrimeField` and `FieldElement` wherever those hold a coordinate.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from models.frontend.field import FieldElement, PrimeField
from models.ir.operands import Flag, VirtualRegister
from models.ir.ops import MAX_COEFFICIENT, Sum


class QuadraticField:
    """F(p)[i] with i² = −1. The integer x0 + x1·p encodes x0 + x1·i, as in `QuadraticCurve`."""

    def __init__(self, base_field: PrimeField, mod_n: PrimeField) -> None:
        self.base_field, self.builder, self._mod_n = base_field, base_field.builder, mod_n

    def __call__(self, value: int | VirtualRegister | QuadraticElement) -> QuadraticElement:
        mod_p, mod_n, p = self.base_field, self._mod_n, self.base_field.modulus
        if isinstance(value, QuadraticElement):
            return value
        if isinstance(value, int):
            return -self(-value) if value < 0 else QuadraticElement(self, mod_p(value % p), mod_p(value // p))
        # imag = (value − real)/p is an exact division, so it can be computed as a product mod n.
        real = mod_p.reduce_integer(value)
        p_inverse = pow(p, -1, mod_n.modulus)
        imag = mod_n(value).emit_constant_product(p_inverse)
        imag += mod_n(real.emit_integer()).emit_constant_product(-p_inverse)
        return QuadraticElement(self, real, mod_p.reduce_integer(imag.emit_integer()))

    def assemble_element(self, components: Iterator[FieldElement]) -> QuadraticElement:
        return QuadraticElement(self, next(components), next(components))

    def convert_with_offset(self, value: VirtualRegister, offset: int) -> QuadraticElement:
        return self(self.builder.emit_value(Sum(operands=(value, offset), coefficients=(1, 1))))


@dataclass(frozen=True, eq=False)
class QuadraticElement:
    """`real` + `imag`·i."""

    field: QuadraticField
    real: FieldElement
    imag: FieldElement

    @property
    def components(self) -> tuple[FieldElement, FieldElement]:
        return self.real, self.imag

    def conjugate(self) -> QuadraticElement:
        return QuadraticElement(self.field, self.real, -self.imag)

    def compute_norm(self) -> FieldElement:
        return self.real**2 + self.imag**2

    def equals_constant(self, number: int) -> bool:
        return self.real.equals_constant(number) and self.imag.equals_constant(0)

    def emit_is_zero(self) -> Flag:
        builder = self.field.builder
        total = Sum(operands=(self.real.emit_integer(), self.imag.emit_integer()), coefficients=(1, 1))
        return builder.emit_less_than(builder.emit_value(total), 1)

    def __add__(self, other: QuadraticElement | int) -> QuadraticElement:
        other = self.field(other)
        return QuadraticElement(self.field, self.real + other.real, self.imag + other.imag)

    __radd__ = __add__

    def __neg__(self) -> QuadraticElement:
        return QuadraticElement(self.field, -self.real, -self.imag)

    def __sub__(self, other: QuadraticElement | int) -> QuadraticElement:
        return self + -self.field(other)

    def __mul__(self, other: QuadraticElement | FieldElement | int) -> QuadraticElement:
        """Multiply with three products mod p (Karatsuba), or square with two."""
        field = self.field
        if isinstance(other, FieldElement) or (
            isinstance(other, int) and abs(other) < field.base_field.modulus
        ):
            return self._scale_components(other)
        other = field(other)
        if self._has_small_constant or other._has_small_constant:
            (a, b), (c, d) = self.components, other.components
            return QuadraticElement(field, a * c - b * d, a * d + b * c)
        # Powers of two move to the product's scale, as they do mod p.
        left, right = self._power_of_two_factor, other._power_of_two_factor
        (a, b), (c, d) = (self / left).components, (other / right).components
        if other is self:
            return QuadraticElement(field, (a + b) * (a - b), 2 * (a * b))._scale_components(left * right)
        ac, bd = a * c, b * d
        return QuadraticElement(field, ac - bd, (a + b) * (c + d) - ac - bd)._scale_components(left * right)

    __rmul__ = __mul__

    def __pow__(self, exponent: int) -> QuadraticElement:
        return self if exponent == 1 else self ** (exponent - 1) * self

    def __truediv__(self, constant: int) -> QuadraticElement:
        return QuadraticElement(self.field, self.real / constant, self.imag / constant)

    def _scale_components(self, factor: FieldElement | int) -> QuadraticElement:
        return QuadraticElement(self.field, self.real * factor, self.imag * factor)

    @property
    def _has_small_constant(self) -> bool:
        """Whether a component is a constant that multiplies without a `Product`."""
        return any(part.register is None and abs(part.scale) <= MAX_COEFFICIENT for part in self.components)

    @property
    def _power_of_two_factor(self) -> int:
        return min(abs(part.power_of_two_factor) if part.register else 1 for part in self.components)
