"""Compression functions that compute one round in each cycle."""

from operator import add

from amaranth import Module, Mux, Value

from generators.lib.logic import add_data_register, add_wire, build_one_hot_mux, reduce_tree
from generators.units.sha2.compressor import HALF_WORDS, PORT_BITS, Sha2Compressor, Sha2State
from models.arithmetic.sha2 import BLOCK_WORDS, Sha2Algorithm


class IterativeCompressor(Sha2Compressor):
    """One round in each cycle, one step after its word enters the message schedule."""

    START_CYCLES = HALF_WORDS
    #: The steps from a word's entry into the message schedule to its round.
    ROUND_DELAY = 1

    @classmethod
    def count_block_cycles(cls, algorithm: Sha2Algorithm) -> int:
        lower_half_cycles = BLOCK_WORDS * (algorithm.word_bits // PORT_BITS - 1)
        return algorithm.round_count + cls.ROUND_DELAY + lower_half_cycles + HALF_WORDS

    def build_round_input(self, m: Module, state: Sha2State, step: Value) -> Value:
        """Return K[t] + W[t] for the round that runs when `step` is high."""
        return state.schedule[0] + state.build_round_constant(first_step=1)

    def build_datapath(self, m: Module, state: Sha2State) -> None:
        width, awaits_lower_half = self.word_bits, state.awaits_lower_half
        is_stalled = state.compressing & awaits_lower_half | state.takes_message & ~self.word_valid
        step = add_wire(m, "step", ~is_stalled)
        m.d.comb += [
            self.word_ready.eq(state.takes_message | state.compressing & awaits_lower_half),
            self.idle.eq(state.compressing & (state.step_index == 0)),
        ]
        state.sequence_steps(step, self.ROUND_DELAY)

        expanded_word = add_wire(m, "expanded_word", reduce_tree(add, state.build_schedule_terms()), width)
        shifts_schedule = add_wire(m, "shifts_schedule", state.clearing | state.compressing & step)
        state.shift_schedule(shifts_schedule, Mux(state.clearing, 0, expanded_word))

        sum1, choice, sum0, majority = state.build_round_terms()
        d, h = state.variables[HALF_WORDS - 1], state.variables[-1]
        t1 = add_wire(m, "t1", h + self.build_round_input(m, state, shifts_schedule) + choice + sum1, width)
        round_results = [
            add_wire(m, "next_a", t1 + majority + sum0, width),
            add_wire(m, "next_e", t1 + d, width),
        ]
        has_round = step & (state.step_index >= self.ROUND_DELAY)
        shifts_variables = add_wire(m, "shifts_variables", ~state.compressing | has_round)
        for half, variable in enumerate((d, h)):
            total = state.chaining_value[(half + 1) * HALF_WORDS - 1] + variable
            cases = [
                (state.initializing, state.build_initial_word(half)),
                (state.accumulating, total[:width]),
            ]
            state_word = add_wire(m, f"state_word{half}", build_one_hot_mux(cases))
            state.shift_chaining_value(half, ~state.compressing, state_word)
            state.shift_variables(
                half, shifts_variables, Mux(state.compressing, round_results[half], state_word)
            )


class PipelinedCompressor(IterativeCompressor):
    """One round in each cycle. K[t] + W[t] is registered, which takes the constants off the round's path."""

    ROUND_DELAY = 2

    def build_round_input(self, m: Module, state: Sha2State, step: Value) -> Value:
        total = Mux(state.clearing, 0, super().build_round_input(m, state, step))
        return add_data_register(m, "round_input", total, step, self.word_bits)
