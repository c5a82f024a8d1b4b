"""The message registers' side of a SHA-2 unit."""

from amaranth import Cat, Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from generators.bus.register_map import WORD_BITS, WORD_BYTES, RegisterConfig
from generators.lib.logic import build_mux
from generators.units.sha2 import build_message_hash, build_sha2_signature


class MessageBuffer(wiring.Component):
    """Holds one word of an operation's message until the SHA-2 unit takes it.

    Inputs:
        start, has_message: An operation starts, with or without a message.
        curve_index: The operation's curve, from the cycle after `start`.
        stop: The operation has ended. The word and the SHA-2 unit are zeroed.
        write_word, write_end, write_data, end_count: Store four bytes, or the last `end_count` bytes.
            Both strobes must be low while `is_full`.
    Outputs:
        is_open, is_full: The message has not ended, and a word is waiting.
        is_hashing: High from `start` with a message until its digest is loaded.
        load_hash, msg_hash: A pulse with the digest, truncated for the curve.
        has_digest: High from `load_hash` until the next `start`.
        hash: The ports of the SHA-2 unit.

    Latency: a word reaches the SHA-2 unit 1 cycle after it is written.
    """

    def __init__(self, config: RegisterConfig) -> None:
        assert config.hash_config
        self._order_widths = [curve.n.bit_length() for curve in config.curves]
        self._algorithm_indices = list(map(config.hash_config.get_algorithm_index, self._order_widths))
        strobes = ("start", "has_message", "stop", "write_word", "write_end")
        flags = ("is_open", "is_full", "is_hashing", "load_hash", "has_digest")
        super().__init__(
            {
                **dict.fromkeys(strobes, In(1)),
                "curve_index": In(range(len(config.curves))),
                "write_data": In(WORD_BITS),
                "end_count": In(range(WORD_BYTES)),
                **dict.fromkeys(flags, Out(1)),
                "msg_hash": Out(max(self._order_widths)),
                "hash": In(build_sha2_signature(config.hash_config)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m, unit = Module(), self.hash
        word, byte_count = Signal(WORD_BITS, name="word"), Signal.like(self.end_count, name="byte_count")
        m.d.comb += [
            unit.valid.eq(self.is_full),
            unit.data.eq(word),
            unit.keep.eq(Cat(byte_count > index for index in range(WORD_BYTES - 1))),
            unit.last.eq(~self.is_open),
            self.load_hash.eq(self.is_hashing & unit.done),
            self.msg_hash.eq(build_message_hash(m, unit.digest, self._order_widths, self.curve_index)),
        ]
        if len(unit.algorithm):
            m.d.comb += unit.algorithm.eq(
                build_mux(m, "curve_algorithm", self.curve_index, self._algorithm_indices)
            )
        m.d.sync += unit.clear.eq(self.stop)
        with m.If(unit.ready):
            m.d.sync += self.is_full.eq(0)
        with m.If(self.write_word | self.write_end):
            m.d.sync += [word.eq(self.write_data), byte_count.eq(self.end_count)]
            m.d.sync += [self.is_full.eq(1), self.is_open.eq(~self.write_end)]
        with m.If(self.load_hash):
            m.d.sync += [self.is_hashing.eq(0), self.has_digest.eq(1)]
        with m.If(self.start):
            m.d.sync += [
                self.is_open.eq(self.has_message),
                self.is_hashing.eq(self.has_message),
                self.has_digest.eq(0),
            ]
        with m.If(self.stop):
            m.d.sync += [
                word.eq(0),
                byte_count.eq(0),
                self.is_open.eq(0),
                self.is_full.eq(0),
                self.is_hashing.eq(0),
            ]
        return m
