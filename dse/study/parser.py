"""Parsing of a study's TOML and of `--set` assignments into lists of values by dotted key."""

import tomllib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, fields, replace
from itertools import product
from pathlib import Path
from typing import Any

from dse.errors import InputError, error_context, resolve_name
from dse.quantities import parse_clock
from dse.study.curves import parse_curve_set
from dse.study.extensions import load_extension_file
from dse.study.goal import GOAL_KEYS, Goal
from dse.study.keys import read_public_key_file
from dse.study.schema import BUS_NAMES, KINDS, NO_BUS, OPTIONS, RESETS, TABLES, Option
from dse.study.sources import is_path, resolve_existing_path, wrap_in_list
from dse.study.targets import override_target_key, parse_target

#: The parsed values of each key that can be swept.
type Space = dict[str, list[Any]]

#: The top-level keys that can be swept, with their defaults.
DEFAULTS = {
    "kind": "core",
    "curve": "P-256",
    "target": "generic45",
    "clock": "max",
    "reset": RESETS[0],
    "bus": NO_BUS,
}
_MAX_BUDGET = 10_000


@dataclass(frozen=True)
class SearchBudget:
    """The `[search]` table: how many cores `dse explore` may build."""

    builds: int = field(default=6, metadata={"description": "The most cores that are built to meet the goal"})
    front: int = field(
        default=2, metadata={"description": "Further cores that are built to fill in the Pareto front"}
    )
    minutes: int | None = field(
        default=None, metadata={"description": "After this time, no round of builds starts except the first"}
    )


_KEYS_BY_TABLE = {
    **{table: [option.name for option in OPTIONS.values() if option.table == table] for table in TABLES},
    "choose": list(GOAL_KEYS),
    "search": [key.name for key in fields(SearchBudget)],
}
_TOP_LEVEL_KEYS = ("name", "extensions", *DEFAULTS, "space")


@dataclass(frozen=True)
class StudySettings:
    """A parsed study. It spans the union of `spaces`, each of which inherits from `shared`."""

    name: str = "study"
    shared: Space = field(default_factory=dict)
    spaces: tuple[Space, ...] = ({},)
    goal: Goal = field(default_factory=Goal)
    search: SearchBudget = field(default_factory=SearchBudget)

    def apply_document(self, document: Mapping[str, object], directory: Path) -> StudySettings:
        """Return these settings with the keys of `document` replaced in every space.

        Paths in `document` are relative to `directory`, and its extension files are run.
        """
        target_keys = [key for key in document if key.casefold().startswith("target.")]
        values = flatten_document({key: value for key, value in document.items() if key not in target_keys})
        name = str(values.pop("name", self.name))
        for file in wrap_in_list(values.pop("extensions", [])):
            load_extension_file(resolve_existing_path(str(file), directory, "Python file"))
        with error_context("[choose]"):
            goal = self.goal.apply_overrides(_pop_table(values, "choose"))
        budgets = {key: _parse_budget(key, value) for key, value in _pop_table(values, "search").items()}
        space_tables = values.pop("space", None)
        shared = _parse_space(values, directory)
        if space_tables is None:
            spaces = [{key: space[key] for key in space if key not in shared} for space in self.spaces]
        else:
            spaces = list(_parse_space_tables(space_tables, directory))
        shared = self.shared | shared
        for key, space in product(target_keys, (shared, *spaces)):
            if "target" in space:
                with error_context("target"):
                    subkey, value = key.partition(".")[2], document[key]
                    space["target"] = [
                        override_target_key(target, subkey, value, directory) for target in space["target"]
                    ]
        return StudySettings(name, shared, tuple(spaces), goal, replace(self.search, **budgets))


def flatten_document(document: Mapping[str, object]) -> dict[str, object]:
    """Return the values of `document` by dotted key, as the schema spells it. Keys may be dotted already."""
    values = {}
    for table, name, value in _iterate_entries(document):
        key = _resolve_key(table, name)
        if key in values:
            raise InputError(f"{key} is given twice")
        values[key] = value
    return values


