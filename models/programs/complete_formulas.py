"""The complete formulas of Renes, Costello and Batina (2016), in coordinates with (x, y) = (X/Z, Y/Z).

On a curve of odd order they hold for all operands, including the point at infinity, which is (0, Y, 0).
A repeated letter is a product of both operands' coordinates, and `xy` is X1·Y2 + X2·Y1.
For a = −3, the statements are in an order that keeps at most seven values live.
"""

from dataclasses import dataclass
from typing import NamedTuple

from models.frontend.field import FieldElement
from models.programs.formulas import Affine, Jacobian


class HomogeneousPoint(NamedTuple):
    x: FieldElement
    y: FieldElement
    z: FieldElement

    def convert_to_jacobian(self) -> Jacobian:
        return Jacobian(self.x * self.z, self.y * self.z**2, self.z)


@dataclass(frozen=True)
class CompleteFormulas:
    """DBL and mixed ADD on y² = x³ + `a`·x + `b`."""

    a: FieldElement
    b: FieldElement

    def double(self, point: HomogeneousPoint) -> HomogeneousPoint:
        x1, y1, z1 = point
        xy, yz, xz = 2 * (x1 * y1), 2 * (y1 * z1), 2 * (x1 * z1)
        return self._combine_products(x1**2, y1**2, z1**2, xy, yz, xz)

    def add(self, point: HomogeneousPoint, other: Affine) -> HomogeneousPoint:
        (x1, y1, z1), (x2, y2) = point, other
        xz, xx = x2 * z1 + x1, x1 * x2
        cross_product = (x1 + y1) * (x2 + y2)
        yy, yz = y1 * y2, y2 * z1 + y1
        return self._combine_products(xx, yy, z1, cross_product - xx - yy, yz, xz)

    def _combine_products(
        self,
        xx: FieldElement,
        yy: FieldElement,
        zz: FieldElement,
        xy: FieldElement,
        yz: FieldElement,
        xz: FieldElement,
    ) -> HomogeneousPoint:
        a, b3 = self.a, 3 * self.b
        azz = zz * a
        v = xz * b3 + (xx - azz) * a
        w = 3 * xx + azz
        u = zz * b3 + xz * a
        difference, total = yy - u, yy + u
        x3, z3 = xy * difference, xy * w
        y3 = total * difference + w * v
        return HomogeneousPoint(x3 - yz * v, y3, z3 + yz * total)
