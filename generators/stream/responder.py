"""The sender of the engine's responses."""

from amaranth import Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from generators.bus.register_map import ACCEPT, REJECT, WORD_BITS
from generators.lib.logic import add_wire
from generators.lib.naming import define_constant, define_sequential_enum
from generators.stream.layouts import (
    RESULT_LAYOUT,
    build_address_layout,
    has_output,
    select_by_curve,
    swap_bytes,
)
from generators.stream.packets import PacketFormat

RESPONSE_PORTS = {"tdata": Out(WORD_BITS), "tvalid": Out(1), "tready": In(1), "tlast": Out(1)}
_STATE = define_sequential_enum("state", ("header", "verdict", "output"))


class Responder(wiring.Component):
    """Sends a result as a packet: the request's first word, the verdict word, and any output.

    Ports:
        result, result_is_sent: The result of the queue that is next in turn.
        output_address, output_word: A combinational read of that result's output.
        tdata, tvalid, tready, tlast: The AXI4-Stream manager. Each output is a register.

    Latency: `tvalid` follows `result.valid` by 1 cycle. It then sends one word in each cycle.
    """

    def __init__(self, packet_format: PacketFormat) -> None:
        self._format = packet_format
        super().__init__(
            {
                "result": In(RESULT_LAYOUT),
                "result_is_sent": Out(1),
                "output_address": Out(build_address_layout(packet_format)),
                "output_word": In(WORD_BITS),
                **RESPONSE_PORTS,
            }
        )

    def elaborate(self, platform: object) -> Module:
        m, result, address = Module(), self.result, self.output_address
        state = Signal(_STATE)
        is_last = Signal()
        curve_index = result.header.curve[: (len(self._format.curves) - 1).bit_length()]
        top_words = [count - 1 for count in self._format.field_word_counts]
        top_word = select_by_curve(m, "top_word", curve_index, top_words)
        accept, reject = (
            define_constant(f"verdict_{name}", word, WORD_BITS)
            for name, word in (("accept", ACCEPT), ("reject", REJECT))
        )
        is_well_formed = add_wire(m, "is_well_formed", result.accept ^ result.reject)

        sends = add_wire(m, "sends", result.valid & (~self.tvalid | self.tready))
        m.d.sync += self.tvalid.eq(result.valid | self.tvalid & ~self.tready)
        m.d.comb += self.result_is_sent.eq(sends & is_last)
        with m.If(sends), m.Switch(state):
            with m.Case(_STATE.header):
                m.d.sync += [self.tdata.eq(result.header), state.eq(_STATE.verdict)]
            with m.Case(_STATE.verdict):
                m.d.comb += is_last.eq(~(is_well_formed & has_output(self._format, result.header)))
                m.d.sync += self.tdata.eq(Mux(is_well_formed, Mux(result.accept, accept, reject), 0))
                m.d.sync += [state.eq(_STATE.output), address.field.eq(0), address.word.eq(top_word)]
            if self._format.interface.outputs:
                with m.Case(_STATE.output):
                    # Every output port has two numbers.
                    m.d.comb += is_last.eq((address.field == 1) & (address.word == 0))
                    m.d.sync += [
                        self.tdata.eq(swap_bytes(self.output_word)),
                        address.word.eq(address.word - 1),
                    ]
                    with m.If(address.word == 0):
                        m.d.sync += [address.field.eq(1), address.word.eq(top_word)]
        with m.If(sends):
            m.d.sync += self.tlast.eq(is_last)
        with m.If(self.result_is_sent):
            m.d.sync += state.eq(_STATE.header)
        return m
