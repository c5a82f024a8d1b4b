"""The `target` key: a named library, Liberty files or an FPGA."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from dse.errors import InputError, error_context, resolve_name
from dse.flows.asic.liberty.pin_maps import parse_pin_map
from dse.flows.asic.target import require_corner_name
from dse.flows.registry import LIBRARY_NAMES, TARGET_NAMES, TargetSource
from dse.study.sources import is_path, resolve_existing_path, wrap_in_list

_KEYS = ("name", "files", "dont_use", "corners", "wire_load", "macros", "macro_pins")


def parse_target(value: object, directory: Path) -> TargetSource:
    """Return the target that `value` describes. Paths are relative to `directory`."""
    if not isinstance(value, Mapping):
        text = str(value).strip()
        if is_path(text):
            return TargetSource(files=_resolve_files(text, directory))
        return TargetSource(resolve_name("target", text, TARGET_NAMES))
    table = {resolve_name("key", key, _KEYS): item for key, item in value.items()}
    if len(wrap_in_list(table.get("name", ()))) + bool(table.get("files")) != 1:
        raise InputError('a target table needs either files = ["cells.lib", ...] or the name of one library')
    source = TargetSource()
    for key, item in table.items():
        if item or key not in ("name", "files"):
            source = override_target_key(source, key, item, directory)
    return source


def override_target_key(source: TargetSource, key: str, value: object, directory: Path) -> TargetSource:
    """Return `source` with one `key` of its table set to `value`. `corners.NAME` sets a single corner."""
    key, is_dotted, corner = key.partition(".")
    key = resolve_name("key", key, _KEYS)
    if source.name not in (None, *LIBRARY_NAMES):
        raise InputError(f"{key} applies to a cell library, and {source.name} is an FPGA")
    if is_dotted and key == "macro_pins":
        raise InputError(f"macro_pins is set as a whole table, not by its key {corner!r}")
    if is_dotted and key != "corners":
        raise InputError(f"{key} is not a table, so it has no key {corner!r}")
    match key:
        case "name":
            name = ", ".join(map(str, wrap_in_list(value)))
            return replace(source, name=resolve_name("library", name, LIBRARY_NAMES), files=())
        case "files":
            return replace(source, name=None, files=_resolve_files(value, directory))
        case "dont_use":
            return replace(source, dont_use=tuple(map(str, wrap_in_list(value))))
        case "wire_load":
            # TOML reads a name such as 10 as a number.
            if type(value) not in (str, int) or value == "":
                raise InputError(f'wire_load must be the name of one model or "none", not {value!r}')
            return replace(source, wire_load=str(value))
        case "macros":
            return replace(source, macros=_resolve_files(value, directory) if wrap_in_list(value) else ())
        case "macro_pins":
            return replace(source, macro_pins=parse_pin_map(value))
        case "corners":
            corners = dict(source.corners) if is_dotted else {}
            corners |= _parse_corners({corner: value} if is_dotted else value, directory)
            return replace(source, corners=tuple(sorted(corners.items())))
    raise AssertionError(f"the key {key} has no parser")


def _parse_corners(value: object, directory: Path) -> dict[str, tuple[Path, ...]]:
    if not isinstance(value, Mapping):
        raise InputError('corners must be a table of files by name, as in corners = { slow = ["slow.lib"] }')
    corners = {}
    for name, files in value.items():
        require_corner_name(name)
        with error_context(f"corners.{name}"):
            corners[name] = _resolve_files(files, directory)
    return corners


def _resolve_files(value: object, directory: Path) -> tuple[Path, ...]:
    if not wrap_in_list(value):
        raise InputError("the list of Liberty files is empty; give at least one")
    return tuple(resolve_existing_path(str(file), directory, "Liberty file") for file in wrap_in_list(value))
