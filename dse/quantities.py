"""Parsing of quantities with units: `250MHz`, `4 ns`, `1000/s`, `0.05 mm²`."""

import re
import unicodedata
from collections.abc import Mapping

from dse.errors import InputError

#: The factor from each unit to the base unit, which comes first and is the unit of the metrics.
type UnitScale = Mapping[str, float]

MEGAHERTZ: UnitScale = {"MHz": 1, "GHz": 1e3, "kHz": 1e-3, "Hz": 1e-6}
MICROSECONDS: UnitScale = {"us": 1, "ms": 1e3, "s": 1e6, "ns": 1e-3, "ps": 1e-6}
NANOSECONDS: UnitScale = {"ns": 1, "ps": 1e-3, "us": 1e3}
PER_SECOND: UnitScale = {"/s": 1, "k/s": 1e3, "/ms": 1e3, "/min": 1 / 60, "Hz": 1, "kHz": 1e3}
KILOGATES: UnitScale = {"kGE": 1, "GE": 1e-3, "MGE": 1e3}
SQUARE_MICRONS: UnitScale = {"um2": 1, "mm2": 1e6}
SECOND_GATES: UnitScale = {"sGE": 1}
NANOJOULES: UnitScale = {"nJ": 1, "pJ": 1e-3, "uJ": 1e3, "mJ": 1e6, "J": 1e9}
MILLIWATTS: UnitScale = {"mW": 1, "W": 1e3, "uW": 1e-3, "nW": 1e-6}
COUNT: UnitScale = {"": 1}

_CLOCK_RANGE_MHZ = (1e-3, 1e5)
_QUANTITY_PATTERN = re.compile(
    r"(?P<number>(\d+(_\d+)*\.?\d*|\.\d+)(e[+-]?\d{1,2})?)\s*(?P<unit>[^\d\s,.].*|)"
)


def parse_quantity(value: object, *scales: UnitScale) -> tuple[float, UnitScale]:
    """Return `value` in the base unit of the first of `scales` that has its unit, and that scale."""
    text = unicodedata.normalize("NFKC", str(value)).strip().casefold()
    unit_names = [name for scale in scales for name in scale if name]
    expected = f"a number with a unit ({', '.join(unit_names)})" if unit_names else "a plain number"
    match = _QUANTITY_PATTERN.fullmatch(text)
    if not match:
        separator_hint = (
            ", with a decimal point and no thousands separator" if re.search(r"\d[ ,]\d", text) else ""
        )
        raise InputError(f"{value!r} is not {expected}{separator_hint}")
    unit = re.sub(r"[\s·*^]", "", match["unit"]).replace("μ", "u")
    for scale in scales:
        for name, factor in scale.items():
            if unit == name.casefold():
                return float(match["number"]) * factor, scale
    if not unit:
        raise InputError(f'{value!r} has no unit; write it as "{match["number"]} {unit_names[0]}"')
    raise InputError(f"{value!r} is not {expected}")


def parse_clock(value: object) -> float | None:
    """Return the frequency in MHz for a `value` that is a frequency or a period, or None for `max`."""
    if str(value).strip().casefold() == "max":
        return None
    try:
        number, scale = parse_quantity(value, MEGAHERTZ, NANOSECONDS)
    except InputError as error:
        raise InputError(f'{error}, or "max"') from None
    megahertz = 1000 / number if number and scale is NANOSECONDS else number
    if not _CLOCK_RANGE_MHZ[0] <= megahertz <= _CLOCK_RANGE_MHZ[1]:
        raise InputError(f"{value!r} is not between 1 kHz and 100 GHz")
    return float(f"{megahertz:.10g}")


def format_clock(megahertz: float | None) -> str:
    return "max" if megahertz is None else f"{megahertz:.10g} MHz"
