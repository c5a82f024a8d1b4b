"""Point formulas in Jacobian coordinates, (x, y) = (X/Z², Y/Z³).

Index 1 and 2 are the operands and index 3 is the result; a repeated letter is a power, so `zz` is Z².
The additions are incomplete: they do not handle infinity, and for P + P and P + (−P) they give Z = 0, with
X = 0 only for P + P. `scalar_multiplication.accumulator` handles those cases.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from models.frontend.field import FieldElement
from models.ir.operands import Flag


class ProjectivePoint(Protocol):
    """A named tuple that begins with the Jacobian coordinates x, y and z."""

    @property
    def x(self) -> FieldElement: ...

    @property
    def y(self) -> FieldElement: ...

    @property
    def z(self) -> FieldElement: ...

    def __iter__(self) -> Iterator[FieldElement]: ...


class Affine(NamedTuple):
    x: FieldElement
    y: FieldElement


class Jacobian(NamedTuple):
    x: FieldElement
    y: FieldElement
    z: FieldElement


class CachedJacobian(NamedTuple):
    """Jacobian coordinates, and a function of Z that takes a product off the next formula's critical path."""

    x: FieldElement
    y: FieldElement
    z: FieldElement
    cached: FieldElement


class ChudnovskyPoint(NamedTuple):
    x: FieldElement
    y: FieldElement
    z: FieldElement
    zz: FieldElement
    zzz: FieldElement


@dataclass(frozen=True)
class Formulas(ABC):
    """DBL and mixed ADD on the curve with coefficient `a`. Each subclass chooses its point type."""

    a: FieldElement

    @abstractmethod
    def lift(self, point: Affine) -> ProjectivePoint:
        """Return `point` in the coordinates of these formulas."""

    @abstractmethod
    def double(self, point: ProjectivePoint) -> ProjectivePoint:
        """Return 2·`point`."""

    @abstractmethod
    def add(self, point: ProjectivePoint, other: Affine) -> ProjectivePoint:
        """Return `point` + `other`. If `other` is ±`point`, z must be 0, and x is 0 only for +`point`."""


class KnezevicFormulas(Formulas):
    """Table 1 of Knežević, Nikov and Rombouts: few temporaries, and 8 and 11 multiplications for a = −3."""

    def lift(self, point: Affine) -> Jacobian:
        return Jacobian(*point, self.a.field(1))

    def double(self, point: ProjectivePoint) -> Jacobian:
        x1, y1, z1 = point
        if self.a.equals_constant(-3):
            t2 = x1 - z1**2
            t2 = 3 * t2 * (2 * x1 - t2)
        else:
            t2 = 3 * x1**2 + self.a * (z1**2) ** 2
        x3 = t2**2
        z3 = 2 * y1 * z1
        y3 = (2 * y1) ** 2
        y3x1 = y3 * x1
        x3 = x3 - 2 * y3x1
        t1 = (y3x1 - x3) * t2
        y3 = t1 - y3**2 / 2
        return Jacobian(x3, y3, z3)

    def add(self, point: ProjectivePoint, other: Affine) -> Jacobian:
        (x1, y1, z1), (x2, y2) = point, other
        t1 = z1**2
        t2 = t1 * z1
        t2 = t2 * y2 - y1
        t1 = t1 * x2 - x1
        z3 = z1 * t1
        y3 = t1**2
        t1 = y3 * t1
        y3x1 = y3 * x1
        x3 = t2**2 - t1 - 2 * y3x1
        y3 = (y3x1 - x3) * t2
        y3 = y3 - t1 * y1
        return Jacobian(x3, y3, z3)


class CachedSquareFormulas(Formulas):
    """Coordinates (X, Y, Z, Z²). The counts are those of Table 1, but DBL is only three products deep."""

    def lift(self, point: Affine) -> CachedJacobian:
        return CachedJacobian(*point, self.a.field(1), self.a.field(1))

    def double(self, point: ProjectivePoint) -> CachedJacobian:
        x1, y1, z1, zz1 = point
        m = (x1 - zz1) * (3 * x1 + 3 * zz1) if self.a.equals_constant(-3) else 3 * x1**2 + self.a * zz1**2
        y1z1 = y1 * z1
        z3 = y1z1 + y1z1
        x3, y3, _ = _apply_tangent_rule(x1, y1, m)
        return CachedJacobian(x3, y3, z3, z3**2)

    def add(self, point: ProjectivePoint, other: Affine) -> CachedJacobian:
        _, _, _, zz1 = point
        h, r = _compute_differences(point, zz1, other)
        x3, y3, z3, _ = _apply_chord_rule(point, h, r)
        return CachedJacobian(x3, y3, z3, z3**2)


