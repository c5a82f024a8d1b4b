"""Gaussian integers. Modulo a prime p ≡ 3 mod 4 they are the field F(p²)."""

from dataclasses import dataclass


@dataclass(frozen=True)
class GaussianInteger:
    real: int
    imag: int

    @classmethod
    def decode(cls, coordinate: int, p: int) -> GaussianInteger:
        return cls(coordinate % p, coordinate // p)

    def __mod__(self, p: int) -> int:
        """Return the residue mod `p` as the integer real + imag·p, which `decode` inverts."""
        return self.real % p + self.imag % p * p

    def __add__(self, other: GaussianInteger | int) -> GaussianInteger:
        return GaussianInteger(self.real + other.real, self.imag + other.imag)

    def __sub__(self, other: GaussianInteger | int) -> GaussianInteger:
        return self + -other

    def __neg__(self) -> GaussianInteger:
        return -1 * self

    def __mul__(self, other: GaussianInteger | int) -> GaussianInteger:
        a, b, c, d = self.real, self.imag, other.real, other.imag
        return GaussianInteger(a * c - b * d, a * d + b * c)

    __rmul__ = __mul__

    def __pow__(self, exponent: int, p: int) -> GaussianInteger:
        base, power = self, GaussianInteger(1, 0)
        if exponent < 0:
            base = self.conjugate() * pow(self.real**2 + self.imag**2, -1, p)
        for bit in f"{abs(exponent):b}":
            power = GaussianInteger.decode(power * power * (base if bit == "1" else 1) % p, p)
        return power

    def conjugate(self) -> GaussianInteger:
        return GaussianInteger(self.real, -self.imag)
