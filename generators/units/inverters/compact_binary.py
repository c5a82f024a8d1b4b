"""The binary extended GCD (Stein, 1967) with two adders, like the paper's inverter."""

from dataclasses import dataclass

from amaranth import Module, Mux, Signal, signed

from generators.lib.logic import add_wire, build_mux, build_one_hot_mux
from generators.lib.naming import name_value
from generators.units.inverters.base import Inverter, InverterFsm, InverterUnit
from models.arithmetic.binary_gcd import bound_binary_steps, count_binary_steps


@dataclass(frozen=True)
class CompactBinary(Inverter):
    """Maintains x·b ≡ u·a and y·b ≡ v·a with v odd, until u = 0 and v = ±1.

    All four registers are signed, so no difference is negated, and its sign serves as the comparison. x adds
    ±y in one cycle and ±m in the next. ±m has the opposite sign to x, so the halved x stays in (−m, m).

    Latency: halvings + subtractions + 3 ≤ 3L + 2 cycles, about 2.1L on average.
    """

    def cycles(self, modulus: int, denominator: int) -> int:
        return sum(count_binary_steps(modulus, denominator)) + InverterFsm.FINAL_CYCLES

    def worst(self, modulus: int) -> int:
        return sum(bound_binary_steps(modulus)) + InverterFsm.FINAL_CYCLES

    def build(self, m: Module, ports: InverterUnit) -> None:
        u, v, y = (ports.allocate_register(name, signed(self.width + 1)) for name in "uvy")
        x = ports.allocate_register("x", signed(self.width + 2))
        # High after a subtraction: u is already halved, but x is not.
        x_pending = Signal(reset_less=True)
        start_modulus, modulus_index = ports.select_modulus(m)
        modulus = build_mux(m, "modulus", modulus_index, self.moduli)
        fsm = InverterFsm(m, ports, done=(u == 0) & ~x_pending)

        subtracting = add_wire(m, "subtracting", fsm.stepping & u[0] & ~x_pending)
        halving = add_wire(m, "halving", fsm.stepping & ~subtracting)
        same_sign = add_wire(m, "same_sign", u[-1] == v[-1])
        u_addend = name_value("u_addend", Mux(u[0], Mux(same_sign, ~v, v), 0))
        u_sum = add_wire(m, "u_sum", u + u_addend + (u[0] & same_sign), len(u) + 1)

        use_modulus = halving & x[0] | fsm.add_modulus & x[-1]
        addend_cases = [(subtracting | fsm.correct_sign, y), (use_modulus, modulus)]
        x_addend = add_wire(m, "x_addend", build_one_hot_mux(addend_cases), y.shape())
        subtract = add_wire(
            m, "subtract", subtracting & same_sign | halving & ~x[-1] | fsm.correct_sign & v[-1]
        )
        signed_addend = name_value("signed_addend", Mux(subtract, ~x_addend, x_addend))
        x_sum = add_wire(m, "x_sum", x + signed_addend + subtract, x.shape())

        with m.If(fsm.stepping & ~x_pending):
            m.d.sync += u.eq(u_sum[1:])
        with m.If(subtracting & (u_sum[-1] != u[-1])):
            m.d.sync += [v.eq(u), y.eq(x)]
        with m.If(ports.busy):
            m.d.sync += [x.eq(Mux(halving, x_sum >> 1, x_sum)), x_pending.eq(subtracting)]
        with m.If(ports.load):
            m.d.sync += x.eq(ports.a)
        with m.If(ports.start):
            m.d.sync += [u.eq(ports.b), v.eq(start_modulus), y.eq(0), x_pending.eq(0)]
        m.d.comb += ports.result.eq(x)
