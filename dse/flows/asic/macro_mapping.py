"""Chooses SRAM macros for each single-port memory, and rewrites its module as instances of them."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from dse.flows.asic.liberty.corners import PRIMARY_CORNER, MultiCornerLibrary
from dse.flows.asic.liberty.macros import SramMacro
from dse.flows.asic.liberty.verilog_models import format_macro_header
from dse.flows.srams import SramModule, find_srams
from dse.rtl.source import Rtl
from models.errors import Impossible

#: The most macros in one memory. Beyond it the wires between them, which the flow omits, would dominate.
MAX_MACRO_COUNT = 64
#: The area of one bank's input of the read multiplexer, in GE for each bit.
_MULTIPLEXER_GE = 2


class _Bank(NamedTuple):
    """Copies of `macro` side by side, which hold the words from `first_word` on."""

    macro: SramMacro
    first_word: int
    first_bits: range


@dataclass(frozen=True)
class MacroTiling:
    """The banks of `memory`. All but the last have the same number of words, a power of two."""

    memory: SramModule
    banks: tuple[_Bank, ...]

    @property
    def macros(self) -> list[SramMacro]:
        """The macro of each instance."""
        return [bank.macro for bank in self.banks for _ in bank.first_bits]

    def emit_module(self) -> str:
        """Return a replacement for the memory's module: the macros, the bank decoder and the read mux."""
        memory, bank_count = self.memory, len(self.banks)
        offset_width = self.banks[1].first_word.bit_length() - 1 if bank_count > 1 else memory.address_width
        word_range, address_range = f"[{memory.width - 1}:0]", f"[{memory.address_width - 1}:0]"
        lines = [
            f"module {memory.name} (input wire clk, enable, write, input wire {address_range} address,",
            f"    input wire {word_range} write_data, output wire {word_range} read_data);",
        ]
        if bank_count > 1:
            bank_range = f"[{memory.address_width - offset_width - 1}:0]"
            lines.append(f"  wire {bank_range} bank = address[{memory.address_width - 1}:{offset_width}];")
            lines.append(f"  reg {bank_range} read_bank;")
            lines.append("  always @(posedge clk) if (enable & !write) read_bank <= bank;")
        for index, bank in enumerate(self.banks):
            lines.append(f"  wire select{index} = enable{f' & (bank == {index})' * (bank_count > 1)};")
            lines.append(f"  wire [{len(bank.first_bits) * bank.macro.width - 1}:0] data{index};")
            lines += (self._emit_instance(index, bit, offset_width) for bit in bank.first_bits)
        *words, last_word = (f"data{index}{word_range}" for index in range(bank_count))
        cases = "".join(f"read_bank == {index} ? {word} : " for index, word in enumerate(words))
        return "\n".join([*lines, f"  assign read_data = {cases}{last_word};", "endmodule\n"])

    def _emit_instance(self, bank_index: int, first_bit: int, offset_width: int) -> str:
        macro, first_word, _ = self.banks[bank_index]
        pins, select = macro.pins, f"select{bank_index}"

        def fit_to_pin(pin: str, signal: str, start: int, stop: int) -> str:
            width = min(stop - start, macro.pin_widths[pin])
            bits, padding = f"{signal}[{start + width - 1}:{start}]", macro.pin_widths[pin] - width
            return f"{{{padding}'d0, {bits}}}" if padding else bits

        controls = {pins.enable: select, pins.write: f"{select} & write", pins.read: f"{select} & !write"}
        connections = {
            pins.clock: "clk",
            **{pin.name: on if pin.active_level else f"!({on})" for pin, on in controls.items() if pin},
            pins.address: fit_to_pin(pins.address, "address", 0, offset_width),
            pins.write_data: fit_to_pin(pins.write_data, "write_data", first_bit, self.memory.width),
            pins.read_data: f"data{bank_index}[{first_bit + macro.width - 1}:{first_bit}]",
            **{pin: f"{macro.pin_widths[pin]}'h{value:x}" for pin, value in macro.constants.items()},
        }
        ports = ",\n".join(f"    .{pin}({value})" for pin, value in connections.items())
        return f"  {macro.name} macro_word{first_word}_bit{first_bit} (\n{ports}\n  );"


def _tile_memory(memory: SramModule, macros: Collection[SramMacro], nand2_area: float) -> MacroTiling | None:
    """Return the tiling of `memory` with the least area, or None if `macros` allow none."""

    def estimate_area(tiling: MacroTiling) -> float:
        multiplexer_area = _MULTIPLEXER_GE * nand2_area * memory.width * len(tiling.banks)
        return multiplexer_area + sum(macro.area for macro in tiling.macros)

    tilings = [tiling for tiling in _iterate_tilings(memory, macros) if len(tiling.macros) <= MAX_MACRO_COUNT]
    return min(tilings, key=estimate_area, default=None)


def _iterate_tilings(memory: SramModule, macros: Collection[SramMacro]) -> Iterator[MacroTiling]:
    """Yield each tiling whose banks are of one macro, except the last bank, which is of any macro."""

    def create_bank(macro: SramMacro, first_word: int) -> _Bank:
        return _Bank(macro, first_word, range(0, memory.width, macro.width))

    for macro in macros:
        if macro.depth >= memory.depth:
            yield MacroTiling(memory, (create_bank(macro, 0),))
            continue
        *first_words, last_word = range(0, memory.depth, 1 << macro.depth.bit_length() - 1)
        banks = [create_bank(macro, first_word) for first_word in first_words]
        for last in macros:
            if last.depth >= memory.depth - last_word:
                yield MacroTiling(memory, (*banks, create_bank(last, last_word)))


def tile_srams(rtl: Rtl, library: MultiCornerLibrary) -> list[MacroTiling]:
    """Return the tiling of each SRAM module of `rtl`, or raise `Impossible` with the required sizes."""
    macros, nand2_area = library.macros.values(), library.corners[PRIMARY_CORNER].nand2_area
    tilings = {memory: _tile_memory(memory, macros, nand2_area) for memory in find_srams(rtl.verilog)}
    if sizes := [f"{m.depth} words of {m.width} bits for {m.name}" for m in tilings if not tilings[m]]:
        cause = f"each would take over {MAX_MACRO_COUNT} of the target's" if macros else "the target has none"
        raise Impossible(
            f"core.storage = sram needs single-port SRAM macros of {' and '.join(sizes)}, but {cause}; "
            "set target.macros, or target = nangate45 or ihp-sg13g2"
        )
    return list(filter(None, tilings.values()))


def map_srams(rtl: Rtl, library: MultiCornerLibrary) -> Rtl:
    """Return `rtl` with macros of `library`, declared as black boxes, for its single-port memories."""
    verilog, black_boxes = rtl.verilog, dict[str, str]()
    for tiling in tile_srams(rtl, library):
        verilog = verilog.replace(tiling.memory.verilog, tiling.emit_module())
        black_boxes |= {macro.name: format_macro_header(macro) for macro in tiling.macros}
    declarations = "".join(f"(* blackbox *) {header}endmodule\n" for header in black_boxes.values())
    return replace(rtl, verilog=verilog + declarations)
