"""The input register of the engine."""

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from generators.bus.register_map import WORD_BITS
from generators.lib.logic import add_wire, split_limbs
from generators.stream.packets import WORD_BYTES

REQUEST_PORTS = {
    "tdata": In(WORD_BITS),
    "tkeep": In(WORD_BYTES),
    "tvalid": In(1),
    "tready": Out(1),
    "tlast": In(1),
}
WORD_SIGNATURE = wiring.Signature(
    {
        "valid": Out(1),
        "data": Out(WORD_BITS),
        "keep": Out(WORD_BYTES),
        "last": Out(1),
        "is_irregular": Out(1),
        "consume": In(1),
        "finish": In(1),
    }
)


class WordReceiver(wiring.Component):
    """Holds one word of the request stream, and ends each packet with an empty word.

    Ports:
        tdata, tkeep, tvalid, tready, tlast: The AXI4-Stream subordinate.
        word.valid, .data, .keep, .last: Absent bytes are 0, so no secret remains once it is consumed.
        word.is_irregular: `tkeep` had a gap, or was partial before the last word.
        word.consume: Drop the word. A last word remains as an empty one, with `keep` = 0.
        word.finish: With `consume`, drop a last word entirely.

    Latency: 1 cycle. It takes a word in every cycle, except while it holds a last word.
    """

    def __init__(self) -> None:
        super().__init__({**REQUEST_PORTS, "word": Out(WORD_SIGNATURE)})

    def elaborate(self, platform: object) -> Module:
        m, word = Module(), self.word
        # `tready` is low during a reset, which would lose the word.
        is_enabled = Signal()
        m.d.sync += is_enabled.eq(1)
        is_open = add_wire(m, "is_open", is_enabled & ~word.last)
        is_free = add_wire(m, "is_free", ~word.valid | word.consume)
        is_offered = add_wire(m, "is_offered", self.tvalid & is_open)
        remains = add_wire(m, "last_word_remains", word.last & ~word.finish)
        m.d.comb += self.tready.eq(is_open & is_free)

        prefix = add_wire(m, "keep_prefix", Cat(self.tkeep[: index + 1].all() for index in range(WORD_BYTES)))
        is_regular = self.tkeep.all() | self.tlast & (self.tkeep == prefix)
        lanes = zip(self.tkeep, split_limbs(self.tdata, 8), strict=True)
        with m.If(is_free):
            m.d.sync += [
                word.valid.eq(is_offered | remains),
                word.last.eq(is_offered & self.tlast | remains),
                word.data.eq(Cat(Mux(is_offered & is_kept, byte, 0) for is_kept, byte in lanes)),
                word.keep.eq(Mux(is_offered, prefix, 0)),
                word.is_irregular.eq(is_offered & ~is_regular),
            ]
        return m
