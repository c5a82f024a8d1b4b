"""A sequential reader of a SPI NOR flash."""

from amaranth import Cat, Module, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

READ_COMMAND, ADDRESS_BITS = 0x03, 24

#: The pins of a flash, as its controller sees them.
SPI_SIGNATURE = wiring.Signature({"cs_n": Out(1, init=1), "sck": Out(1), "copi": Out(1), "cipo": In(1)})


class FlashReader(wiring.Component):
    """Reads the flash from `address`, with one READ command in SPI mode 0, at half the clock frequency.

    Ports:
        spi: The flash. `sck` stops while a word waits.
        enable: High from reset for as long as words are needed. Only a reset starts another read.
        words: The data. The first byte of each word is in bits 7 to 0.

    Latency: 64 cycles for the command, and 65 for each word.
    """

    spi: Out(SPI_SIGNATURE)
    enable: In(1)
    words: Out(stream.Signature(32))

    def __init__(self, address: int) -> None:
        if not 0 <= address < 2**ADDRESS_BITS:
            raise ValueError(f"address = {address:#x} does not fit {ADDRESS_BITS} bits")
        self._address = address
        super().__init__()

    def elaborate(self, platform: object) -> Module:
        m, spi, words = Module(), self.spi, self.words
        shift_register = Signal(32, init=READ_COMMAND << ADDRESS_BITS | self._address)
        bit_index, is_command_sent = Signal(5), Signal()
        m.d.comb += [
            spi.copi.eq(shift_register[-1] & ~is_command_sent),
            words.payload.eq(Cat(shift_register.word_select(index, 8) for index in reversed(range(4)))),
        ]
        m.d.sync += [spi.cs_n.eq(~self.enable), spi.sck.eq(self.enable & ~spi.cs_n & ~spi.sck & ~words.valid)]
        with m.If(words.ready):
            m.d.sync += words.valid.eq(0)
        # Sampling as `sck` falls leaves the flash a whole period of `sck` for each bit.
        with m.If(spi.sck):
            m.d.sync += [shift_register.eq(Cat(spi.cipo, shift_register)), bit_index.eq(bit_index + 1)]
            with m.If(bit_index.all()):
                m.d.sync += [is_command_sent.eq(1), words.valid.eq(is_command_sent)]
        return m
