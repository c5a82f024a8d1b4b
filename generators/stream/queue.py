"""The queue of one core: a buffer for the next request, and a register for the last result."""

from collections.abc import Iterator

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from generators.bus.register_map import WORD_BITS
from generators.core.top import build_core_signature, get_member_name
from generators.lib.logic import add_wire, build_one_hot_mux, split_limbs
from generators.lib.naming import add_comment, define_constant
from generators.stream.layouts import (
    HEADER_LAYOUT,
    RESULT_LAYOUT,
    build_address_layout,
    build_write_layout,
    has_flag,
    has_output,
    swap_bytes,
)
from generators.stream.packets import PacketFormat
from models.programs.operations import MSG_HASH, OPTIONAL_OPERATIONS, PUB_KEY, RECONSTRUCT, VERIFY


class CoreQueue(wiring.Component):
    """Buffers the next request of one core, starts the core, and holds the result until it is sent.

    The core starts as soon as the fields have arrived, and waits for the digest if it must. A malformed
    request runs too, and its result is masked. The buffer is zeroized when the core has accepted all inputs,
    and after a reset.

    Ports:
        write, is_selected, is_empty: The parser fills the buffer while `is_selected` is high.
        core: The ports of the core.
        result, result_is_sent: The oldest finished request, held until `result_is_sent`.
        output_address, output_word: A word of that request's output, or 0 unless it was accepted.

    Latency: `start` follows the last field word by 2 cycles, and the previous `verif_ready` by 2.
    """

    def __init__(self, packet_format: PacketFormat) -> None:
        self._format, self._interface = packet_format, packet_format.interface
        super().__init__(
            {
                "write": In(build_write_layout(packet_format)),
                "is_selected": In(1),
                "is_empty": Out(1),
                "core": In(build_core_signature(self._interface)),
                "result": Out(RESULT_LAYOUT),
                "result_is_sent": In(1),
                "output_address": In(build_address_layout(packet_format)),
                "output_word": Out(WORD_BITS),
            }
        )
        self._header = Signal(HEADER_LAYOUT, name="header", reset_less=True)
        self._zeroize = Signal(init=1, name="zeroize")

    def elaborate(self, platform: object) -> Module:
        m, core, write, result = Module(), self.core, self.write, self.result
        has_header, has_fields, has_packet, is_started, is_malformed, is_out_of_range = (
            Signal(name=name)
            for name in (
                "has_header",
                "has_fields",
                "has_packet",
                "is_started",
                "is_malformed",
                "is_out_of_range",
            )
        )
        running = add_comment(
            Signal(RESULT_LAYOUT), "The request in the core, and the verdicts that it may still get."
        )

        # The buffer.
        m.d.comb += self.is_empty.eq(~has_header & ~self._zeroize)
        data = add_wire(m, "write_data", Mux(self._zeroize, 0, write.word))
        with m.If(self.is_selected & write.is_header | self._zeroize):
            m.d.sync += [self._header.eq(data), has_header.eq(~self._zeroize)]
        overflows = self._add_field_registers(m, swap_bytes(data))
        self._add_digest_register(m)
        with m.If(self.is_selected):
            with m.If(write.is_field & overflows):
                m.d.sync += is_out_of_range.eq(1)
            with m.If(write.fields_done | write.packet_done):
                m.d.sync += has_fields.eq(1)
            with m.If(write.packet_done):
                m.d.sync += [has_packet.eq(1), is_malformed.eq(write.is_malformed)]

        # The start of the core, which clears the outputs of its previous operation.
        holds_output = add_wire(m, "holds_output", result.valid & has_output(self._format, result.header))
        starts = add_wire(m, "starts", has_fields & ~is_started & ~running.valid & ~holds_output)
        m.d.sync += [core.start.eq(starts), is_started.eq(is_started | starts)]
        m.d.comb += [getattr(core, pin).eq(has_flag(self._header, pin)) for pin in self._interface.modes]
        if self._interface.curve_count > 1:
            m.d.comb += core.curve_select.eq(self._header.curve)
        is_pending = self._add_input_handshakes(m, starts, has_packet)

        releases = add_wire(m, "releases", is_started & has_packet & ~is_pending)
        m.d.sync += self._zeroize.eq(releases)
        with m.If(releases):
            m.d.sync += [flag.eq(0) for flag in (has_fields, has_packet, is_started, is_out_of_range)]
            m.d.sync += [running.valid.eq(1), running.header.eq(self._header)]
            m.d.sync += [
                running.accept.eq(~is_malformed & ~is_out_of_range),
                running.reject.eq(~is_malformed),
            ]

        # The result.
        with m.If(running.valid & core.verif_ready & ~result.valid):
            m.d.sync += [running.valid.eq(0), result.valid.eq(1), result.header.eq(running.header)]
            is_accepted = running.accept & core.verif_result
            m.d.sync += [result.accept.eq(is_accepted), result.reject.eq(running.reject & ~is_accepted)]
        with m.If(self.result_is_sent):
            m.d.sync += result.valid.eq(0)
        m.d.comb += self.output_word.eq(Mux(result.accept, build_one_hot_mux(self._decode_output_words()), 0))
        return m

    def _add_field_registers(self, m: Module, data: Value) -> Value:
        """Drive the core's inputs from a register for each field, into which `data` is written.

        Return whether `data` has a bit above the width of the port that the addressed field belongs to.
        """
        address, fields_by_port = self.write.address, self._list_field_indices()
        widths: dict[int, int] = {}
        for port, indices in fields_by_port.items():
            for index, width in zip(indices, self._interface.inputs[port], strict=True):
                widths[index] = max(width, widths.get(index, 0))
        fields = {
            index: Signal(width, name=f"field{index}", reset_less=True) for index, width in widths.items()
        }
        is_writing = add_wire(m, "is_writing", self.is_selected & self.write.is_field)
        for index, field in fields.items():
            for word_index, word in enumerate(split_limbs(field, WORD_BITS)):
                with m.If(
                    is_writing & (address.field == index) & (address.word == word_index) | self._zeroize
                ):
                    m.d.sync += word.eq(data)

        overflows, word_count = [], max(self._format.field_word_counts)
        for port, indices in fields_by_port.items():
            numbers = list(zip(indices, self._interface.inputs[port], strict=True))
            m.d.comb += getattr(self.core, port).eq(
                Cat(fields[index][:width] for index, width in numbers[::-1])
            )
            overflows += [
                self._is_used(port) & (address.field == index) & (address.word == word_index) & excess.any()
                for index, width in numbers
                for word_index in range(width // WORD_BITS, word_count)
                for excess in [data[max(0, width - WORD_BITS * word_index) :]]
            ]
        if key := self._format.required_key:
            self._drive_required_key(m, key)
        return add_wire(m, "overflows", Cat(overflows).any() if overflows else Const(0))

    def _drive_required_key(self, m: Module, key: tuple[int, int]) -> None:
        bits = define_constant("fixed_key", self._interface.pack_port(PUB_KEY, key), len(self.core.pub_key))
        with m.If(
            ~has_flag(self._header, RECONSTRUCT.name) if RECONSTRUCT.name in self._interface.modes else 1
        ):
            m.d.comb += self.core.pub_key.eq(bits)

    def _add_digest_register(self, m: Module) -> None:
        """Drive `msg_hash` from a shift register, which right-aligns a digest of any length."""
        digest, write = Signal(len(self.core.msg_hash), reset_less=True), self.write
        dropped_counts = sorted({-width % 8 for width in self._format.digest_widths} - {0})
        shifted = Cat(write.digest_byte, digest)
        for count in dropped_counts:
            shifted = Mux(write.dropped_bits == count, Cat(write.digest_byte[count:], digest), shifted)
        with m.If(self.is_selected & write.is_digest | self._zeroize):
            m.d.sync += digest.eq(Mux(self._zeroize, 0, shifted))
        m.d.comb += self.core.msg_hash.eq(digest)

    def _add_input_handshakes(self, m: Module, starts: Value, has_digest: Value) -> Value:
        """Offer each input that is used, from `starts` until it is accepted. Return whether one remains."""
        pending_flags = []
        for port in self._interface.inputs:
            pending_flags.append(is_pending := Signal(name=f"{port}_is_pending"))
            valid = getattr(self.core, f"{port}_valid")
            m.d.comb += valid.eq(is_pending & has_digest if port == MSG_HASH else is_pending)
            with m.If(starts):
                m.d.sync += is_pending.eq(self._is_used(port))
            with m.Elif(valid & getattr(self.core, f"{port}_accept")):
                m.d.sync += is_pending.eq(0)
        return Cat(pending_flags).any()

    def _is_used(self, port: str) -> Value:
        """Return whether `port` is an input of the operation that the core selects for the header's flags."""
        is_used: Value = Const(port in VERIFY.inputs, 1)
        for pin, operation in reversed(OPTIONAL_OPERATIONS.items()):
            if pin in self._interface.modes:
                flag = has_flag(self._header, pin)
                is_used = is_used | flag if port in operation.inputs else is_used & ~flag
        return is_used

    def _list_field_indices(self) -> dict[str, range]:
        """Return the indices of each port's fields, which are the same in every operation."""
        indices: dict[str, range] = {}
        for layout in self._format.layouts.values():
            start = 0
            for port in layout.field_ports:
                port_indices = range(start, start := start + len(self._interface.inputs[port]))
                assert indices.get(port, port_indices) == port_indices
                indices[port] = port_indices
        return indices

    def _decode_output_words(self) -> Iterator[tuple[Value, Value]]:
        """Yield each word of each output port after its address match. Only one port is nonzero at a time."""
        address = self.output_address
        for port, widths in self._interface.outputs.items():
            for index, width in enumerate(widths):
                number = getattr(self.core, get_member_name(port))[sum(widths[index + 1 :]) :][:width]
                for word_index, word in enumerate(split_limbs(number, WORD_BITS)):
                    yield (address.field == index) & (address.word == word_index), word
