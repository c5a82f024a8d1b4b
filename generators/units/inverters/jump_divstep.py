"""Bernstein and Yang's jump divsteps (2019): a table gives the 2×2 transition matrix of several divsteps."""

from dataclasses import dataclass, replace

from amaranth import Cat, Module, Mux, Signal, Value, signed
from amaranth.lib import data

from generators.lib.logic import add_wire, build_mux
from generators.lib.naming import add_comment, name_value
from generators.options import InverterOptions
from generators.units.inverters.base import Inverter, InverterUnit
from models.arithmetic.divsteps import (
    INITIAL_ZETA,
    DivstepTransition,
    bound_divsteps,
    compute_transition,
    count_divsteps,
)


@dataclass(frozen=True)
class JumpDivstep(Inverter):
    """Takes k = `steps` of Bernstein and Yang's divsteps in each round of two cycles.

    It maintains d·b ≡ f·a and e·b ≡ g·a, until g = 0 and f = ±1. d and e stay in (−2m, m).

    One datapath applies the matrix to (x, y), while (idle_x, idle_y) holds the other pair. (f, g) and (d, e)
    swap in every cycle. The low bits of the idle pair give the inputs of its next update: the next matrix, or
    the multiples of m (`x_times`, `y_times`) that make the sums divisible by 2^k.

    Latency: 2·⌈divsteps/k⌉ + 5 ≤ 2·⌈D/k⌉ + 5 cycles, where D is the proven bound on the divsteps for m.
    In constant time it always equals that bound.
    """

    has_constant_time = True

    @property
    def steps(self) -> int:
        return self.options.steps or 5

    @property
    def resolved_options(self) -> InverterOptions:
        return replace(super().resolved_options, steps=self.steps)

    def cycles(self, modulus: int, denominator: int) -> int:
        if self.options.constant_time:
            return self.worst(modulus)
        return self._convert_to_cycles(count_divsteps(modulus, denominator))

    def worst(self, modulus: int) -> int:
        return self._convert_to_cycles(bound_divsteps(modulus))

    def _convert_to_cycles(self, divstep_count: int) -> int:
        # After g = 0, one round multiplies d by the sign of f, and one adds m if d is negative.
        return 1 + 2 * (-(-divstep_count // self.steps) + 2)

    def build(self, m: Module, ports: InverterUnit) -> None:
        k = self.steps
        x, y, idle_x, idle_y = (
            ports.allocate_register(name, signed(self.width + 2)) for name in ("x", "y", "idle_x", "idle_y")
        )
        zeta_bound = bound_divsteps(max(self.moduli)) + 4 * k
        zeta = Signal(range(-zeta_bound, zeta_bound), reset_less=True)
        x_times, y_times = (
            Signal(signed(k + 2), name=name, reset_less=True) for name in ("x_times", "y_times")
        )
        updating_fg = Signal(reset_less=True)
        final_rounds = Signal(2, reset_less=True)
        add_comment(updating_fg, "High while (x, y) holds (f, g), and low while it holds (d, e).")
        add_comment(final_rounds, "Counts the rounds after g = 0, which bring the result into [0, m).")
        start_modulus, modulus_index = ports.select_modulus(m)
        modulus = build_mux(m, "modulus", modulus_index, self.moduli)
        modulus_inverse = build_mux(
            m, "modulus_inverse", modulus_index, [pow(prime, -1, 2**k) for prime in self.moduli]
        )
        next_matrix = self._build_transition_table(m, zeta, idle_x, idle_y)
        matrix = Signal(next_matrix.shape(), reset_less=True)
        round_bounds = [-(-bound_divsteps(prime) // k) for prime in self.moduli]
        done = ports.build_done_condition(m, idle_y, round_bounds, step_enable=updating_fg)

        def build_row_sum(name: str, left: Value, right: Value, modulus_factor: Value) -> Value:
            x_term = name_value(f"{name}_sum_x_term", x * left)
            y_term = name_value(f"{name}_sum_y_term", y * right)
            modulus_term = name_value(f"{name}_sum_modulus_term", modulus * modulus_factor)
            return name_value(f"{name}_sum", x_term + y_term + modulus_term)

        def build_modulus_factor(name: str, left: Value, right: Value) -> Value:
            """Return t such that 2^k divides `left`·d + `right`·e + t·m, with the quotient in (−2m, m)."""
            x_correction = name_value(f"{name}_if_d_negative", Mux(idle_x[-1], left, 0))
            sign_correction = x_correction + name_value(f"{name}_if_e_negative", Mux(idle_y[-1], right, 0))
            name_value(f"{name}_sign_correction", sign_correction)
            x_term = name_value(f"{name}_low_x_term", left[:k] * idle_x[:k])
            y_term = name_value(f"{name}_low_y_term", right[:k] * idle_y[:k])
            multiple = name_value(f"{name}_low_multiple", modulus_inverse * (x_term + y_term)[:k])
            return sign_correction - (multiple + sign_correction)[:k]

        with m.If(ports.busy):
            m.d.sync += [
                idle_x.eq(build_row_sum("x", matrix.u, matrix.v, x_times)[k:]),
                idle_y.eq(build_row_sum("y", matrix.q, matrix.r, y_times)[k:]),
                Cat(x, y).eq(Cat(idle_x, idle_y)),
                updating_fg.eq(~updating_fg),
            ]
            with m.If(updating_fg):
                m.d.sync += [
                    x_times.eq(build_modulus_factor("x", matrix.u, matrix.v)),
                    y_times.eq(build_modulus_factor("y", matrix.q, matrix.r)),
                    zeta.eq(Mux(matrix.invert_zeta, ~zeta, zeta) + matrix.zeta_offset),
                ]
            with m.Else():
                m.d.sync += [
                    matrix.eq(next_matrix),
                    x_times.eq(0),
                    y_times.eq(0),
                    ports.busy.eq(~final_rounds[1]),
                ]
                with m.If(done):
                    m.d.sync += [
                        matrix.u.eq(Mux(idle_x[-1], -(2**k), 2**k)),
                        final_rounds.eq(Cat(1, final_rounds)),
                    ]
        with m.If(ports.load):
            m.d.sync += [y.eq(ports.a), ports.busy.eq(0)]
        with m.If(ports.start):
            m.d.sync += [
                x.eq(0),
                idle_x.eq(start_modulus),
                idle_y.eq(ports.b),
                zeta.eq(INITIAL_ZETA),
                ports.busy.eq(1),
            ]
            m.d.sync += [
                matrix.eq(matrix.shape().const({"u": 2**k, "r": 2**k})),
                x_times.eq(0),
                y_times.eq(0),
            ]
            m.d.sync += [updating_fg.eq(0), final_rounds.eq(0)]
        m.d.comb += ports.result.eq(idle_x)

    def _build_transition_table(self, m: Module, zeta: Value, f: Value, g: Value) -> data.View:
        """Return the `DivstepTransition` for `g`/`f` mod 2^k and for `zeta` clamped to [−k − 1, k − 1]."""
        k = self.steps
        zetas = range(-k - 1, k)
        transitions = [
            compute_transition(k, start_zeta, ratio) for start_zeta in zetas for ratio in range(2**k)
        ]
        # The layout must also hold the matrix that negates d in the final rounds.
        negation = DivstepTransition(-(2**k), 0, 0, 2**k, 0, 0)
        columns = zip(DivstepTransition._fields, zip(*transitions, negation, strict=True), strict=True)
        layout = data.StructLayout({name: range(min(column), max(column) + 1) for name, column in columns})
        f_inverse = build_mux(m, "f_inverse", f[1:k], [pow(odd, -1, 2**k) for odd in range(1, 2**k, 2)])
        ratio = add_wire(m, "ratio", g[:k] * f_inverse, k)
        clamped_zeta = Mux(zeta < zetas[0], 0, Mux(zeta > zetas[-1], len(zetas) - 1, zeta - zetas[0]))
        index = Cat(ratio, add_wire(m, "zeta_index", clamped_zeta, (len(zetas) - 1).bit_length()))
        words = [layout.const(transition._asdict()).as_bits() for transition in transitions]
        return add_wire(m, "next_matrix", build_mux(m, "transitions", index, words), layout)
