"""The state machine that turns a signed image into one request, and its response into a decision."""

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from examples.secure_boot.image_format import MAX_IMAGE_BYTES, WORD_BYTES
from generators.bus.register_map import ACCEPT
from generators.stream.packets import HEADER, MESSAGE_FLAG

#: The request's first word: tag 0, curve 0, and the flag that makes the engine hash the payload. It must not
#: come from the flash, because anyone can make a valid signature of some digest from the public key alone.
REQUEST_HEADER = int.from_bytes(HEADER.pack(0, 0, MESSAGE_FLAG), "little")


class BootController(wiring.Component):
    """Checks one image whose r and s have `field_bytes` each. A decision stands until reset.

    Ports:
        is_reading, flash_words: The flash's contents from the image's length on, needed while `is_reading`.
        s_axis_*, m_axis_*: To the engine's ports of the same names.
        is_accepted, is_rejected: The decision. Each comes straight from a flip-flop.

    Latency: the decision follows the verdict word by 2 cycles. A length of 0 or above `max_image_bytes` is
    rejected at once, with no request.
    """

    is_reading: Out(1)
    flash_words: In(stream.Signature(32))
    s_axis_tdata: Out(32)
    s_axis_tkeep: Out(4)
    s_axis_tvalid: Out(1)
    s_axis_tready: In(1)
    s_axis_tlast: Out(1)
    m_axis_tdata: In(32)
    m_axis_tvalid: In(1)
    m_axis_tready: Out(1)
    m_axis_tlast: In(1)
    is_accepted: Out(1)
    is_rejected: Out(1)

    def __init__(self, field_bytes: int, max_image_bytes: int = MAX_IMAGE_BYTES) -> None:
        self._signature_bytes, self._max_image_bytes = 2 * field_bytes, max_image_bytes
        super().__init__()

    def elaborate(self, platform: object) -> Module:
        m, flash = Module(), self.flash_words
        # The bytes still to send, less one: the low bits are the index of the last word's last byte.
        remaining = Signal(range(self._signature_bytes + self._max_image_bytes))
        remaining_words, last_byte_index = remaining[2:], remaining[:2]

        with m.FSM():
            with m.State("length"):
                m.d.comb += [self.is_reading.eq(1), flash.ready.eq(1)]
                m.d.sync += remaining.eq(flash.payload + (self._signature_bytes - 1))
                with m.If(flash.valid):
                    m.next = "rejected"
                    with m.If((flash.payload != 0) & (flash.payload <= self._max_image_bytes)):
                        m.next = "header"

            with m.State("header"):
                m.d.comb += [
                    self.is_reading.eq(1),
                    self.s_axis_tdata.eq(REQUEST_HEADER),
                    self.s_axis_tkeep.eq(0b1111),
                    self.s_axis_tvalid.eq(1),
                ]
                with m.If(self.s_axis_tready):
                    m.next = "body"

            with m.State("body"):
                last_keep = Cat(last_byte_index >= index for index in range(WORD_BYTES))
                m.d.comb += [
                    self.is_reading.eq(1),
                    self.s_axis_tdata.eq(flash.payload),
                    self.s_axis_tkeep.eq(Mux(self.s_axis_tlast, last_keep, 0b1111)),
                    self.s_axis_tvalid.eq(flash.valid),
                    self.s_axis_tlast.eq(remaining_words == 0),
                    flash.ready.eq(self.s_axis_tready),
                ]
                with m.If(flash.valid & self.s_axis_tready):
                    m.d.sync += remaining_words.eq(remaining_words - 1)
                    with m.If(self.s_axis_tlast):
                        m.next = "response header"

            with m.State("response header"):
                m.d.comb += self.m_axis_tready.eq(1)
                with m.If(self.m_axis_tvalid):
                    m.next = "rejected"
                    with m.If((self.m_axis_tdata == REQUEST_HEADER) & ~self.m_axis_tlast):
                        m.next = "verdict"

            with m.State("verdict"):
                m.d.comb += self.m_axis_tready.eq(1)
                with m.If(self.m_axis_tvalid):
                    m.next = "rejected"
                    with m.If((self.m_axis_tdata == ACCEPT) & self.m_axis_tlast):
                        m.next = "accepted"

            with m.State("accepted"):
                m.d.sync += self.is_accepted.eq(1)

            with m.State("rejected"):
                m.d.sync += self.is_rejected.eq(1)
        return m
