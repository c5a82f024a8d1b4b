"""Kaliski's Montgomery inverse (1995): phase 1 gives b⁻¹·2^k with no reduction; phase 2 halves k times."""

from dataclasses import dataclass

from amaranth import Cat, Module, Mux, Signal, signed

from generators.lib.logic import add_wire, build_mux, build_one_hot_mux
from generators.lib.naming import name_value
from generators.units.inverters.base import Inverter, InverterUnit
from models.arithmetic.binary_gcd import bound_binary_steps, count_binary_steps

#: One cycle detects u = 0, and one reduces the result from [0, 2m) to [0, m).
_FINAL_CYCLES = 2


@dataclass(frozen=True)
class Kaliski(Inverter):
    """Maintains s·b ≡ v·2^k and u·s + v·r = m, until u = 0, v = 1, r = m and s < 2m.

    r and s never exceed 2^k. So the k halvings also compute the bit-serial Montgomery product of s and all
    bits of a, which ends below 2m.

    Latency: 2k + 2 ≤ 4L cycles, about 2.8L on average.
    """

    def cycles(self, modulus: int, denominator: int) -> int:
        return 2 * count_binary_steps(modulus, denominator).halvings + _FINAL_CYCLES

    def worst(self, modulus: int) -> int:
        return 2 * bound_binary_steps(modulus).halvings + _FINAL_CYCLES

    def build(self, m: Module, ports: InverterUnit) -> None:
        u, v, numerator = (ports.allocate_register(name, self.width) for name in ("u", "v", "numerator"))
        r, s = ports.allocate_register("r", self.width + 2), ports.allocate_register("s", self.width + 1)
        k = Signal(range(2 * self.width), reset_less=True)
        inverting, halving, subtract_modulus = (
            Signal(name=name) for name in ("inverting", "halving", "subtract_modulus")
        )
        start_modulus, modulus_index = ports.select_modulus(m)
        modulus = build_mux(m, "modulus", modulus_index, self.moduli)
        negated_modulus = build_mux(m, "negated_modulus", modulus_index, [-prime for prime in self.moduli])

        both_odd = add_wire(m, "both_odd", u[0] & v[0])
        add_s = add_wire(m, "add_s", inverting | halving & numerator[0])
        is_odd = r[0] ^ add_s & s[0]
        correction = build_one_hot_mux([(halving & is_odd, modulus), (subtract_modulus, negated_modulus)])
        r_sum = add_wire(m, "r_sum", r + Mux(add_s, s, 0) + correction, signed(self.width + 4))
        u_difference = add_wire(m, "u_difference", u[1:] - Mux(u[0], v[1:], 0))

        m.d.sync += subtract_modulus.eq(halving & (k == 1))
        with m.If(name_value("inverse_done", inverting & (u == 0))):
            m.d.sync += [inverting.eq(0), halving.eq(1)]
        with m.Elif(inverting):
            m.d.sync += k.eq(k + 1)
            with m.If(v[0] & ~u_difference[-1]):
                m.d.sync += [u.eq(u_difference), s.eq(s << 1)]
                with m.If(both_odd):
                    m.d.sync += r.eq(r_sum)
            with m.Else():
                m.d.sync += [v.eq(v[1:] - Mux(v[0], u[1:], 0)), r.eq(r << 1)]
                with m.If(both_odd):
                    m.d.sync += s.eq(r_sum)
        with m.If(halving):
            m.d.sync += [r.eq(r_sum[1:]), numerator.eq(numerator[1:]), k.eq(k - 1), halving.eq(k != 1)]
        with m.If(subtract_modulus & ~r_sum[-1]):
            m.d.sync += r.eq(r_sum)
        with m.If(ports.load):
            m.d.sync += [numerator.eq(ports.a), Cat(inverting, halving, subtract_modulus).eq(0)]
        with m.If(ports.start):
            m.d.sync += [u.eq(start_modulus), v.eq(ports.b), r.eq(0), s.eq(1), k.eq(0), inverting.eq(1)]
        m.d.comb += [ports.busy.eq(Cat(inverting, halving, subtract_modulus).any()), ports.result.eq(r)]
