"""Helpers for the values of a study that are lists or that name files."""

from pathlib import Path

from dse.errors import InputError


def wrap_in_list(value: object) -> list[object]:
    """Return the items of `value` if it is a list, and otherwise a list of only `value`."""
    return list(value) if isinstance(value, list | tuple) else [value]


def is_path(text: str) -> bool:
    return "." in text or "/" in text


def resolve_existing_path(text: str, directory: Path, description: str) -> Path:
    """Return the absolute path of the file that `text` names, relative to `directory`."""
    path = (directory / Path(text).expanduser()).resolve()
    if not path.is_file():
        raise InputError(f"there is no {description} {path}; paths are relative to the file that names them")
    return path
