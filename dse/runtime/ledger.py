"""The ledger of an output directory: the checksum and the kind of each file that dse wrote there."""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from dse.runtime.files import write_atomically

LEDGER_FILE = ".dse-written.json"


class FileKind(StrEnum):
    """What a file contains. A file is never replaced by one of another kind."""

    ACTIVITY = "activity"
    BUNDLE = "bundle"
    DESIGN = "design"
    NETLIST = "netlist"
    RESULTS = "results"
    REPORT = "report"
    SOURCE = "source"


_NAME_PATTERNS = {
    FileKind.ACTIVITY: r".*\.saif",
    FileKind.BUNDLE: r".+/.+|Makefile|manifest\.json|datasheet\.md|ecdsa_core\.core",
    FileKind.DESIGN: r".*\.toml",
    FileKind.NETLIST: r".*\.s?v",
    FileKind.RESULTS: r".*\.csv",
    FileKind.REPORT: r".*\.(html|png|svg|pdf)",
    FileKind.SOURCE: r".*\.(lib|gz|pem|der|json|rsp|py)",
}


@dataclass(frozen=True)
class LedgerEntry:
    #: Both the old and the new checksum while the file is being replaced, in case of a kill in between.
    sha256: tuple[str, ...]
    kind: FileKind | None


# In the first format, an entry is only its list of checksums.
_LEDGER_FORMAT = TypeAdapter(dict[str, LedgerEntry | tuple[str, ...]])


def infer_kind(name: str) -> FileKind | None:
    """Return the kind that `name`, a path relative to its output directory, conventionally has."""
    return next((kind for kind, pattern in _NAME_PATTERNS.items() if re.fullmatch(pattern, name, re.I)), None)


def compute_checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def read_ledger(directory: Path) -> dict[str, LedgerEntry]:
    """Return the entries of `directory` by relative path. A missing or corrupt ledger has none."""
    try:
        entries = _LEDGER_FORMAT.validate_json((directory / LEDGER_FILE).read_bytes())
    except OSError, ValidationError:
        return {}
    return {
        name: entry if isinstance(entry, LedgerEntry) else LedgerEntry(entry, infer_kind(name))
        for name, entry in entries.items()
    }


def write_ledger(directory: Path, entries: Mapping[str, LedgerEntry]) -> None:
    """Replace the ledger of `directory`, or remove it if there are no `entries`."""
    if entries:
        write_atomically(directory / LEDGER_FILE, _LEDGER_FORMAT.dump_json(dict(sorted(entries.items()))))
    else:
        (directory / LEDGER_FILE).unlink(missing_ok=True)
