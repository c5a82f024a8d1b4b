"""The complete hash function: padding in front of a compression function."""

from collections.abc import Sequence

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from generators.lib.logic import add_wire, build_mux, build_one_hot_mux, split_limbs
from generators.lib.naming import define_sequential_enum, name_value
from generators.units.sha2.compressor import PORT_BITS, PORT_BYTES
from generators.units.sha2.config import Sha2Config
from models.arithmetic.sha2 import SHA256, SHA512, choose_algorithm

#: SHA-256's limit: the length in bits fits in 64 bits.
MAX_MESSAGE_BYTES = 2**61 - 1
#: The part of the padded message that the next word belongs to. `MARKER` is the byte 0x80.
_STATE = define_sequential_enum("state", ("IDLE", "MESSAGE", "MARKER", "ZEROS", "LENGTH", "FINISHED"))


def build_sha2_signature(config: Sha2Config) -> wiring.Signature:
    """Return the ports of a `Sha2Unit` with `config`."""
    return wiring.Signature(
        {
            "clear": In(1),
            "clearing": Out(1),
            "algorithm": In(range(len(config.algorithms))),
            "valid": In(1),
            "ready": Out(1),
            "data": In(PORT_BITS),
            "keep": In(PORT_BYTES),
            "last": In(1),
            "done": Out(1),
            "digest": Out(config.digest_bits),
        }
    )


class Sha2Unit(wiring.Component):
    """SHA-2 of a stream of bytes.

    Inputs:
        valid, data, keep, last: A word is accepted on an edge with `valid` and `ready` high. Its first byte
            is `data[7:0]`. `keep` is read only with `last`, and is 0000, 0001, 0011, 0111 or 1111.
            The first `valid` starts a message.
        algorithm: The index of the algorithm. It is held from the first `valid` until that word is accepted.
        clear: Drops the message and zeroes all storage, as a reset does.
    Outputs:
        ready: It does not depend on `valid`.
        done, digest: `done` is high, with the digest as a big-endian number, until the next message starts.
        clearing: High for 17 cycles after `clear` or a reset.

    Latency: `Sha2Config.count_cycles`, whatever the data.
    """

    def __init__(self, config: Sha2Config, max_message_bytes: int = MAX_MESSAGE_BYTES) -> None:
        self.config, self._max_message_bytes = config, max_message_bytes
        super().__init__(build_sha2_signature(config))

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.compressor = compressor = self.config.create_compressor()
        valid, ready, data, keep, last = self.valid, self.ready, self.data, self.keep, self.last
        state = Signal(_STATE, name="state")
        in_message, in_marker, in_zeros, in_length = (
            add_wire(m, f"in_{name.lower()}", state == _STATE[name])
            for name in ("MESSAGE", "MARKER", "ZEROS", "LENGTH")
        )
        byte_count = Signal(
            range(max(self._max_message_bytes, PORT_BYTES) + 1), name="byte_count", reset_less=True
        )
        word_index = Signal(range(SHA512.block_bytes // PORT_BYTES), name="word_index")

        def is_word_before(name: str, byte_counts: tuple[int, int]) -> Value:
            """Return whether this word precedes the block's last `byte_counts[wide]` bytes."""
            narrow, wide = (
                word_index[: (word_count - 1).bit_length()] == word_count - 1 - tail // PORT_BYTES
                for algorithm, tail in zip((SHA256, SHA512), byte_counts, strict=True)
                for word_count in [algorithm.block_bytes // PORT_BYTES]
            )
            return add_wire(m, name, Mux(compressor.wide, wide, narrow))

        precedes_length = is_word_before("precedes_length", (SHA256.length_bytes, SHA512.length_bytes))
        ends_block = is_word_before("ends_block", (0, 0))

        kept = add_wire(m, "kept", Mux(in_message, Mux(last, keep, 2**PORT_BYTES - 1), 0), PORT_BYTES)
        markers = add_wire(m, "markers", Cat(in_message | in_marker, kept) & ~kept, PORT_BYTES)
        padded = [
            Mux(kept[index], byte, Cat(Const(0, 7), markers[index]))
            for index, byte in enumerate(split_limbs(data, 8))
        ]
        bit_count = add_wire(m, "bit_count", byte_count.shift_left(3), 2 * PORT_BITS)
        length_word = build_one_hot_mux(
            (in_length & (word_index[:2] == 3 - index), limb)
            for index, limb in enumerate(split_limbs(bit_count, PORT_BITS))
        )
        is_between_messages = (state == _STATE.IDLE) | (state == _STATE.FINISHED)
        m.d.comb += [
            compressor.clear.eq(self.clear),
            compressor.start.eq(self.valid & is_between_messages & compressor.idle),
            compressor.algorithm.eq(self.algorithm),
            compressor.word.eq(Cat(reversed(padded)) | length_word),
            compressor.word_valid.eq(in_message & valid | in_marker | in_zeros | in_length),
            ready.eq(in_message & compressor.word_ready),
            self.clearing.eq(compressor.clearing),
            self.done.eq((state == _STATE.FINISHED) & compressor.idle),
            self.digest.eq(compressor.digest),
        ]

        transfers = add_wire(m, "transfers", compressor.word_valid & compressor.word_ready)
        with m.If(self.clear):
            m.d.sync += [state.eq(_STATE.IDLE), word_index.eq(0)]
        with m.Elif(compressor.start):
            m.d.sync += [state.eq(_STATE.MESSAGE), word_index.eq(0)]
        with m.Elif(transfers):
            m.d.sync += word_index.eq(word_index + 1)
            with m.If(in_length):
                m.d.sync += state.eq(Mux(ends_block, _STATE.FINISHED, _STATE.LENGTH))
            with m.Elif(~kept[-1]):
                m.d.sync += state.eq(Mux(precedes_length, _STATE.LENGTH, _STATE.ZEROS))
            with m.Elif(last):
                m.d.sync += state.eq(_STATE.MARKER)
        with m.If(is_between_messages):
            m.d.sync += byte_count.eq(0)
        with m.Elif(valid & ready & kept[-1]):
            m.d.sync += byte_count[2:].eq(byte_count[2:] + 1)
        with m.Elif(name_value("takes_word", valid & ready)):
            m.d.sync += byte_count[:2].eq(Cat(kept[0] & ~kept[1] | kept[2], kept[1]))
        return m


def build_message_hash(
    m: Module, digest: Value, order_widths: Sequence[int], curve_index: Value | int = 0
) -> Signal:
    """Return the leftmost N bits of `digest` (FIPS 186-5, 6.4.1), for N = `order_widths[curve_index]`."""
    shifts = [max(choose_algorithm(width).digest_bits - width, 0) for width in order_widths]
    if len(set(shifts)) == 1:
        return add_wire(m, "message_hash", digest[shifts[0] :], max(order_widths))
    selected = build_mux(m, "truncated_digest", Value.cast(curve_index), [digest[shift:] for shift in shifts])
    return add_wire(m, "message_hash", selected, max(order_widths))
