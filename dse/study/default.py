"""The study that `dse init` writes."""

from importlib.resources import files
from pathlib import Path

from dse.errors import InputError
from dse.runtime.files import write_atomically
from dse.runtime.ledger import FileKind
from dse.runtime.outputs import require_same_kind


def write_default_study(path: str | Path = "study.toml", *, force: bool = False) -> Path:
    """Write the commented default study to `path`, or to `study.toml` in it if it is a directory.

    A different file is replaced only with `force`. Return the file's path.
    """
    path = Path(path) / "study.toml" if Path(path).is_dir() else Path(path)
    destination = path.resolve()
    content = (files("dse.study") / "default.toml").read_bytes()
    require_same_kind(destination, FileKind.DESIGN)
    if destination.exists() and not force and destination.read_bytes() != content:
        raise InputError(f"{path} exists; use another path, or use --force")
    # No ledger records it: the study is the user's file from now on, and no other command may replace it.
    write_atomically(destination, content)
    return path