def parse_assignments(assignments: Iterable[str]) -> dict[str, object]:
    """Return the document that the arguments of `--set KEY=VALUE` stand for."""
    document = {}
    for assignment in assignments:
        key, equals, text = (part.strip() for part in assignment.partition("="))
        if not (key and equals and text):
            raise InputError(f"--set {assignment}: write KEY=VALUE, as in --set curve=P-384")
        document[key] = parse_text(text)
    return document


def parse_text(text: str) -> object:
    """Return `text` as a TOML value. A shell strips quotes, so they are optional: `max`, `[32x32, 64x64]`."""
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        if text.startswith("[") and text.endswith("]"):
            return [item.strip() for item in text[1:-1].split(",")]
        return text


def parse_value(key: str, value: object, directory: Path) -> object:
    """Return one parsed `value` of a `key` that can be swept. A path is relative to `directory`."""
    with error_context(key):
        match key:
            case "kind":
                return resolve_name("kind", str(value), KINDS)
            case "curve":
                return parse_curve_set(value, directory)
            case "target":
                return parse_target(value, directory)
            case "clock":
                return parse_clock(value)
            case "reset":
                text = str(value).strip().casefold()
                return resolve_name("reset", f"{text}-high" if text in ("sync", "async") else text, RESETS)
            case "bus":
                return resolve_name("bus", str(value), BUS_NAMES)
            case "core.fixed_key" if is_path(str(value)):
                # The design keeps the key itself, so that it no longer depends on the file.
                value = read_public_key_file(resolve_existing_path(str(value), directory, "key file"))
        return OPTIONS[key].parse_value(value)


def _iterate_entries(document: Mapping[str, object]) -> Iterator[tuple[str, str, object]]:
    """Yield the table, the name and the value of each key. The table of a top-level key is empty."""
    for key, value in document.items():
        table, _, name = key.rpartition(".")
        if not table and isinstance(value, Mapping) and key.casefold() not in _TOP_LEVEL_KEYS:
            table = resolve_name("table", key, _KEYS_BY_TABLE)
            yield from ((table, name, item) for name, item in value.items())
        else:
            yield table and resolve_name("table", table, _KEYS_BY_TABLE), name, value


def _resolve_key(table: str, name: str) -> str:
    if not table and name.casefold() in _KEYS_BY_TABLE:
        raise InputError(f"{name} is a table: write [{name}], with its keys below")
    known_names = _KEYS_BY_TABLE[table] if table else _TOP_LEVEL_KEYS
    if name not in known_names:
        if name in _TOP_LEVEL_KEYS:
            raise InputError(f"{name} is in [{table}]; move it above the first table")
        if owner := next((other for other, names in _KEYS_BY_TABLE.items() if name in names), None):
            raise InputError(f"{name} belongs in [{owner}], as {owner}.{name}")
    if table:
        return f"{table}.{resolve_name(f'[{table}] key', name, known_names)}"
    return resolve_name("key", name, known_names)


def _pop_table(values: dict[str, object], table: str) -> dict[str, object]:
    keys = [key for key in values if key.startswith(f"{table}.")]
    return {key.removeprefix(f"{table}."): values.pop(key) for key in keys}


def _parse_space(values: Mapping[str, object], directory: Path) -> Space:
    space = {}
    for key, value in values.items():
        if key not in OPTIONS and key not in DEFAULTS:
            raise InputError(f"{key} is for the whole study; move it out of [[space]]")
        if not (items := wrap_in_list(value)):
            raise InputError(f"{key}: the list is empty; give at least one value")
        space[key] = list(dict.fromkeys(parse_value(key, item, directory) for item in items))
    return space


def _parse_space_tables(tables: object, directory: Path) -> Iterator[Space]:
    for number, table in enumerate(wrap_in_list(tables) or [None], 1):
        with error_context(f"[[space]] {number}"):
            if not isinstance(table, Mapping):
                raise InputError("a space is a table: write [[space]], with its keys below")
            yield _parse_space(flatten_document(table), directory)


def _parse_budget(name: str, value: object) -> Any:
    allowed = range(0 if name == "front" else 1, _MAX_BUDGET + 1)
    with error_context(f"search.{name}"):
        return Option("search", name, int, False, None, "", allowed).parse_value(value)
