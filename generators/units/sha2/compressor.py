"""The ports, storage and control that all SHA-2 compression functions have.

All storage is shift registers with one input each, so that a stored bit costs a flip-flop and no multiplexer.
On a 64-bit datapath, SHA-256 keeps its words in the upper halves and zeros in the lower halves. Its round
constants are then those of SHA-512, masked, and no adder needs a carry break.
"""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from functools import reduce
from operator import xor

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from generators.lib.logic import add_wire, build_mux
from generators.lib.naming import add_comment, describe_variant
from models.arithmetic.sha2 import BLOCK_WORDS, SIGMA_FUNCTIONS, STATE_WORDS, Sha2Algorithm

#: The width of the message port.
PORT_BITS, PORT_BYTES = 32, 4
#: The working variables are two shift registers of this length, a to d and e to h. So is the chaining value.
HALF_WORDS = STATE_WORDS // 2
#: One cycle zeroes the registers that feed the message schedule, and one more each word of it.
CLEAR_CYCLES = BLOCK_WORDS + 1


class Sha2Compressor(wiring.Component):
    """The SHA-2 compression function, with its chaining value. It does not pad.

    Inputs:
        start, algorithm: `start` begins a message under the algorithm of that index. It may be high only
            while `idle` is high and `word_valid` is low.
        word, word_valid: The next 32 bits of the padded message, as a big-endian number.
        clear: Drops the message and zeroes all storage, as a reset does.
    Outputs:
        word_ready: A word is accepted on an edge with `word_valid` and `word_ready` high.
        idle: No block is in progress.
        digest: While `idle`, the digest of the blocks so far, as a big-endian number.
        wide: The algorithm has 64-bit words.
        clearing: High for 17 cycles after `clear` or a reset.
    """

    #: The cycles from `start` until the first word can be accepted.
    START_CYCLES: int

    def __init__(self, algorithms: Sequence[Sha2Algorithm]) -> None:
        self.algorithms = algorithms
        self.word_bits = max(algorithm.word_bits for algorithm in algorithms)
        self.__doc__ = describe_variant(self, Sha2Compressor.__doc__ or "") + "".join(
            f"\nAlgorithm {index}: {algorithm.name}, {self.count_block_cycles(algorithm)} cycles a block."
            for index, algorithm in enumerate(algorithms)
        )
        super().__init__(
            {
                "clear": In(1),
                "clearing": Out(1),
                "start": In(1),
                "algorithm": In(range(len(algorithms))),
                "wide": Out(1),
                "word": In(PORT_BITS),
                "word_valid": In(1),
                "word_ready": Out(1),
                "idle": Out(1),
                "digest": Out(max(algorithm.digest_bits for algorithm in algorithms)),
            }
        )

    @classmethod
    @abstractmethod
    def count_block_cycles(cls, algorithm: Sha2Algorithm) -> int:
        """Return the cycles of one block of `algorithm`, if each word is valid as soon as it is needed."""

    @abstractmethod
    def build_datapath(self, m: Module, state: Sha2State) -> None:
        """Add the adders that update `state` to `m`, and drive `idle` and `word_ready`."""

    def elaborate(self, platform: object) -> Module:
        m = Module()
        self.build_datapath(m, Sha2State(m, self))
        return m


