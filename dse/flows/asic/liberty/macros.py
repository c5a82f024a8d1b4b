"""Single-port SRAM macros: their sizes and pins, and their timing as one pseudo-cell for each pin or bus."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from dse.flows.asic.liberty.cell_reader import CellReader
from dse.flows.asic.liberty.cells import CellInterface, CellRole, LibertyCell
from dse.flows.asic.liberty.header import LibertyHeader, Thresholds
from dse.flows.asic.liberty.parser import LibertyError, LibertyGroup
from dse.flows.asic.liberty.pin_maps import IDENTIFIER, MacroPinMap

_CAPACITANCES = ("capacitance", "rise_capacitance", "fall_capacitance")


@dataclass(frozen=True)
class SramMacro:
    name: str
    area: float
    depth: int
    pins: MacroPinMap
    #: The width of each input pin or bus, and of `pins.read_data`.
    pin_widths: Mapping[str, int]

    @property
    def width(self) -> int:
        return self.pin_widths[self.pins.read_data]

    @property
    def constants(self) -> dict[str, int]:
        """The value on each pin or bus that is tied."""
        mask = self.pins.write_mask
        all_active = {mask.name: mask.active_level * (2 ** self.pin_widths[mask.name] - 1)} if mask else {}
        return dict(self.pins.tie) | all_active


def format_pin_cell_name(macro_name: str, pin: str) -> str:
    return f"{macro_name}/{pin}"


class MacroReader:
    """The `cell` group of a macro at one corner, in the file of `header`."""

    def __init__(self, header: LibertyHeader, group: LibertyGroup) -> None:
        self._header, self._group = header, group

    @cached_property
    def _ports(self) -> dict[str, LibertyGroup]:
        """Each pin or bus as one pin, with all timing groups, capacitances and limits of its bits."""
        ports: dict[str, LibertyGroup] = {}
        for group in (*self._group.iter_groups("pin"), *self._group.iter_groups("bus")):
            members = [group, *group.iter_groups("pin")]
            attributes = {key: value for member in members for key, value in member.attributes.items()}
            for key in attributes.keys() & {*_CAPACITANCES, "max_capacitance", "max_transition"}:
                values = [value for member in members for value in member.get_numbers(key)]
                attributes[key] = str(max(values) if key in _CAPACITANCES else min(values))
            timings = [timing for member in members for timing in member.iter_groups("timing")]
            ports |= {name: LibertyGroup("pin", name, attributes, timings) for name in group.names}
        return ports

    def read_macro(self, pin_maps: Sequence[MacroPinMap]) -> SramMacro:
        """Return the macro with the first of `pin_maps` that names exactly its inputs."""
        name = self._group.name
        inputs, outputs = (
            {pin for pin, port in self._ports.items() if port.get_text("direction") == direction}
            for direction in ("input", "output")
        )
        pins = next((m for m in pin_maps if {*m.input_names} == inputs and m.read_data in outputs), None)
        if pins is None:
            raise LibertyError(
                f"no pin map matches {name}, with the inputs {', '.join(sorted(inputs))} and the outputs "
                f"{', '.join(sorted(outputs))}; give each input a function or a constant in target.macro_pins"
            )
        if unusual := [text for text in (name, *inputs) if not re.fullmatch(IDENTIFIER, text)]:
            raise LibertyError(f"the name {unusual[0]!r} in {name} is not a plain Verilog identifier")
        widths = {pin: self._read_width(pin) for pin in (*pins.input_names, pins.read_data)}
        expected_widths = {pins.write_data: widths[pins.read_data], pins.clock: 1}
        expected_widths |= {pin.name: 1 for pin in (pins.write, pins.enable, pins.read) if pin}
        for pin, expected in expected_widths.items():
            if widths[pin] != expected:
                raise LibertyError(
                    f"{pin} of {name} has {widths[pin]} bits, and its function needs {expected}"
                )
        for pin, value in pins.tie:
            if value >> widths[pin]:
                raise LibertyError(f"macro_pins.tie.{pin} = {value} exceeds the {widths[pin]} bits in {name}")
        if (area := self._group.get_number("area")) <= 0:
            raise LibertyError(f"cell {name} has no area")
        return SramMacro(name, area, self._find_depth(pins, widths), pins, widths)

    def _read_width(self, pin: str) -> int:
        if not (type_name := self._ports[pin].get_text("bus_type")):
            return 1
        bus = self._group.find_group("type", type_name) or self._header.group.find_group("type", type_name)
        if bus is None:
            raise LibertyError(f"the bus type {type_name} of {self._group.name} is not defined")
        return int(
            bus.get_number("bit_width", abs(bus.get_number("bit_from") - bus.get_number("bit_to")) + 1)
        )

    def _find_depth(self, pins: MacroPinMap, widths: Mapping[str, int]) -> int:
        """Return the number of words. Liberty has only the address width, and a macro may have fewer."""
        name, address_width = self._group.name, widths[pins.address]
        pairs = [tuple(map(int, pair)) for pair in re.findall(r"(\d+)[xX](\d+)", name)]
        depths = [pair[k] for pair in pairs for k in (0, 1) if pair[1 - k] == widths[pins.read_data]]
        for depth in [words for cell, words in pins.depths if cell == name] or depths:
            if depth > 1 and (depth - 1).bit_length() == address_width:
                return depth
        raise LibertyError(
            f"the number of words of {name} is unknown, or does not match its {address_width} address bits; "
            f"give it in target.macro_pins, as in depths = {{ {name} = {2**address_width} }}"
        )

    def read_pin_cells(self, macro: SramMacro, cell_thresholds: Thresholds) -> list[LibertyCell]:
        """Return a clocked pseudo-cell for each pin or bus of `macro`. That of the clock has the area.

        Slews are converted to `cell_thresholds`, those of the standard cells.
        """
        clock, cells = macro.pins.clock, []
        if missing := macro.pin_widths.keys() - self._ports.keys():
            raise LibertyError(f"{macro.name} lacks the pins {', '.join(sorted(missing))} at a corner")
        # The constants select among conditional tables, such as those for each setting of a margin input.
        constants = tuple(
            (f"{pin}[{bit}]" if macro.pin_widths[pin] > 1 else pin, value >> bit & 1)
            for pin, value in macro.constants.items()
            for bit in range(macro.pin_widths[pin])
        )
        for pin in macro.pin_widths:
            outputs = (pin,) * (pin == macro.pins.read_data)
            interface = CellInterface(CellRole.MACRO_PIN, (clock, *{pin} - {clock, *outputs}), outputs)
            reader = CellReader(self._header, self._group, self._ports, interface, constants)
            if outputs and not reader.is_fully_timed():
                raise LibertyError(f"{pin} of {macro.name} has no delay from the rising edge of {clock}")
            cell = _convert_slews(reader.build_cell(), self._header.thresholds[0], cell_thresholds)
            name = format_pin_cell_name(macro.name, pin)
            cells.append(replace(cell, name=name, area=macro.area if pin == clock else 0.0))
        return cells


def _convert_slews(cell: LibertyCell, source: Thresholds, target: Thresholds) -> LibertyCell:
    """Return `cell` with its slews, measured between the thresholds `source`, in terms of `target`."""
    source_span, target_span = ((edge.upper - edge.lower) / edge.slew_derate for edge in (source, target))
    scale = target_span / source_span
    timing = replace(
        cell.timing,
        slews=tuple(scale * slew for slew in cell.timing.slews),
        arcs={arc: table.real + 1j * scale * table.imag for arc, table in cell.timing.arcs.items()},
    )
    return replace(
        cell,
        timing=timing,
        input_pins=tuple(pin._replace(max_transition=scale * pin.max_transition) for pin in cell.input_pins),
        output_pins=tuple(
            pin._replace(max_transition=scale * pin.max_transition) for pin in cell.output_pins
        ),
    )
