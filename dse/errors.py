"""The toolkit's exception types, and helpers that compose their messages."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path


class InputError(Exception):
    """Invalid input or an unusable environment. The message names the cause and the fix (exit status 2)."""


class ToolError(Exception):
    """A tool failed or exceeded a resource limit. A sweep records it as one row's status and continues."""

    def __init__(self, reason: str, log: Path | None = None) -> None:
        super().__init__(reason)
        self.log = log


@contextmanager
def error_context(location: object) -> Iterator[None]:
    """Prefix `location` (a file, line or key) to the message of any `InputError` raised in the block."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{location}: {error}") from None


def resolve_name(category: str, name: str, candidates: Iterable[str]) -> str:
    """Return the member of `candidates` that matches `name`, ignoring case, hyphens, underscores and spaces.

    Without a match, raise an `InputError` that names `category` and suggests the closest candidate.
    """
    canonical_names = {_normalize_name(candidate): candidate for candidate in candidates}
    normalized = _normalize_name(name)
    if normalized in canonical_names:
        return canonical_names[normalized]
    matches = get_close_matches(normalized, canonical_names, n=1)
    hint = f"did you mean {canonical_names[matches[0]]!r}? Known" if matches else "known"
    raise InputError(f"unknown {category} {name!r}; {hint}: {', '.join(canonical_names.values())}")


def _normalize_name(name: str) -> str:
    return "".join(name.casefold().replace("-", " ").replace("_", " ").split())