class ModifiedJacobianFormulas(Formulas):
    """Coordinates (X, Y, Z, a·Z⁴) of Cohen, Miyaji and Ono: DBL takes 8 multiplications for any a, ADD 13.

    Z itself is then off the critical path, which gives the scheduler the most freedom.
    """

    def lift(self, point: Affine) -> CachedJacobian:
        return CachedJacobian(*point, self.a.field(1), self.a)

    def double(self, point: ProjectivePoint) -> CachedJacobian:
        x1, y1, z1, az4 = point
        az4 = self.a if self.a.equals_constant(0) else az4
        y1z1 = y1 * z1
        m = 3 * x1**2 + az4
        x3, y3, yyyy = _apply_tangent_rule(x1, y1, m)
        return CachedJacobian(x3, y3, y1z1 + y1z1, 16 * (yyyy * az4))

    def add(self, point: ProjectivePoint, other: Affine) -> CachedJacobian:
        _, _, z1, az4 = point
        h, r = _compute_differences(point, z1**2, other)
        x3, y3, z3, hh = _apply_chord_rule(point, h, r)
        return CachedJacobian(x3, y3, z3, az4 * hh**2)


class ChudnovskyFormulas(Formulas):
    """Coordinates (X, Y, Z, Z², Z³), as in Adalier's signing: ADD takes 8 products and 3 squares."""

    def lift(self, point: Affine) -> ChudnovskyPoint:
        return ChudnovskyPoint(*point, *[self.a.field(1)] * 3)

    def double(self, point: ProjectivePoint) -> ChudnovskyPoint:
        x1, y1, z1, zz1, _ = point
        x3, y3, z3, zz3 = CachedSquareFormulas(self.a).double(CachedJacobian(x1, y1, z1, zz1))
        return ChudnovskyPoint(x3, y3, z3, zz3, zz3 * z3)

    def add(self, point: ProjectivePoint, other: Affine) -> ChudnovskyPoint:
        (x1, y1, _, zz1, zzz1), (x2, y2) = point, other
        h, r = x2 * zz1 - x1, y2 * zzz1 - y1
        x3, y3, z3, _ = _apply_chord_rule(point, h, r)
        zz3 = z3**2
        return ChudnovskyPoint(x3, y3, z3, zz3, zz3 * z3)


FORMULAS: dict[str, type[Formulas]] = {
    "paper": KnezevicFormulas,
    "cached": CachedSquareFormulas,
    "modified": ModifiedJacobianFormulas,
    "chudnovsky": ChudnovskyFormulas,
}


def _apply_tangent_rule(x1: FieldElement, y1: FieldElement, m: FieldElement) -> tuple[FieldElement, ...]:
    """Return X3, Y3 and Y1⁴ of a doubling, for `m` = 3·X1² + a·Z1⁴. Y3 does not depend on X3."""
    yy = y1**2
    s, yyyy, mm = x1 * yy, yy**2, m**2
    x3 = mm - 8 * s
    y3 = m * (12 * s - mm) - 8 * yyyy
    return x3, y3, yyyy


def _compute_differences(
    point: ProjectivePoint, zz1: FieldElement, other: Affine
) -> tuple[FieldElement, ...]:
    """Return H = X2·Z1² − X1 and R = Y2·Z1³ − Y1."""
    return other.x * zz1 - point.x, other.y * point.z * zz1 - point.y


def _apply_chord_rule(point: ProjectivePoint, h: FieldElement, r: FieldElement) -> tuple[FieldElement, ...]:
    """Return X3, Y3, Z3 and H² of a mixed addition to `point`, for the differences `h` and `r`."""
    x1, y1, z1, *_ = point
    hh = h**2
    z3, hhh, v = z1 * h, h * hh, x1 * hh
    t = r**2 - hhh
    y1hhh = y1 * hhh
    x3 = t - 2 * v
    y3 = r * (3 * v - t) - y1hhh
    return x3, y3, z3, hh


def add_co_z(first: Affine, second: Affine) -> tuple[Affine, Affine, FieldElement]:
    """Add two points with a common Z (Meloni's ZADDU). Return the sum, `first` at the sum's Z3, and Z3/Z."""
    (x1, y1), (x2, y2) = first, second
    h, r = x1 - x2, y1 - y2
    hh = h**2
    w1, w2 = x1 * hh, x2 * hh
    a1 = y1 * (w1 - w2)
    x3 = r**2 - w1 - w2
    y3 = r * (w1 - x3) - a1
    return Affine(x3, y3), Affine(w1, a1), h


def rescale_point(point: Affine | ProjectivePoint, factor: FieldElement) -> Affine:
    """Return X and Y of the representative of `point` whose Z is multiplied by `factor`."""
    square = factor**2
    return Affine(point.x * square, point.y * (square * factor))


def compare_coordinates(point: Affine, other: Affine | tuple[int, int]) -> tuple[Flag, Flag]:
    """Return the flags for equal x and for equal y in `point` and `other`."""
    return (point.x - other[0]).emit_is_zero(), (point.y - other[1]).emit_is_zero()
