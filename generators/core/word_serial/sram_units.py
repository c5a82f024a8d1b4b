"""The variants of the multiply-accumulate unit and of a recoder that keep their numbers in SRAM."""

from collections.abc import Sequence
from itertools import pairwise

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.hdl import ShapeLike
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from generators.lib.logic import add_control_register, add_data_register, add_wire, split_limbs
from generators.lib.memories import Sram
from generators.units.mac import MacMode, MacUnit
from generators.units.recoders import Recoder
from models.arithmetic.word_serial import AccumulatorMode, LeftOperandSelect, LimbFormat
from models.ecc.recoding import Recoding, SlidingWindowRecoding


class FactorMemory(wiring.Component):
    """The left factors of a product: the words of its first operand, and those of Montgomery's quotient.

    Ports, of whose three enables at most one is high in a cycle:
        read, read_quotient, address, data: Read a word of the quotient, or else of the operand.
        write, write_address, write_data: Write a word of the quotient.
        copy, copy_address, copy_data: Write a word of the operand.

    Latency: 1 cycle.
    """

    def __init__(self, width: int, word_count: int) -> None:
        self._word_count, index = word_count, range(max(word_count, 2))
        super().__init__(
            {
                "read": In(1),
                "read_quotient": In(1),
                "address": In(index).array(1),
                "data": Out(width).array(1),
                "write": In(1),
                "write_address": In(index),
                "write_data": In(width),
                "copy": In(1),
                "copy_address": In(index),
                "copy_data": In(width),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m, first_quotient = Module(), 2 ** len(self.write_address)
        m.submodules.ram = ram = Sram(
            len(self.write_data),
            first_quotient + self._word_count,
            f"The first operand of a product from address 0, and its quotient from address {first_quotient}.",
        )
        read_address = Cat(self.address[0], self.read_quotient)
        write_address = Mux(self.copy, self.copy_address, Cat(self.write_address, 1))
        m.d.comb += [
            ram.write.eq(self.write | self.copy),
            ram.enable.eq(ram.write | self.read),
            ram.address.eq(Mux(ram.write, write_address, read_address)),
            ram.write_data.eq(Mux(self.copy, self.copy_data, self.write_data)),
            self.data[0].eq(ram.read_data),
        ]
        return m


class SinglePortMacUnit(MacUnit):
    """The multiply-accumulate unit for single-port memories: Montgomery products and linear combinations.

    It reads all operands through one port. A product first copies operand 0 to the unit's own SRAM.

    Ports:
        start, mode, tag: Start the operation `mode`. `tag` is returned on `result_tag`.
        y_read, y_index, y_operand: With `y_read` high, stage 0 requests word `y_index` of `y_operand`.
        y: The requested word, in stage 1. Stage 2 multiplies, and stage 3 accumulates.
        write, result, result_index: With `write` high in stage 4, `result` is word `result_index`.
        negative: The sign of the result, valid with its last word.

    Latency: step k of a mode is in stage s at 1 + k + s cycles after `start`. The next `start` may come while
    the last step is in stage 4. `y_read` and `write` are then never high together.
    """

    def __init__(
        self,
        limb_format: LimbFormat,
        modes: Sequence[MacMode],
        tag_shape: ShapeLike,
        *,
        restarts_index: bool = False,
    ) -> None:
        super().__init__(limb_format, modes, tag_shape, restarts_index=restarts_index)
        self.y_read = Signal()

    def _add_quotient_ram(self, m: Module, step: data.View, running: Value) -> wiring.Component:
        m.submodules.factors = factors = FactorMemory(self._limb_format.width, self._limb_format.count)
        is_operand, is_quotient, is_coefficient = (
            add_wire(m, f"is_{name.lower()}_step", running & (step.left == LeftOperandSelect[name]))
            for name in ("OPERAND", "QUOTIENT", "COEFFICIENT")
        )
        # The first step of a sum matches too. Its copy is harmless, since a sum reads no left factor.
        is_copy = is_coefficient & (step.accumulate == AccumulatorMode.CLEAR)
        m.d.comb += [
            self.y_read.eq(is_operand | is_coefficient),
            factors.read.eq(is_operand | is_quotient),
            factors.read_quotient.eq(is_quotient),
            factors.copy.eq(add_control_register(m, "stage1_copy", is_copy)),
            factors.copy_address.eq(add_data_register(m, "stage1_copy_index", step.j)),
            factors.copy_data.eq(self.y),
            self.x.eq(factors.data[0]),
        ]
        return factors


class StreamedRecoder(Recoder):
    """A sliding-window recoder that holds only its window, while the register file holds the scalar.

    After each `step` the datapath doubles that scalar. Bit i of `refill` is high with word i of the result.
    """

    def __init__(
        self, recoding: SlidingWindowRecoding, word_width: int, curve_recodings: Sequence[Recoding]
    ) -> None:
        super().__init__(recoding, word_width, curve_recodings)
        self.__doc__ = f"{self.__doc__}\n\nIt holds only the window, which `refill` reloads after each step."
        self.refill = Signal(-(-recoding.digit_count // word_width))
        lengths = [each.bits for each in (recoding, *curve_recodings)]
        #: The ends of the window of each curve.
        self._bounds = {bound for bits in lengths for bound in (max(bits - recoding.width, 0), bits + 1)}

    def add_shift_register(self, m: Module, name: str, width: int, enable: Value, distance: int = 1) -> Value:
        # Each part between windows is a signal that nothing reads, so the emitter removes it.
        scalar = Cat(
            Signal(stop - start, name=f"{name}_from_bit{start}", reset_less=True)
            for start, stop in pairwise(sorted({0, *self._bounds}))
        )
        for word, refill in zip(split_limbs(scalar, len(self.data)), self.refill, strict=True):
            with m.If(refill):
                m.d.sync += word.eq(self.data)
        return scalar
