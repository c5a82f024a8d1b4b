"""Helpers for Python sequences."""

from collections.abc import Iterable


def deduplicate[Item](items: Iterable[Item]) -> list[Item]:
    """Return `items` without repeats, in order of first occurrence, so that numbering is reproducible."""
    return list(dict.fromkeys(items))
