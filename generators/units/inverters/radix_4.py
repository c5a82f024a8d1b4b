"""Brent and Kung's plus-minus algorithm (1985): two bits in most cycles, and no full-width comparison."""

from dataclasses import dataclass

from amaranth import Module, Mux, Signal, signed

from generators.lib.logic import add_wire, build_mux, build_one_hot_mux
from generators.lib.naming import name_value
from generators.units.inverters.base import Inverter, InverterFsm, InverterUnit, select_addend
from models.arithmetic.binary_gcd import bound_plus_minus_steps, count_plus_minus_steps


@dataclass(frozen=True)
class Radix4(Inverter):
    """Maintains x·b ≡ u·a and y·b ≡ v·a with v odd, until u = 0 and v = ±1.

    Adding −m, 0, m or 2m makes x ± y a multiple of 4, so x and y stay in (−m, m).

    Latency: steps + 3 ≤ 2L + 4 cycles, about 1.2L on average.
    """

    def cycles(self, modulus: int, denominator: int) -> int:
        return count_plus_minus_steps(modulus, denominator) + InverterFsm.FINAL_CYCLES

    def worst(self, modulus: int) -> int:
        return bound_plus_minus_steps(modulus) + InverterFsm.FINAL_CYCLES

    def build(self, m: Module, ports: InverterUnit) -> None:
        u, v, x, y = (ports.allocate_register(name, signed(self.width + 1)) for name in "uvxy")
        delta = Signal(range(-self.width - 4, self.width + 1), reset_less=True)
        start_modulus, modulus_index = ports.select_modulus(m)
        fsm = InverterFsm(m, ports, done=u == 0)

        shift_by_one = add_wire(m, "shift_by_one", u[:2] == 2)
        add = add_wire(m, "add", u[0] & (u[1] != v[1]) | fsm.correct_sign & ~v[-1])
        subtract = add_wire(m, "subtract", u[0] & (u[1] == v[1]) | fsm.correct_sign & v[-1])

        # An odd m is its own inverse mod 4.
        sum_mod_4 = add_wire(
            m, "sum_mod_4", x[:2] + select_addend("low_addend", y[:2], add, subtract) + subtract, 2
        )
        negated_modulus = build_mux(
            m, "negated_modulus", modulus_index, [-modulus % 4 for modulus in self.moduli]
        )
        step_factor = Mux(
            shift_by_one, x[0], name_value("cancelling_factor", sum_mod_4 * negated_modulus)[:2]
        )
        modulus_factor = add_wire(
            m, "modulus_factor", Mux(fsm.stepping, step_factor, fsm.add_modulus & x[-1]), 2
        )
        correction = build_one_hot_mux(
            ((modulus_factor == k % 4) & (modulus_index == index), k * modulus % 2 ** (len(x) + 2))
            for index, modulus in enumerate(self.moduli)
            for k in (-1, 1, 2)
        )
        u_sum = add_wire(m, "u_sum", u + select_addend("u_addend", v, add, subtract) + subtract, len(u) + 2)
        x_sum = add_wire(
            m,
            "x_sum",
            x + select_addend("x_addend", y, add, subtract) + name_value("correction", correction) + subtract,
            len(x) + 2,
        )

        swap = name_value("swap", u[0] & delta[-1])
        with m.If(fsm.stepping):
            m.d.sync += [
                target.eq(Mux(shift_by_one, value[1:], value[2:]))
                for target, value in ((u, u_sum), (x, x_sum))
            ]
            m.d.sync += delta.eq(Mux(swap, ~delta, delta - Mux(u[:2], 1, 2)))
            with m.If(swap):
                m.d.sync += [v.eq(u), y.eq(x)]
        with m.If(fsm.correct_sign | fsm.add_modulus):
            m.d.sync += x.eq(x_sum)
        with m.If(ports.load):
            m.d.sync += x.eq(ports.a)
        with m.If(ports.start):
            m.d.sync += [u.eq(ports.b), v.eq(start_modulus), y.eq(0), delta.eq(0)]
        m.d.comb += ports.result.eq(x)
