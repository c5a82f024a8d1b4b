"""Reading input files with clear errors, and atomic writes."""

import tomllib
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from dse.errors import InputError


def read_text(path: Path) -> str:
    """Return the UTF-8 text of `path` without any byte order mark."""
    with translate_read_errors(path):
        return path.read_text(encoding="utf-8-sig")


@contextmanager
def translate_read_errors(path: Path) -> Iterator[None]:
    """Convert I/O and decoding errors in the block into an `InputError` that names `path`."""
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8") from None


def read_toml(path: Path) -> dict[str, object]:
    try:
        return tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        hint = 'Names and values with units go in straight quotes, as in clock = "250 MHz"'
        raise InputError(f"{path} is not valid TOML: {error}. {hint}") from None


def write_atomically(path: Path, content: str | bytes) -> None:
    """Replace `path` so that it has either its old content or `content`, even after a kill or a full disk."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary_path = path.with_name(f".{path.name}.{uuid.uuid4().hex}")
    try:
        temporary_path.write_bytes(encode_content(content))
        temporary_path.replace(path)
    finally:
        temporary_path.unlink(missing_ok=True)


def encode_content(content: str | bytes) -> bytes:
    return content.encode() if isinstance(content, str) else content
