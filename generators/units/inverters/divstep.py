"""Bernstein and Yang's divsteps (2019), one in each cycle. With no comparison, they suit fast clocks."""

from dataclasses import dataclass

from amaranth import Module, Mux, Signal, signed

from generators.lib.logic import add_wire, build_one_hot_mux
from generators.lib.naming import name_value
from generators.units.inverters.base import Inverter, InverterFsm, InverterUnit, select_addend
from models.arithmetic.divsteps import INITIAL_ZETA, bound_divsteps, count_divsteps


@dataclass(frozen=True)
class Divstep(Inverter):
    """Maintains d·b ≡ f·a and e·b ≡ g·a, until g = 0 and f = ±1.

    d and e stay in (−2m, m): m is added to each that is negative, and is subtracted from an odd sum.

    Latency: divsteps + 3 ≤ D + 3 cycles, about 2.1L on average. D is the proven bound on the divsteps for m.
    In constant time it is always D + 3.
    """

    has_constant_time = True

    def cycles(self, modulus: int, denominator: int) -> int:
        if self.options.constant_time:
            return self.worst(modulus)
        return count_divsteps(modulus, denominator) + InverterFsm.FINAL_CYCLES

    def worst(self, modulus: int) -> int:
        return bound_divsteps(modulus) + InverterFsm.FINAL_CYCLES

    def build(self, m: Module, ports: InverterUnit) -> None:
        f, g = (ports.allocate_register(name, signed(self.width + 1)) for name in "fg")
        d, e = (ports.allocate_register(name, signed(self.width + 2)) for name in "de")
        zeta_bound = bound_divsteps(max(self.moduli)) + InverterFsm.FINAL_CYCLES
        zeta = Signal(range(-zeta_bound, zeta_bound), reset_less=True)
        done = ports.build_done_condition(m, g, [bound_divsteps(modulus) for modulus in self.moduli])
        fsm = InverterFsm(m, ports, done)
        stepping, correct_sign, add_modulus = fsm.stepping, fsm.correct_sign, fsm.add_modulus
        start_modulus, modulus_index = ports.select_modulus(m)

        swap = add_wire(m, "swap", g[0] & zeta[-1])
        subtract = add_wire(m, "subtract", swap | correct_sign & f[-1])
        add = add_wire(m, "add", g[0] & ~zeta[-1] | correct_sign & ~f[-1] | add_modulus)

        sign_correction = add_wire(
            m, "sign_correction", e[-1] + Mux(add, d[-1], 0) - Mux(subtract, d[-1], 0), signed(3)
        )
        is_odd = stepping & (e[0] ^ g[0] & d[0] ^ sign_correction[0])
        modulus_factor = add_wire(m, "modulus_factor", sign_correction - is_odd, signed(3))
        correction = build_one_hot_mux(
            ((modulus_factor == k) & (modulus_index == index), k * modulus % 2 ** (len(d) + 1))
            for index, modulus in enumerate(self.moduli)
            for k in (-2, -1, 1, 2)
        )
        g_sum = add_wire(m, "g_sum", g + select_addend("g_addend", f, add, subtract) + subtract, len(g) + 1)
        e_sum = add_wire(
            m,
            "e_sum",
            e + select_addend("e_addend", d, add, subtract) + name_value("correction", correction) + subtract,
            len(e) + 1,
        )

        with m.If(stepping):
            m.d.sync += [g.eq(g_sum[1:]), e.eq(e_sum[1:]), zeta.eq(Mux(swap, ~zeta, zeta) - 1)]
            with m.If(swap):
                m.d.sync += [f.eq(g), d.eq(e)]
            with m.If(done):
                m.d.sync += e.eq(0)
        with m.If(correct_sign | add_modulus):
            m.d.sync += d.eq(e_sum)
        with m.If(ports.load):
            m.d.sync += e.eq(ports.a)
        with m.If(ports.start):
            m.d.sync += [f.eq(start_modulus), g.eq(ports.b), d.eq(0), zeta.eq(INITIAL_ZETA)]
        m.d.comb += ports.result.eq(d)
