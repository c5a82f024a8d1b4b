"""Validation of the cells of `results.csv`. No file that a cell names is opened."""

import re
from pathlib import Path

from dse.errors import InputError, resolve_name
from dse.quantities import format_clock, parse_clock
from dse.results.frame import parse_goal_cell
from dse.results.record import ResultSource, ResultStatus
from dse.results.row import (
    BREAKDOWN_COLUMNS,
    INTEGER_COLUMNS,
    CellValue,
    format_inline_toml,
    parse_breakdown,
)
from dse.study import extensions
from dse.study.curves import CURVE_SEPARATOR
from dse.study.parser import parse_text
from dse.study.schema import BUS_NAMES, KINDS, OPTIONS, PUBLIC_KEY_PATTERN, RESETS, serialize_option
from dse.study.sources import is_path
from dse.study.targets import parse_target
from models.ecc.standard_curves import get_curve

_ENUMERATIONS = {
    "kind": tuple(KINDS),
    "source": tuple(source.value for source in ResultSource),
    "reset": RESETS,
    "bus": BUS_NAMES,
}


def compile_number_pattern(column: str, decimal_mark: str) -> re.Pattern[str]:
    """Return the pattern of a valid cell of the numeric `column`."""
    if column in INTEGER_COLUMNS:
        # At most two decimals are allowed, since 80.000 may mean eighty thousand.
        return re.compile(f"[0-9]{{1,15}}(?:[{decimal_mark}]00?)?")
    # Before an exponent, neither mark can be a thousands separator.
    return re.compile(f"[0-9]{{1,15}}(?:[{decimal_mark}][0-9]*|(?:[.,][0-9]*)?[eE][+-]?[0-9][0-9]?)?")


def parse_text_cell(column: str, text: str) -> CellValue:
    """Return the canonical value of the non-empty `text` in a `column` that is not numeric."""
    if column in _ENUMERATIONS:
        return resolve_name(column, text, _ENUMERATIONS[column])
    if column in OPTIONS:
        return _parse_option(column, text)
    match column:
        case "status":
            status, colon, reason = text.partition(":")
            return resolve_name(column, status, (member.value for member in ResultStatus)) + colon + reason
        case "curve":
            return _parse_curve_name(text)
        case "target":
            return _parse_target_setting(text)
        case "clock":
            return format_clock(parse_clock(text))
        case "extensions":
            paths = parse_text(text)
            if not isinstance(paths, list) or not all(isinstance(path, str) for path in paths):
                raise InputError(f'{text!r} is not a list of files, such as ["variants.py"]')
            return format_inline_toml(paths)
        case "model_library":
            return resolve_name("value", text, ("true", "false")) == "true"
        case "flow" if not re.fullmatch(r"flow-\w+", text):
            raise InputError(f"{text!r} is not a flow hash, such as flow-335e016f5186")
        case "goal":
            parse_goal_cell(text)
        case _ if column in BREAKDOWN_COLUMNS:
            parse_breakdown(text)
    return text


def _parse_option(key: str, text: str) -> CellValue:
    if key in extensions.VARIANT_KEYS and extensions.VARIANT_NAME_PATTERN.fullmatch(text.casefold()):
        # The name may be that of an extension, which is not loaded to read results.
        return text.casefold()
    if key == "core.fixed_key":
        # A study may give the path of a key file, but a row always has the key itself.
        if not PUBLIC_KEY_PATTERN.fullmatch(text.casefold()):
            raise InputError(f"{text!r} is not a SEC 1 public key in hexadecimal")
        return text.casefold()
    return serialize_option(OPTIONS[key].parse_value(text))


def _parse_curve_name(text: str) -> str:
    if is_path(text):
        return text
    if "+" in text:
        return CURVE_SEPARATOR.join(_parse_curve_name(name.strip()) for name in text.split("+"))
    # Constructing a toy curve takes a search, which its name does not need.
    if text.casefold().startswith("toy-"):
        return text.casefold()
    try:
        return get_curve(text).name
    except ValueError as error:
        raise InputError(str(error)) from None


def _parse_target_setting(text: str) -> str | None:
    if not text.startswith("{"):
        return text if is_path(text) else parse_target(text, Path()).name
    if not isinstance(table := parse_text(text), dict):
        raise InputError(f'{text!r} is not a TOML table, such as {{files = ["cells.lib"]}}')
    return format_inline_toml(table)
