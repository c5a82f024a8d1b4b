"""The key cache: a slot for each known public key and its comb table, with a valid bit for each slot."""

from inspect import cleandoc

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from generators.lib.memories import Ram, Sram

#: One strobe for each `KeyCacheOp.action`.
KEY_CACHE_ACTIONS = data.StructLayout({"next": 1, "claim": 1, "seal": 1})


class KeyCache(wiring.Component):
    """The key cache: a power of two of slots, each for one public key and its table. Replacement is FIFO.

    Ports, which all refer to the current slot:
        action_next: Select the next slot.
        action_claim: Select the oldest slot and invalidate it, so that a partial table is never used.
        action_seal: Mark the slot valid, until a reset or its next claim.
        slot_valid: Whether the slot is valid.
        write, write_address, write_data: The write port.
        address, data: The read port.

    Latency: 1 cycle, for a read and for an action.
    """

    def __init__(
        self, width: int, depth: int, slot_count: int, curve_count: int = 1, is_sram: bool = False
    ) -> None:
        self._depth, self._slot_count, self.is_sram = depth, slot_count, is_sram
        if curve_count > 1:
            self.__doc__ = (
                f"{cleandoc(KeyCache.__doc__ or '')}\n\nA slot is valid only for the `curve` that sealed it."
            )
        if is_sram:
            self.__doc__ = (
                f"{cleandoc(self.__doc__ or '')}\n\n`read` enables the read port. A write overrides it."
            )
        super().__init__(
            {
                "action": In(KEY_CACHE_ACTIONS),
                "curve": In(range(curve_count)),
                "slot_valid": Out(1),
                "write": In(1),
                "write_address": In(range(depth)),
                "write_data": In(width),
                "address": In(range(depth)),
                "data": Out(width),
                **({"read": In(1)} if is_sram else {}),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        current_slot = Signal(range(self._slot_count))
        oldest_slot = Signal(range(self._slot_count))
        valid_bits = Signal(self._slot_count)
        with m.If(self.action.next):
            m.d.sync += current_slot.eq(current_slot + 1)
        with m.If(self.action.claim):
            m.d.sync += [
                current_slot.eq(oldest_slot),
                oldest_slot.eq(oldest_slot + 1),
                valid_bits.bit_select(oldest_slot, 1).eq(0),
            ]
        with m.If(self.action.seal):
            m.d.sync += valid_bits.bit_select(current_slot, 1).eq(1)
        slot_valid = valid_bits.bit_select(current_slot, 1)
        if len(self.curve):
            slot_curves = Signal(len(self.curve) * self._slot_count)
            slot_curve = slot_curves.word_select(current_slot, len(self.curve))
            with m.If(self.action.seal):
                m.d.sync += slot_curve.eq(self.curve)
            slot_valid &= slot_curve == self.curve

        m.d.comb += self.slot_valid.eq(slot_valid)
        self._add_memory(m, Cat(current_slot, self.write_address), Cat(current_slot, self.address))
        return m

    def _add_memory(self, m: Module, write_address: Value, read_address: Value) -> None:
        width, depth = len(self.data), self._depth * self._slot_count
        description = "The words of the key cache. The low address bits select the slot."
        if self.is_sram:
            # The compiler orders all accesses to the key cache, so no read falls in the cycle of a write.
            m.submodules.ram = sram = Sram(width, depth, description)
            m.d.comb += [
                sram.enable.eq(self.write | self.read),
                sram.write.eq(self.write),
                sram.address.eq(Mux(self.write, write_address, read_address)),
                sram.write_data.eq(self.write_data),
                self.data.eq(sram.read_data),
            ]
            return
        m.submodules.ram = ram = Ram(width, depth, read_port_count=1, description=description)
        m.d.comb += [
            ram.write.eq(self.write),
            ram.write_address.eq(write_address),
            ram.write_data.eq(self.write_data),
            ram.address[0].eq(read_address),
            self.data.eq(ram.data[0]),
        ]
