"""A core behind a UART on the ULX3S (ECP5-85F). It has been simulated, but it has not run on a board.

python top.py DESIGN.toml    # writes build/top.bit
"""

import sys
from pathlib import Path

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import cdc, wiring
from amaranth.lib.wiring import In, Out

import dse
from examples.ecp5 import build_ecp5_bitstream

CLOCK_HZ, BAUD = 25_000_000, 115_200
ACCEPT, REJECT = 0xA5, 0x5A
#: An incomplete request is discarded after the line has been idle for this many bit periods.
IDLE_TIMEOUT_BITS = 1024


class UartReceiver(wiring.Component):
    """An 8N1 receiver on `rx`, with a bit period of `divisor` cycles.

    `done` is high for one cycle with each `byte`, from the middle of its stop bit. `timeout` is high once no
    byte has started for `IDLE_TIMEOUT_BITS` bit periods.
    """

    rx: In(1, init=1)
    byte: Out(8)
    done: Out(1)
    timeout: Out(1)

    def __init__(self, divisor: int) -> None:
        self._divisor = divisor
        super().__init__()

    def elaborate(self, platform: object) -> Module:
        m = Module()
        rx_synchronized = Signal(init=1)
        m.submodules += cdc.FFSynchronizer(self.rx, rx_synchronized, init=1)
        remaining_bits = Signal(range(11))
        timer = Signal(range(IDLE_TIMEOUT_BITS * self._divisor + 1))
        m.d.sync += [timer.eq(timer - timer.any()), self.done.eq(0)]
        with m.If((remaining_bits == 0) & ~rx_synchronized):
            m.d.sync += [remaining_bits.eq(10), timer.eq(self._divisor // 2 - 1)]
        with m.Elif((remaining_bits == 1) & (timer == 0)):
            m.d.sync += [
                remaining_bits.eq(0),
                timer.eq(IDLE_TIMEOUT_BITS * self._divisor),
                self.done.eq(rx_synchronized),
            ]
        with m.Elif(remaining_bits.any() & (timer == 0)):
            m.d.sync += [remaining_bits.eq(remaining_bits - 1), timer.eq(self._divisor - 1)]
            m.d.sync += self.byte.eq(Cat(self.byte[1:], rx_synchronized))
        m.d.comb += self.timeout.eq((remaining_bits == 0) & (timer == 0))
        return m


class BoardTop(wiring.Component):
    """`core` behind a UART, with a bit period of `divisor` cycles. `led` shows the core's `verif_result`.

    A request on `rx` is x, y, the digest, r and s, each big-endian in whole bytes. The response on `tx` is
    one byte, `ACCEPT` or `REJECT`.
    """

    rx: In(1, init=1)
    tx: Out(1, init=1)
    led: Out(1)

    def __init__(self, core: dse.Core, divisor: int = CLOCK_HZ // BAUD) -> None:
        self._core, self._divisor = core, divisor
        super().__init__()

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.core = core = self._core
        m.submodules.receiver = receiver = UartReceiver(self._divisor)
        m.d.comb += [receiver.rx.eq(self.rx), self.led.eq(core.verif_result)]

        field_bits, order_bits = len(core.pub_key) // 2, len(core.msg_hash)
        widths = (order_bits, order_bits, order_bits, field_bits, field_bits)
        s, r, digest, y, x = fields = [Signal(-(-bits // 8) * 8) for bits in widths]
        request, busy = Cat(fields), Signal()
        byte_count = Signal(range(len(request) // 8))
        m.d.sync += core.start.eq(0)
        with m.If(receiver.done & ~busy):
            m.d.sync += [request.eq(Cat(receiver.byte, request)), byte_count.eq(byte_count + 1)]
            with m.If(byte_count == len(request) // 8 - 1):
                m.d.sync += [byte_count.eq(0), core.start.eq(1), busy.eq(1)]
        with m.Elif(receiver.timeout):
            m.d.sync += byte_count.eq(0)
        m.d.comb += [
            core.pub_key.eq(Cat(y[:field_bits], x[:field_bits])),
            core.msg_hash.eq(digest),
            core.msg_sign.eq(Cat(s[:order_bits], r[:order_bits])),
            Cat(core.pub_key_valid, core.msg_hash_valid, core.msg_sign_valid).eq(0b111),
        ]

        in_range = ~Cat(value[bits:] for value, bits in zip(fields, widths, strict=True)).any()
        tx_shift_register = Signal(9, init=-1 % 2**9)
        timer = Signal(range(self._divisor))
        m.d.comb += self.tx.eq(tx_shift_register[0])
        m.d.sync += timer.eq(Mux(timer == 0, self._divisor - 1, timer - 1))
        with m.If(timer == 0):
            m.d.sync += tx_shift_register.eq(Cat(tx_shift_register[1:], 1))
            with m.If(busy & ~core.start & core.verif_ready):
                m.d.sync += [
                    tx_shift_register.eq(Cat(0, Mux(core.verif_result & in_range, ACCEPT, REJECT))),
                    busy.eq(0),
                ]
        return m


def build_bitstream(design: str, output_directory: Path) -> None:
    """Synthesize, place and route the design file `design`, and write `output_directory`/top.bit."""
    top, constraints = BoardTop(dse.Core(design)), Path(__file__).with_name("ulx3s.lpf")
    build_ecp5_bitstream(top, [top.rx, top.tx, top.led], "85k", constraints, output_directory)


if __name__ == "__main__":
    build_bitstream(sys.argv[1], Path("build"))
