"""The request parser, which splits each packet into a header, fields and a digest."""

from amaranth import Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from generators.lib.logic import add_wire, build_mux, matches_any, split_limbs
from generators.lib.naming import add_comment, define_sequential_enum
from generators.stream.layouts import HEADER_LAYOUT, build_write_layout, select_by_curve
from generators.stream.packets import MAX_DIGEST_BYTES, MESSAGE_FLAG, PacketFormat
from generators.stream.receiver import WORD_SIGNATURE
from generators.units.sha2 import Sha2Unit
from models.arithmetic.sha2 import choose_algorithm

#: `hash` copies the digest of a message, and `end` drops the rest of a packet.
_STATE = define_sequential_enum("state", ("header", "fields", "digest", "end", "message", "hash"))


class RequestParser(wiring.Component):
    """Parses each request and writes it to a queue. It passes a message through the SHA-2 unit.

    Ports:
        word: The current word of the request stream.
        queue_is_empty: The queue that is next in turn can take a request.
        write: The strobes and data for that queue. Every packet, even a malformed one, begins with
            `is_header` and ends with `packet_done`.
        hash: The ports of the SHA-2 unit, if there is one.

    Latency: 1 cycle for the header, for each word of a field, and for each byte of a digest. A message takes
    the cycles of the SHA-2 unit, and then 1 for each byte of its truncated digest.
    """

    def __init__(self, packet_format: PacketFormat, hash_unit: Sha2Unit | None) -> None:
        self._format, self._hash_config = packet_format, hash_unit and hash_unit.config
        self._order_widths = [curve.n.bit_length() for curve in packet_format.curves]
        members = {
            "word": In(WORD_SIGNATURE),
            "queue_is_empty": In(1),
            "write": Out(build_write_layout(packet_format)),
        }
        super().__init__(members | ({"hash": In(hash_unit.signature)} if hash_unit else {}))
        self._state = Signal(_STATE, name="state")
        self._payload_state = add_comment(
            Signal(_STATE, name="payload_state"), "The state that follows the fields."
        )
        self._curve_index = Signal(range(len(packet_format.curves)), name="curve_index")
        self._last_field = Signal.like(self.write.address.field, name="last_field")
        self._byte_index = Signal(range(MAX_DIGEST_BYTES), name="byte_index")
        self._digest_is_full = Signal(name="digest_is_full")

    def elaborate(self, platform: object) -> Module:
        m, word, write = Module(), self.word, self.write
        header = add_wire(m, "header", word.data, HEADER_LAYOUT)
        top_words = [count - 1 for count in self._format.field_word_counts]
        first_word = select_by_curve(m, "first_word", header.curve[: len(self._curve_index)], top_words)
        top_word = select_by_curve(m, "top_word", self._curve_index, top_words)
        has_byte = add_wire(m, "has_byte", word.keep.bit_select(self._byte_index[:2], 1))

        m.d.comb += write.word.eq(word.data)
        with m.If(word.is_irregular):
            m.d.sync += write.is_malformed.eq(1)
        with m.Switch(self._state):
            with m.Case(_STATE.header), m.If(word.valid & self.queue_is_empty):
                m.d.comb += [write.is_header.eq(1), word.consume.eq(1)]
                m.d.sync += [write.address.field.eq(0), write.address.word.eq(first_word)]
                self._decode_header(m, header)
            with m.Case(_STATE.fields), m.If(word.valid):
                m.d.comb += [write.is_field.eq(1), word.consume.eq(1)]
                self._advance_address(m, top_word)
                with m.If(~word.keep[-1]):
                    m.d.sync += [write.is_malformed.eq(1), self._state.eq(_STATE.end)]
            with m.Case(_STATE.digest), m.If(word.valid):
                m.d.comb += word.consume.eq(self._byte_index[:2].all() | ~has_byte)
                with m.If(~has_byte | (self._byte_index == MAX_DIGEST_BYTES - 1)):
                    m.d.sync += self._state.eq(_STATE.end)
                with m.If(~has_byte & (self._byte_index == 0)):
                    m.d.sync += write.is_malformed.eq(1)
            with m.Case(_STATE.end):
                m.d.comb += word.consume.eq(1)
                with m.If(word.keep[0]):
                    m.d.sync += write.is_malformed.eq(1)
                with m.Elif(word.last & ~word.is_irregular):
                    m.d.comb += [word.finish.eq(1), write.packet_done.eq(1)]
                    m.d.sync += self._state.eq(_STATE.header)
            if self._hash_config:
                with m.Case(_STATE.message):
                    m.d.comb += [self.hash.valid.eq(word.valid), word.consume.eq(self.hash.ready)]
                    with m.If(word.last & self.hash.ready):
                        m.d.sync += self._state.eq(_STATE.hash)
                with m.Case(_STATE.hash), m.If(self._digest_is_full):
                    m.d.sync += self._state.eq(_STATE.end)

        byte = word.data.word_select(self._byte_index[:2], 8)
        is_valid = (self._state == _STATE.digest) & has_byte
        if self._hash_config:
            is_copying = add_wire(m, "is_copying", (self._state == _STATE.hash) & self.hash.done)
            byte, is_valid = Mux(is_copying, self._connect_hash(m, is_copying), byte), is_valid | is_copying
        self._write_digest_byte(m, byte, add_wire(m, "byte_is_valid", is_valid))
        return m

    def _decode_header(self, m: Module, header: Value) -> None:
        """Load the registers that describe the packet with `header`, or mark it as malformed."""
        m.d.sync += [self._curve_index.eq(header.curve), self._byte_index.eq(0), self._digest_is_full.eq(0)]
        layouts = self._format.layouts
        is_known = add_wire(
            m,
            "header_is_known",
            matches_any(header.flags, (flags in layouts for flags in range(max(layouts) + 1)))
            & matches_any(header.curve, self._format.curves),
        )
        m.d.sync += [
            self._state.eq(Mux(is_known, _STATE.fields, _STATE.end)),
            self.write.is_malformed.eq(~is_known | self.word.is_irregular),
        ]
        with m.Switch(header.flags):
            for flags, layout in layouts.items():
                payload_state = _STATE.message if flags & MESSAGE_FLAG else _STATE.digest
                with m.Case(flags):
                    m.d.sync += [
                        self._last_field.eq(layout.field_count - 1),
                        self._payload_state.eq(payload_state if layout.has_payload else _STATE.end),
                    ]

    def _advance_address(self, m: Module, top_word: Value | int) -> None:
        address = self.write.address
        with m.If(address.word != 0):
            m.d.sync += address.word.eq(address.word - 1)
        with m.Elif(address.field != self._last_field):
            m.d.sync += [address.field.eq(address.field + 1), address.word.eq(top_word)]
        with m.Else():
            m.d.comb += self.write.fields_done.eq(1)
            m.d.sync += self._state.eq(self._payload_state)

    def _connect_hash(self, m: Module, is_copying: Value) -> Value:
        """Drive the SHA-2 unit. Return the next byte of its digest, from the most significant."""
        assert self._hash_config
        unit, word = self.hash, self.word
        algorithms = list(map(self._hash_config.get_algorithm_index, self._order_widths))
        m.d.comb += [
            unit.data.eq(word.data),
            unit.keep.eq(word.keep),
            unit.last.eq(word.last),
            unit.algorithm.eq(select_by_curve(m, "algorithm", self._curve_index, algorithms)),
        ]
        digest_bytes = split_limbs(unit.digest, 8)
        hash_index = Signal(range(len(digest_bytes)), name="hash_byte_index")
        top_bytes = [choose_algorithm(width).digest_bits // 8 - 1 for width in self._order_widths]
        top_byte = select_by_curve(m, "top_hash_byte", self._curve_index, top_bytes)
        m.d.sync += hash_index.eq(Mux(is_copying, hash_index - 1, top_byte))
        return build_mux(m, "hash_byte", hash_index, digest_bytes)

    def _write_digest_byte(self, m: Module, byte: Value, is_valid: Value) -> None:
        """Write `byte` to the queue if it is within the leftmost N bits (FIPS 186-5, section 6.4.2)."""
        kept_widths = self._format.digest_widths
        last_index, dropped_bits = (
            select_by_curve(m, name, self._curve_index, values)
            for name, values in (
                ("last_byte_index", [(width - 1) // 8 for width in kept_widths]),
                ("last_byte_dropped_bits", [-width % 8 for width in kept_widths]),
            )
        )
        is_last = add_wire(m, "is_last_byte", self._byte_index == last_index)
        m.d.sync += self.write.is_digest.eq(is_valid & ~self._digest_is_full)
        with m.If(is_valid):
            m.d.sync += [
                self._byte_index.eq(self._byte_index + 1),
                self._digest_is_full.eq(self._digest_is_full | is_last),
                self.write.digest_byte.eq(byte),
                self.write.dropped_bits.eq(Mux(is_last, dropped_bits, 0)),
            ]
