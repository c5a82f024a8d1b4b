"""A core behind a register block and a bus. A new bus needs a `BusProtocol` and an entry in `BUSES`."""

from collections.abc import Callable

from amaranth import Elaboratable, Module, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import Out

from generators.bus import protocols
from generators.bus.register_block import RegisterBlock
from generators.bus.register_map import RegisterConfig
from generators.units.sha2 import Sha2Unit

BUSES = {"axi4-lite": protocols.AXI4_LITE, "apb": protocols.APB, "wishbone": protocols.WISHBONE}


def build_bus_signature(bus: str) -> wiring.Signature:
    """Return the ports of a `BusWrapper` for `bus`, a key of `BUSES`."""
    return wiring.Signature({**BUSES[bus].ports, "irq": Out(1)})


class BusWrapper(wiring.Component):
    """The core and its register block, as a subordinate on a 32-bit bus.

    Ports: those of the bus, and `irq`, which is high while an enabled interrupt is pending.

    Latency: the response follows the request by 1 cycle, or on AXI4-Lite the address handshake by 1 cycle.
    With a SHA-2 unit, a write first waits while STATUS.MESSAGE_FULL is high.
    """

    def __init__(
        self,
        core: wiring.Component,
        config: RegisterConfig,
        bus: str,
        insert_reset: Callable[[wiring.Component, Value], Elaboratable],
    ) -> None:
        """`insert_reset` returns `core` with a further reset, which an abort asserts."""
        self._core, self._config, self._bus, self._insert_reset = core, config, bus, insert_reset
        super().__init__(build_bus_signature(bus))

    def elaborate(self, platform: object) -> Module:
        m = Module()
        registers = RegisterBlock(self._config)
        m.submodules.core = self._insert_reset(self._core, registers.core_reset)
        m.submodules.registers = registers
        if self._config.hash_config:
            m.submodules.hash = hash_unit = Sha2Unit(self._config.hash_config)
            wiring.connect(m, registers.hash, hash_unit)
        wiring.connect(m, registers.core, self._core)
        BUSES[self._bus].build_adapter(m, self, registers)
        m.d.comb += self.irq.eq(registers.irq)
        return m
