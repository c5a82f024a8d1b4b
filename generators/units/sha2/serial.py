"""A compression function with one adder."""

from amaranth import Cat, Module, Mux, Signal

from generators.lib.logic import add_wire, build_one_hot_mux
from generators.lib.naming import add_comment, name_value
from generators.units.sha2.compressor import HALF_WORDS, PORT_BITS, Sha2Compressor, Sha2State
from models.arithmetic.sha2 import BLOCK_WORDS, Sha2Algorithm

#: A round has one phase for each term. The first four sum to W[t], and the next four make that T1.
_ROUND_PHASES = ("w16", "sigma0", "w7", "sigma1", "constant", "h", "sum1", "choice", "d", "sum0", "majority")
#: A step that initializes or accumulates uses only the first phases: two for each half of the state.
_STATE_PHASE_COUNT = 4


class SerialCompressor(Sha2Compressor):
    """One adder and an accumulator, which take one term of a round in each cycle."""

    START_CYCLES = HALF_WORDS * _STATE_PHASE_COUNT

    @classmethod
    def count_block_cycles(cls, algorithm: Sha2Algorithm) -> int:
        # A message word takes one cycle for each transfer, in place of the first three phases.
        saved_cycles = BLOCK_WORDS * (3 - algorithm.word_bits // PORT_BITS)
        return algorithm.round_count * len(_ROUND_PHASES) - saved_cycles + cls.START_CYCLES

    def build_datapath(self, m: Module, state: Sha2State) -> None:
        phases = [Signal(name=f"phase_{name}", init=index == 0) for index, name in enumerate(_ROUND_PHASES)]
        add_comment(phases[0], "One-hot phases, named after the term of a round.")
        *_, on_constant, on_h, on_sum1, on_choice, on_d, on_sum0, on_majority = phases
        clearing, takes_message = state.clearing, state.takes_message
        expanding = add_wire(m, "expanding", state.compressing & ~takes_message)
        # The cycles in which the sum is a word of the first or the second half of the state.
        writes_half = [
            add_wire(m, f"writes_half{half}", ~state.compressing & phases[2 * half + 1]) for half in (0, 1)
        ]
        step = add_wire(m, "step", clearing | on_majority | writes_half[1])
        state.sequence_steps(step, extra_steps=0)

        m.d.comb += [
            self.word_ready.eq(takes_message & phases[0]),
            self.idle.eq(state.compressing & (state.step_index == 0) & phases[0] & ~state.awaits_lower_half),
        ]
        has_word = self.word_valid & (~self.wide | state.awaits_lower_half)
        with m.If(step | self.clear):
            m.d.sync += Cat(phases).eq(1)
        with m.Elif(~self.word_ready):
            m.d.sync += Cat(phases).eq(Cat(phases) << 1)
        with m.Elif(has_word):
            m.d.sync += Cat(phases).eq(1 << _ROUND_PHASES.index("sigma1"))

        sum1, choice, sum0, majority = state.build_round_terms()
        terms = [
            *(
                (name_value(f"expands_in_{phase.name}", expanding & phase), term)
                for phase, term in zip(phases, state.build_schedule_terms(), strict=False)
            ),
            (takes_message & phases[3], state.schedule[0]),
            (on_constant, state.build_round_constant(first_step=0)),
            (on_sum1, sum1),
            (on_choice, choice),
            (on_sum0, sum0),
            (on_majority, majority),
        ]
        for half, on_variable in enumerate((on_d, on_h)):
            last = (half + 1) * HALF_WORDS - 1
            terms += [
                (state.initializing & phases[2 * half], state.build_initial_word(half)),
                (state.accumulating & phases[2 * half], state.chaining_value[last]),
                (on_variable | state.accumulating & phases[2 * half + 1], state.variables[last]),
            ]
        accumulator = Signal(self.word_bits, name="accumulator", reset_less=True)
        total = add_wire(
            m, "total", accumulator + add_wire(m, "term", build_one_hot_mux(terms)), self.word_bits
        )
        # T1 + d goes only to e, since a needs T1.
        with m.If(~on_d):
            m.d.sync += accumulator.eq(Mux(step | writes_half[0], 0, total))

        takes_upper_half = self.word_ready & self.word_valid & ~state.awaits_lower_half
        state.shift_schedule(
            add_wire(m, "shifts_schedule", clearing | takes_upper_half | expanding & phases[3]), total
        )
        for half, ends_variable in enumerate((on_majority, on_d)):
            shifts_half = name_value(f"shifts_half{half}", clearing | writes_half[half])
            state.shift_chaining_value(half, shifts_half, total)
            state.shift_variables(half, shifts_half | ends_variable, total)
