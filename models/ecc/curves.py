"""Short Weierstrass curves of prime order, and their group law in affine coordinates."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

from models.arithmetic.gaussian import GaussianInteger

#: An affine point; None is the point at infinity.
type Point = tuple[int, int] | None


@dataclass(frozen=True)
class Curve:
    """y² = x³ + a·x + b over F(p), with a generator (gx, gy) of prime order n and no cofactor."""

    name: str = field(compare=False)
    p: int
    a: int
    b: int
    gx: int
    gy: int
    n: int

    #: The extension degree of the coordinate field over F(p).
    degree: ClassVar[int] = 1

    @property
    def q(self) -> int:
        """The order of the coordinate field. A coordinate is an integer in [0, q)."""
        return self.p**self.degree

    @property
    def field_bits(self) -> int:
        return self.q.bit_length()

    @property
    def g(self) -> tuple[int, int]:
        return self.gx, self.gy

    def to_field_element(self, coordinate: int) -> Any:
        """Return `coordinate` as a field element (int or Gaussian), which `% p` converts back."""
        return coordinate

    def compute_y_squared(self, x: int) -> int:
        element = self.to_field_element(x)
        return (
            (element * element + self.to_field_element(self.a)) * element + self.to_field_element(self.b)
        ) % self.p

    def contains(self, x: int, y: int) -> bool:
        return (
            0 <= x < self.q
            and 0 <= y < self.q
            and self.compute_y_squared(x) == pow(self.to_field_element(y), 2, self.p) % self.p
        )

    def negate(self, point: Point) -> Point:
        return point and (point[0], -self.to_field_element(point[1]) % self.p)

    def add(self, first: Point, second: Point) -> Point:
        if first is None or second is None:
            return first or second
        if first == self.negate(second):
            return None
        x1, y1, x2, y2, a = map(self.to_field_element, (*first, *second, self.a))
        numerator, denominator = (3 * x1 * x1 + a, 2 * y1) if first == second else (y2 - y1, x2 - x1)
        slope = self.to_field_element(numerator * pow(denominator, -1, self.p) % self.p)
        x3 = slope * slope - x1 - x2
        return x3 % self.p, (slope * (x1 - x3) - y1) % self.p

    def multiply(self, scalar: int, point: Point) -> Point:
        """Return (`scalar` mod n)·`point`, by double-and-add."""
        accumulator = None
        for bit in f"{scalar % self.n:b}":
            accumulator = self.add(accumulator, accumulator)
            if bit == "1":
                accumulator = self.add(accumulator, point)
        return accumulator


@dataclass(frozen=True)
class QuadraticCurve(Curve):
    """A curve over F(p²), for p ≡ 3 mod 4. The integer x0 + x1·p encodes the element x0 + x1·i."""

    degree = 2

    def to_field_element(self, coordinate: int) -> GaussianInteger:
        return GaussianInteger.decode(coordinate, self.p)
