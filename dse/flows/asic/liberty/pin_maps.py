"""Pin maps: the function of each pin of a family of SRAM macros, which Liberty does not record."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import NamedTuple

from dse.errors import InputError, resolve_name

#: A value of `target.macro_pins`, in the types of TOML.
type PinMapSetting = dict[str, str | dict[str, int]]

#: The names of macros and their pins are written to Verilog as they are.
IDENTIFIER = r"[A-Za-z_][A-Za-z0-9_]*"
_REQUIRED_KEYS = ("clock", "address", "write_data", "read_data", "write")
_CONTROL_KEYS = ("write", "enable", "read", "write_mask")


class ControlPin(NamedTuple):
    name: str
    active_level: int = 1

    def __str__(self) -> str:
        """The Liberty and Verilog expression that is true while the pin is active."""
        return "!" * (1 - self.active_level) + self.name


@dataclass(frozen=True)
class MacroPinMap:
    """On a rising edge of `clock` with `enable` active, the macro writes if `write` is active, else reads."""

    clock: str
    address: str
    write_data: str
    read_data: str
    write: ControlPin
    enable: ControlPin | None = None
    #: A separate read enable.
    read: ControlPin | None = None
    #: A bus of write enables for bits or bytes, which are all held active.
    write_mask: ControlPin | None = None
    #: The constant on each other input pin or bus.
    tie: tuple[tuple[str, int], ...] = ()
    #: The number of words of each macro whose name does not give it.
    depths: tuple[tuple[str, int], ...] = ()

    @property
    def input_names(self) -> list[str]:
        controls = (self.write, self.enable, self.read, self.write_mask)
        return [
            self.clock,
            self.address,
            self.write_data,
            *(pin.name for pin in controls if pin),
            *dict(self.tie),
        ]

    @property
    def setting(self) -> PinMapSetting:
        """The table that parses to this map."""
        return {
            key: dict(value) if key in ("tie", "depths") else str(value)
            for key, value in vars(self).items()
            if value
        }


def parse_pin_map(value: object) -> MacroPinMap:
    """Return the map in the table `value`, or raise `InputError`."""
    if not isinstance(value, Mapping):
        raise InputError(
            'macro_pins must be a table, as in macro_pins = { clock = "CLK", write = "!WEN", ... }'
        )
    keys = [field.name for field in fields(MacroPinMap)]
    table = {resolve_name("key", key, keys): item for key, item in value.items()}
    if missing := [key for key in _REQUIRED_KEYS if key not in table]:
        raise InputError(f"macro_pins lacks {', '.join(missing)}; give the name of each of these pins")

    def parse_pin(key: str) -> ControlPin:
        polarity = "(!?)" if key in _CONTROL_KEYS else "()"
        if not (
            isinstance(text := table[key], str) and (match := re.fullmatch(f"{polarity}({IDENTIFIER})", text))
        ):
            advice = ", after ! if it is active low" * (key in _CONTROL_KEYS)
            raise InputError(f"macro_pins.{key} must be the name of a pin or bus{advice}, not {text!r}")
        return ControlPin(match[2], int(not match[1]))

    def parse_numbers(key: str) -> tuple[tuple[str, int], ...]:
        numbers = table.get(key, {})
        if not isinstance(numbers, Mapping) or any(type(n) is not int or n < 0 for n in numbers.values()):
            raise InputError(f"macro_pins.{key} must be a table of non-negative integers, not {numbers!r}")
        return tuple(sorted(numbers.items()))

    clock, address, write_data, read_data, write = map(parse_pin, _REQUIRED_KEYS)
    enable, read, mask = (parse_pin(key) if key in table else None for key in _CONTROL_KEYS[1:])
    names = clock.name, address.name, write_data.name, read_data.name
    pins = MacroPinMap(*names, write, enable, read, mask, parse_numbers("tie"), parse_numbers("depths"))
    if repeated := {name for name in pins.input_names if pins.input_names.count(name) > 1}:
        raise InputError(f"macro_pins gives {', '.join(sorted(repeated))} more than one function")
    return pins


_FAKERAM = {"clock": "clk", "address": "addr_in", "write_data": "wd_in", "read_data": "rd_out"}
_FAKERAM |= {"enable": "ce_in", "write": "we_in"}
_IHP = {"clock": "A_CLK", "address": "A_ADDR", "write_data": "A_DIN", "read_data": "A_DOUT"}
_IHP |= {"enable": "A_MEN", "write": "A_WEN", "read": "A_REN", "write_mask": "A_BM"}
# IHP's models stop a simulation unless A_DLY is 1. A_BIST_EN = 0 selects the functional port.
_IHP_TIES = {"A_DLY": 1} | {
    f"A_BIST_{pin}": 0 for pin in ["EN", "CLK", "MEN", "WEN", "REN", "ADDR", "DIN", "BM"]
}

#: The maps of bsg_fakeram's macros, with and without a write mask, and of IHP's with a self-test port.
BUILT_IN_PIN_MAPS = tuple(
    map(parse_pin_map, (_FAKERAM | {"write_mask": "w_mask_in"}, _FAKERAM, _IHP | {"tie": _IHP_TIES}))
)
