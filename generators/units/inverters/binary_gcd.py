"""The binary extended GCD (Stein, 1967), with a comparison, a subtraction and a halving in each cycle."""

from dataclasses import dataclass

from amaranth import Module, Mux, signed

from generators.lib.logic import add_wire, build_mux
from generators.lib.naming import name_value
from generators.units.inverters.base import Inverter, InverterUnit
from models.arithmetic.binary_gcd import bound_binary_steps, count_binary_steps


@dataclass(frozen=True)
class BinaryGcd(Inverter):
    """Maintains x·b ≡ u·a and y·b ≡ v·a with v odd, until u = 0 and v = 1.

    Latency: halvings + 1 ≤ 2L cycles, about 1.4L on average. A full-width comparison controls each step, so
    this suits slow clocks.
    """

    def cycles(self, modulus: int, denominator: int) -> int:
        return count_binary_steps(modulus, denominator).halvings + 1  # One more cycle detects u = 0.

    def worst(self, modulus: int) -> int:
        return bound_binary_steps(modulus).halvings + 1

    def build(self, m: Module, ports: InverterUnit) -> None:
        u, v, x, y = (ports.allocate_register(name, self.width) for name in "uvxy")
        start_modulus, modulus_index = ports.select_modulus(m)
        modulus = build_mux(m, "modulus", modulus_index, self.moduli)

        swap = add_wire(m, "swap", u[0] & (u < v))
        larger, smaller = Mux(swap, v, u), Mux(swap, u, v)
        minuend, subtrahend = Mux(swap, y, x), Mux(swap, x, y)
        difference = add_wire(m, "difference", minuend - Mux(u[0], subtrahend, 0), signed(self.width + 1))
        # The multiple of m that makes the difference even and non-negative.
        correction = Mux(difference[0], modulus, Mux(difference[-1], modulus.shift_left(1), 0))

        with m.If(ports.busy):
            m.d.sync += [
                u.eq(name_value("u_difference", larger - Mux(u[0], smaller, 0))[1:]),
                x.eq(name_value("x_sum", difference + correction)[1:]),
                ports.busy.eq(u.any()),
            ]
            with m.If(swap):
                m.d.sync += [v.eq(u), y.eq(x)]
        with m.If(ports.load):
            m.d.sync += [x.eq(ports.a), ports.busy.eq(0)]
        with m.If(ports.start):
            m.d.sync += [u.eq(ports.b), v.eq(start_modulus), y.eq(0), ports.busy.eq(1)]
        m.d.comb += ports.result.eq(y)
