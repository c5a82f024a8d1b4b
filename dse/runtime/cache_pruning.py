"""The cache's disk usage, and eviction of entries by age."""

import re
import shutil
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from dse.errors import InputError
from dse.runtime.cache import RESULT_FILE, get_cache_directory, lock_cache

NAMESPACES = (
    "rtl",
    "checks",
    "profiles",
    "energies",
    "netlists",
    "simulators",
    "vectors",
    "impossible",
    "plots",
    "libraries",
    "scratch",
)
#: `DSE_CACHE_DIR` may also contain a user's files. Only names that match are cache entries.
_ENTRY_NAME = re.compile(r"[0-9a-f]{32}(\.pickle)?")
_SECONDS_PER_DAY = 86_400


class CacheUsage(NamedTuple):
    """A count of entries and their total size. The field names are keys of `dse cache --json`."""

    entries: int
    bytes: int


def measure_usage() -> dict[str, CacheUsage]:
    """Return the usage of each namespace."""
    sizes = {namespace: list(map(_measure_size, _list_entries(namespace))) for namespace in NAMESPACES}
    return {namespace: CacheUsage(len(sizes[namespace]), sum(sizes[namespace])) for namespace in NAMESPACES}


def prune_cache(max_age_days: float) -> CacheUsage:
    """Remove the entries last used more than `max_age_days` ago, and return their usage."""
    try:
        with lock_cache(exclusive=True):
            cutoff = time.time() - max_age_days * _SECONDS_PER_DAY
            entries = (entry for namespace in NAMESPACES for entry in _list_entries(namespace))
            expired = [entry for entry in entries if entry.stat().st_mtime <= cutoff]
            return CacheUsage(len(expired), sum(map(_remove_entry, expired)))
    except BlockingIOError:
        raise InputError("another dse command is using the cache; prune it after that has exited") from None


def _list_entries(namespace: str) -> Iterator[Path]:
    return (
        path for path in (get_cache_directory() / namespace).glob("*") if _ENTRY_NAME.fullmatch(path.name)
    )


def _measure_size(entry: Path) -> int:
    return sum(path.stat().st_size for path in (entry, *entry.rglob("*")) if path.is_file())


def _remove_entry(entry: Path) -> int:
    """Remove `entry`, and return its size in bytes."""
    size = _measure_size(entry)
    if entry.is_file():
        entry.unlink()
    else:
        # The result is removed first, so that a partly removed entry is a cache miss.
        (entry / RESULT_FILE).unlink(missing_ok=True)
        shutil.rmtree(entry)
        entry.with_suffix(".lock").unlink(missing_ok=True)
    return size