class Sha2State:
    """The registers of a compressor `ports`, the functions of them that a round adds, and the step counter.

    The modes are `clearing`, `initializing`, `compressing` and `accumulating`, which adds the working
    variables to the chaining value. Each is a sequence of steps, which `step_index` counts from 0.
    """

    def __init__(self, m: Module, ports: Sha2Compressor) -> None:
        self._m, self._ports, self._width = m, ports, ports.word_bits
        self.variables = self._add_words(list("abcdefgh"))
        self.chaining_value = self._add_words([f"chaining{index}" for index in range(STATE_WORDS)])
        #: `schedule[k]` is W[t − 1 − k], where W[t] is the next word.
        self.schedule = self._add_words([f"schedule{index}" for index in range(BLOCK_WORDS)])
        self.step_index = Signal(range(max(a.round_count for a in ports.algorithms) + 2), name="step_index")
        self.clearing = add_comment(Signal(name="is_clearing", init=1), "One-hot modes.")
        self.initializing, self.compressing, self.accumulating = (
            Signal(name=f"is_{mode}") for mode in ("initializing", "compressing", "accumulating")
        )
        self._algorithm_index = Signal.like(ports.algorithm, name="algorithm_index")
        if len(ports.algorithms) > 1:
            with m.If(ports.start):
                m.d.sync += self._algorithm_index.eq(ports.algorithm)
        #: The next word of the message port is the lower half of a 64-bit word.
        self.awaits_lower_half = Signal(name="awaits_lower_half")
        self.takes_message = add_wire(m, "takes_message", self.compressing & (self.step_index < BLOCK_WORDS))
        m.d.comb += [
            ports.clearing.eq(self.clearing),
            ports.wide.eq(self._select("has_wide_words", lambda algorithm: algorithm.word_bits > PORT_BITS)),
            ports.digest.eq(self._select("selected_digest", self._gather_digest)),
        ]

    def sequence_steps(self, step: Value, extra_steps: int) -> None:
        """Advance by one step when `step` is high. A block has `extra_steps` more steps than rounds."""
        m, ports, index = self._m, self._ports, self.step_index
        last_round = self._select(
            "last_round_step", lambda algorithm: algorithm.round_count + extra_steps - 1
        )
        modes = Cat(self.clearing, self.initializing, self.compressing, self.accumulating)

        def enter_mode(mode: Signal) -> None:
            m.d.sync += [modes.eq(0), mode.eq(1), index.eq(0)]

        with m.If(ports.clear):
            enter_mode(self.clearing)
        with m.Elif(ports.start):
            enter_mode(self.initializing)
        with m.Elif(step):
            m.d.sync += index.eq(index + 1)
            with m.If(self.compressing):
                with m.If(index == last_round):
                    enter_mode(self.accumulating)
            with m.Elif(index == Mux(self.clearing, CLEAR_CYCLES - 1, HALF_WORDS - 1)):
                enter_mode(self.compressing)

    def shift_schedule(self, enable: Value, expanded_word: Value) -> None:
        """When `enable` is high, shift in a message word, or after a block's first 16 `expanded_word`.

        The lower half of a 64-bit message word follows without a shift.
        """
        m, ports = self._m, self._ports
        message_word = ports.word.shift_left(self._width - PORT_BITS)
        self._shift_words(self.schedule, enable, Mux(self.takes_message, message_word, expanded_word))
        if self._width > PORT_BITS:
            with m.If(self.clearing):
                m.d.sync += self.awaits_lower_half.eq(0)
            with m.Elif(ports.word_valid & ports.word_ready):
                m.d.sync += self.awaits_lower_half.eq(ports.wide & ~self.awaits_lower_half)
                with m.If(self.awaits_lower_half):
                    m.d.sync += self.schedule[0][:PORT_BITS].eq(ports.word)

    def shift_variables(self, half: int, enable: Value, word: Value) -> None:
        """Shift `word` into a (`half` = 0) or e (`half` = 1) when `enable` is high."""
        self._shift_words(self.variables[half * HALF_WORDS :][:HALF_WORDS], enable, word)

    def shift_chaining_value(self, half: int, enable: Value, word: Value) -> None:
        """Shift `word` into the first or the second `half` of the chaining value when `enable` is high."""
        self._shift_words(self.chaining_value[half * HALF_WORDS :][:HALF_WORDS], enable, word)

    def build_schedule_terms(self) -> list[Value]:
        """Return the four terms of W[t]: W[t − 16], σ0(W[t − 15]), W[t − 7] and σ1(W[t − 2])."""
        words = self.schedule
        return [
            words[15],
            self._build_sigma("sigma0", words[14]),
            words[6],
            self._build_sigma("sigma1", words[1]),
        ]

    def build_round_terms(self) -> tuple[Value, Value, Value, Value]:
        """Return Σ1(e), Ch(e, f, g), Σ0(a) and Maj(a, b, c)."""
        a, b, c, _, e, f, g, _ = self.variables
        return (
            self._build_sigma("sum1", e),
            add_wire(self._m, "choice", e & f | ~e & g),
            self._build_sigma("sum0", a),
            add_wire(self._m, "majority", a & b | c & (a | b)),
        )

    def build_round_constant(self, first_step: int) -> Value:
        """Return K[`step_index` − `first_step`]."""
        constants = max(self._ports.algorithms).round_constants
        table = [*constants[:first_step], *constants]
        constant = build_mux(self._m, "round_constant_table", self.step_index, table)
        return self._select_by_width("round_constant", lambda width: constant[-width:])

    def build_initial_word(self, half: int) -> Value:
        """Return the word of the initial value that this step shifts into `half` of the state."""

        def build_table(algorithm: Sha2Algorithm) -> Value:
            words = algorithm.initial_value[half * HALF_WORDS :][:HALF_WORDS]
            aligned = [word << self._width - algorithm.word_bits for word in reversed(words)]
            return build_mux(self._m, f"{algorithm.hashlib_name}_initial{half}", self.step_index[:2], aligned)

        return self._select(f"initial_word{half}", build_table)

    def _add_words(self, names: Sequence[str]) -> list[Signal]:
        return [Signal(self._width, name=name, reset_less=True) for name in names]

    def _shift_words(self, words: Sequence[Signal], enable: Value, first_word: Value) -> None:
        with self._m.If(enable):
            self._m.d.sync += [
                word.eq(source) for word, source in zip(words, [first_word, *words], strict=False)
            ]

    def _gather_digest(self, algorithm: Sha2Algorithm) -> Value:
        words = self.chaining_value[: algorithm.digest_bits // algorithm.word_bits]
        return Cat(word[-algorithm.word_bits :] for word in reversed(words))

    def _build_sigma(self, name: str, word: Value) -> Value:
        def apply_sigma(width: int) -> Value:
            (rotations, shift), operand = SIGMA_FUNCTIONS[name][width], word[-width:]
            terms = [operand.rotate_right(amount) for amount in rotations]
            return reduce(xor, [*terms, operand[shift:]] if shift else terms)

        return self._select_by_width(name, apply_sigma)

    def _select(self, name: str, build_value: Callable[[Sha2Algorithm], Value | int]) -> Signal:
        """Return a wire `name` with `build_value` of the current algorithm."""
        values = [build_value(algorithm) for algorithm in self._ports.algorithms]
        if len(values) == 1:
            return add_wire(self._m, name, Value.cast(values[0]))
        return build_mux(self._m, name, self._algorithm_index, values)

    def _select_by_width(self, name: str, build_word: Callable[[int], Value]) -> Signal:
        """Return a wire `name` with `build_word` of the current word width, aligned to the upper end."""
        widths = sorted({algorithm.word_bits for algorithm in self._ports.algorithms})
        words = [build_word(width).shift_left(self._width - width) for width in widths]
        return add_wire(self._m, name, Mux(self._ports.wide, words[1], words[0]) if words[1:] else words[0])
