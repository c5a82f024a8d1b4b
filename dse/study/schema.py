"""The keys of the option tables, derived from the generators' option classes."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, fields
from typing import get_args, get_type_hints

from dse.errors import InputError, resolve_name
from dse.study.extensions import VARIANT_KEYS, list_variant_names
from generators.bus.wrapper import BUSES
from generators.options import (
    CoreOptions,
    EncodedPublicKey,
    EngineOptions,
    HashOptions,
    InverterOptions,
    MultiplierOptions,
    OperandWidths,
    OptionTable,
)
from generators.stream.packets import STREAM_BUS

TABLES: Mapping[str, type[OptionTable]] = {
    "multiplier": MultiplierOptions,
    "inverter": InverterOptions,
    "core": CoreOptions,
    "engine": EngineOptions,
    "hash": HashOptions,
}
#: The values of the key `kind`, and the tables that apply to each.
KINDS = {"core": tuple(TABLES), "multiplier": ("multiplier",), "inverter": ("inverter",), "hash": ("hash",)}
#: The values of the keys `reset` and `bus`. The first of each is its default.
RESETS = ("sync-high", "sync-low", "async-high", "async-low")
BUS_NAMES = (NO_BUS := "none", *BUSES, STREAM_BUS)
#: The value that leaves an option to be resolved from the others.
AUTO = "auto"
#: A SEC 1 point in lowercase hexadecimal.
PUBLIC_KEY_PATTERN = re.compile(r"0[234](?:[0-9a-f]{2})+")

_WORD_BITS = range(1, 2049)


@dataclass(frozen=True)
class Option:
    """One key of one table."""

    table: str
    name: str
    value_type: type
    is_optional: bool
    default: object
    description: str
    declared_values: Collection[object] | None

    @property
    def key(self) -> str:
        return f"{self.table}.{self.name}"

    @property
    def allowed_values(self) -> Collection[object] | None:
        """The values of this key, including registered variants. None allows every value of its type."""
        return list_variant_names(self.key) if self.key in VARIANT_KEYS else self.declared_values

    def describe_values(self) -> str:
        if isinstance(values := self.allowed_values, range):
            step = f" in steps of {values.step}" if values.step > 1 else ""
            return f"{values[0]} to {values[-1]}{step}"
        return _TYPE_DESCRIPTIONS[self.value_type] if values is None else ", ".join(map(str, values))

    def parse_value(self, value: object) -> object:
        """Return the option's value for `value`, which comes from TOML, the command line or a CSV cell."""
        text, allowed = str(value).strip().casefold(), self.allowed_values
        if self.is_optional and text == AUTO:
            return None
        if self.value_type is str:
            return resolve_name(self.name, str(value), map(str, allowed or ()))
        parsed = _PARSERS[self.value_type](text)
        if parsed is None or (allowed is not None and parsed not in allowed):
            raise InputError(f"{value!r} is not allowed; give {self.describe_values()}")
        return parsed


def serialize_option(value: object) -> str | int | bool | None:
    """Return the value of an option as TOML, JSON and CSV hold it."""
    return value if value is None or isinstance(value, int) else str(value)


def _parse_widths(text: str) -> OperandWidths | None:
    match = re.fullmatch(r"(\d{1,4})\s*[x×*]\s*(\d{1,4})", text)
    widths = match and OperandWidths(int(match[1]), int(match[2]))
    return widths if widths and widths.a in _WORD_BITS and widths.b in _WORD_BITS else None


def _parse_integer(text: str) -> int | None:
    match = re.fullmatch(r"(\d{1,9})(\.0*)?", text)
    return int(match[1]) if match else None


def _parse_public_key(text: str) -> EncodedPublicKey | None:
    # OpenSSL prints a key with colons, over several lines.
    digits = re.sub(r"^0x|[\s:]", "", text)
    return EncodedPublicKey(digits) if PUBLIC_KEY_PATTERN.fullmatch(digits) else None


_TYPE_DESCRIPTIONS = {
    bool: "true or false",
    int: "a whole number",
    OperandWidths: "two widths, as in 32x64",
    EncodedPublicKey: "a PEM or DER file, or hex digits that begin with 04, 02 or 03, as in SEC 1",
}
_PARSERS: Mapping[type, Callable[[str], object]] = {
    EncodedPublicKey: _parse_public_key,
    OperandWidths: _parse_widths,
    int: _parse_integer,
    bool: {"true": True, "false": False}.get,
}


def _iterate_options(table: str) -> Iterator[Option]:
    hints = get_type_hints(TABLES[table])
    for field in fields(TABLES[table]):
        types = get_args(hints[field.name]) or (hints[field.name],)
        description, values = field.metadata["description"], field.metadata["allowed_values"]
        yield Option(table, field.name, types[0], type(None) in types, field.default, description, values)


#: Every option, by its dotted key.
OPTIONS = {option.key: option for table in TABLES for option in _iterate_options(table)}
