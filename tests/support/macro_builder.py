"""Writes Liberty files of SRAM macros with active-low controls, and RTL that needs them."""

from amaranth import Module
from amaranth.lib import wiring

from dse.flows.asic import liberty_target
from dse.flows.asic.liberty.pin_maps import parse_pin_map
from dse.rtl.emit import emit_verilog
from generators.lib.memories import Sram
from tests.support.liberty_builder import format_arc, format_cell, format_check, format_input, format_library

PIN_MAP = {
    "clock": "CK",
    "address": "A",
    "write_data": "D",
    "read_data": "Q",
    "enable": "!CEN",
    "write": "!WEN",
    "write_mask": "!BWEN",
    "tie": {"EMA": 2},
}


def format_macro(depth, width, area, name=None, access_ns=1.0, clock=""):
    """Return a macro whose access time is `access_ns` if EMA is 2, and 99 ns otherwise."""
    setup = format_check("setup_rising", 0.2)

    def format_bus(pin, bit_count, direction="input", timing=setup):
        bus_type = f"{pin}_{depth}_{width}"
        return (
            f"type ({bus_type}) {{ base_type : array; data_type : bit; bit_width : {bit_count}; "
            f"bit_from : {bit_count - 1}; bit_to : 0; downto : true; }}\n"
            f"bus ({pin}) {{ bus_type : {bus_type}; direction : {direction}; capacitance : 3; {timing} }}"
        )

    arcs = (
        format_arc("CK", f'timing_type : rising_edge; when : "{when}";', delay=delay)
        for when, delay in (("EMA[1] & !EMA[0]", access_ns), ("!EMA[1] | EMA[0]", 99))
    )
    return format_cell(
        name or f"RAM{depth}X{width}",
        area,
        format_input("CK", f"clock : true; {clock}"),
        format_input("CEN", setup),
        format_input("WEN", setup),
        format_bus("A", (depth - 1).bit_length()),
        format_bus("D", width),
        format_bus("BWEN", width),
        format_bus("EMA", 2, timing=""),
        format_bus("Q", width, "output", " ".join(arcs)),
    )


def write_macros(path, *macros):
    """Write a library of only `macros` to `path`, and return `path`."""
    text = format_library()
    path.write_text(text[: text.index("cell (")] + "\n".join(macros) + "\n}\n")
    return path


def build_macro_target(directory, *macros, pin_map=PIN_MAP, slow_macros=()):
    """Return a target of the test cells and `macros`. With `slow_macros`, it has a second corner."""
    cells = directory / "cells.lib"
    cells.write_text(format_library())
    return liberty_target(
        [cells],
        corners={"slow": [cells, write_macros(directory / "slow.lib", *slow_macros)]} if slow_macros else {},
        macros=[write_macros(directory / "macros.lib", *macros)],
        macro_pins=pin_map and parse_pin_map(pin_map),
    )


class _SramWrapper(wiring.Component):
    def __init__(self, sram):
        self._sram = sram
        super().__init__(sram.signature)

    def elaborate(self, platform):
        m = Module()
        m.submodules.ram = self._sram
        wiring.connect(m, wiring.flipped(self), self._sram)
        return m


def emit_sram(depth, width):
    """Return the module `top`, which has the ports of its one SRAM."""
    return emit_verilog(_SramWrapper(Sram(width, depth, "Test data.")), "top")
