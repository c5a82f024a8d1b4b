"""Memories with synchronous reads. Each is a separate module, so that a macro can replace it."""

from collections.abc import Sequence

from amaranth import Module, Value
from amaranth.lib import wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

#: The Verilog attribute of the array in an `Sram`.
SRAM_ATTRIBUTE = "single_port_sram"


class Ram(wiring.Component):
    """A RAM of `depth` words of `width` bits, with one write port and `read_port_count` read ports.

    A read of the address being written returns the new word if `transparent`, and is otherwise undefined.
    `description` says what it holds, in the header of its Verilog module.
    """

    def __init__(
        self, width: int, depth: int, read_port_count: int, transparent: bool = False, description: str = ""
    ) -> None:
        self._depth, self._transparent = depth, transparent
        self.__doc__ = (
            f"{description}\n\nA RAM of {depth} words of {width} bits, without initial values.\n"
            "Write port: if `write` is high, `write_data` is stored at `write_address`.\n"
            "Read port i: `data<i>` is the word at `address<i>`, with a latency of 1 cycle.\n"
            "A read of the address being written "
            f"{'returns the new word' if transparent else 'is undefined'}."
        )
        super().__init__(
            {
                "write": In(1),
                "write_address": In(range(depth)),
                "write_data": In(width),
                "address": In(range(depth)).array(read_port_count),
                "data": Out(width).array(read_port_count),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        # Only full-width cores use a transparent RAM. In block RAM, their buses would be too long to route.
        attributes = {"ram_style": "distributed"} if self._transparent else {"no_rw_check": 1}
        m.submodules.words = words = Memory(
            shape=len(self.write_data), depth=self._depth, init=[], attrs=attributes
        )
        write_port = words.write_port()
        m.d.comb += [
            write_port.en.eq(self.write),
            write_port.addr.eq(self.write_address),
            write_port.data.eq(self.write_data),
        ]
        for address, data in zip(self.address, self.data, strict=True):
            read_port = words.read_port(transparent_for=[write_port] if self._transparent else [])
            m.d.comb += [read_port.addr.eq(address), data.eq(read_port.data)]
        return m


class Sram(wiring.Component):
    """A single-port RAM of `depth` words of `width` bits, which the ASIC flow builds from SRAM macros.

    `description` says what it holds, in the header of its Verilog module.
    """

    def __init__(self, width: int, depth: int, description: str) -> None:
        self._depth = depth
        self.__doc__ = (
            f"{description}\n\nA single-port SRAM of {depth} words of {width} bits, without initial values.\n"
            "Write: if `enable` and `write` are high, `write_data` is stored at `address`.\n"
            "Read: if only `enable` is high, `read_data` is the word at `address` in the next cycle.\n"
            "In any other cycle, also the one after a write, `read_data` may have any value."
        )
        super().__init__(
            {
                "enable": In(1),
                "write": In(1),
                "address": In(range(depth)),
                "write_data": In(width),
                "read_data": Out(width),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.words = words = Memory(
            shape=len(self.write_data),
            depth=self._depth,
            init=[],
            attrs={SRAM_ATTRIBUTE: 1, "no_rw_check": 1},
        )
        write_port, read_port = words.write_port(), words.read_port()
        write_port.en.name, read_port.en.name = "is_write", "is_read"
        m.d.comb += [
            write_port.en.eq(self.enable & self.write),
            write_port.addr.eq(self.address),
            write_port.data.eq(self.write_data),
            read_port.en.eq(self.enable & ~self.write),
            read_port.addr.eq(self.address),
            self.read_data.eq(read_port.data),
        ]
        return m


class Rom(wiring.Component):
    """A ROM that holds `contents` in words of `width` bits.

    In its Verilog module, `description` says what it holds, and `row_comments` describe each word.
    """

    def __init__(
        self, contents: Sequence[int], width: int, description: str = "", row_comments: Sequence[str] = ()
    ) -> None:
        self._contents, self.row_comments = contents, row_comments
        self.__doc__ = (
            f"{description}\n\nA ROM of {len(contents)} words of {width} bits.\n"
            "If `enable` is high, `data` becomes the word at `address`, with a latency of 1 cycle. "
            "Otherwise it holds."
        )
        super().__init__({"enable": In(1), "address": In(range(len(contents))), "data": Out(width)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.words = words = Memory(
            shape=len(self.data), depth=len(self._contents), init=self._contents
        )
        read_port = words.read_port()
        m.d.comb += [
            read_port.en.eq(self.enable),
            read_port.addr.eq(self.address),
            self.data.eq(read_port.data),
        ]
        return m


def add_rom(m: Module, name: str, rom: Rom, address: Value, enable: Value | int = 1) -> Value:
    """Add `rom` to `m` as the submodule `name`, connect `address` and `enable`, and return its `data`."""
    m.submodules[name] = rom
    m.d.comb += [rom.address.eq(address), rom.enable.eq(enable)]
    return rom.data
