"""Writing output files without data loss.

1. A file that dse did not write, or that has changed since, is replaced or removed only with `force`.
2. An input of the command, or a file of another kind, is never replaced.
3. Files that are written together are never a mix of old and new ones, even after a kill.
"""

import fcntl
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from dse.errors import InputError
from dse.runtime.files import encode_content
from dse.runtime.ledger import (
    LEDGER_FILE,
    FileKind,
    LedgerEntry,
    compute_checksum,
    infer_kind,
    read_ledger,
    write_ledger,
)

#: The directories that this thread has locked. `flock` is not reentrant across file descriptors.
_locked_directories: ContextVar[frozenset[Path]] = ContextVar("locked_directories", default=frozenset())


class OutputDirectory:
    """A directory of output files, which are named by relative path.

    `kind` is the kind of the files to be written, and by default follows from each name.
    """

    def __init__(self, path: str | Path, force: bool = False, kind: FileKind | None = None) -> None:
        self.path = Path(path)
        self.force = force
        self._kind = kind

    def require_writable(self, *names: str) -> None:
        """Raise an `InputError` unless all of `names` may be replaced. Call it before any long work."""
        _require_writable_directory(self.path)
        ledger = read_ledger(self.path)
        for name in names:
            path = self.path / name
            _require_writable_directory(path.parent)
            require_same_kind(path, self._kind or infer_kind(name))
            if os.path.lexists(path) and not self.force and not _is_unchanged(path, ledger.get(name)):
                raise InputError(
                    f"{path} was changed, or not written by dse; move it, use another path, or use --force"
                )

    def list_recorded(self, *names: str) -> list[str]:
        """Return those of `names` that dse wrote here, whether or not they have changed since."""
        ledger = read_ledger(self.path)
        return [name for name in names if name in ledger]

    def write_file(self, name: str, content: str | bytes) -> Path:
        return self.write_files({name: content})[0]

    def write_files(self, contents: Mapping[str, str | bytes], obsolete: Iterable[str] = ()) -> list[Path]:
        """Write `contents` by name, and remove those files in `obsolete` that are unchanged.

        Every old file is gone before the first new one appears. The last file of `contents` is the first
        to be removed and the last to appear, so its presence shows that the set is complete.
        """
        encoded = {name: encode_content(content) for name, content in contents.items()}
        with self.hold_lock():
            self.require_writable(*encoded)
            ledger = read_ledger(self.path)
            removed = [name for name in obsolete if _is_unchanged(self.path / name, ledger.get(name))]
            final, interim = {}, {}
            for name, content in encoded.items():
                kind, checksum = self._kind or infer_kind(name), compute_checksum(content)
                final[name] = LedgerEntry((checksum,), kind)
                interim[name] = LedgerEntry(
                    (checksum, *(ledger[name].sha256 if name in ledger else ())), kind
                )
            with self._stage_files(encoded) as staged:
                write_ledger(self.path, ledger | interim)
                # The first file needs no removal: its rename is atomic.
                for name in [*reversed(list(encoded)[1:]), *removed]:
                    (self.path / name).unlink(missing_ok=True)
                for name, staged_path in staged.items():
                    staged_path.replace(self.path / name)
            self._forget_files(ledger | final, removed)
        return [self.path / name for name in encoded]

    def remove_files(self, *names: str) -> None:
        """Remove `names` in order, under the same conditions as for replacing them."""
        if not names:
            return
        with self.hold_lock():
            self.require_writable(*names)
            for name in names:
                (self.path / name).unlink(missing_ok=True)
            self._forget_files(read_ledger(self.path), list(names))

    @contextmanager
    def hold_lock(self) -> Iterator[None]:
        """Create the directory, and exclude other writers from it during the block. Reentrant."""
        directory, locked = self.path.resolve(), _locked_directories.get()
        if directory in locked:
            yield
            return
        _require_writable_directory(self.path)
        directory.mkdir(parents=True, exist_ok=True)
        descriptor = os.open(directory, os.O_RDONLY)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            with _locked_directories.set(locked | {directory}):
                yield
        finally:
            os.close(descriptor)

    @contextmanager
    def _stage_files(self, contents: Mapping[str, bytes]) -> Iterator[dict[str, Path]]:
        """Write each file beside its destination, so that a full disk leaves the old files intact."""
        # The names are fixed, so the next run cleans up after one that was killed.
        staged = {name: (self.path / name).with_name(f".{Path(name).name}.dse-staged") for name in contents}
        try:
            for name, path in staged.items():
                path.parent.mkdir(parents=True, exist_ok=True)
                path.unlink(missing_ok=True)
                path.write_bytes(contents[name])
            yield staged
        finally:
            for path in staged.values():
                path.unlink(missing_ok=True)

    def _forget_files(self, ledger: Mapping[str, LedgerEntry], removed: list[str]) -> None:
        """Store `ledger` without the `removed` files, and remove the subdirectories that they left empty."""
        write_ledger(self.path, {name: entry for name, entry in ledger.items() if name not in removed})
        for subdirectory in {(self.path / name).parent for name in removed} - {self.path}:
            remove_empty_directory(subdirectory)


class OutputFile:
    """An output file of `kind` whose `path` the user chose. A symbolic link is followed."""

    def __init__(self, path: str | Path, kind: FileKind, force: bool = False) -> None:
        self.path = Path(path)
        destination = self.path.resolve() if self.path.is_symlink() else self.path
        self._directory, self._name = OutputDirectory(destination.parent, force, kind), destination.name

    def require_writable(self) -> None:
        self._directory.require_writable(self._name)

    def write_content(self, content: str | bytes) -> Path:
        self._directory.write_file(self._name, content)
        return self.path


def protect_inputs(inputs: Iterable[str | Path], outputs: Iterable[str | Path]) -> None:
    """Raise an `InputError` if one of `outputs` is the same file as one of `inputs`, under any name."""
    input_files = [Path(path) for path in inputs if Path(path).is_file()]
    for output in map(Path, outputs):
        if output.exists() and any(map(output.samefile, input_files)):
            raise InputError(f"{output} is an input of this command, and is never replaced; use another path")


def require_same_kind(path: Path, kind: FileKind | None) -> None:
    """Raise an `InputError` if `path` exists and is not a regular file, or has a kind other than `kind`."""
    if path.name == LEDGER_FILE:
        raise InputError(f"{path} is reserved for the checksums of output files; use another path")
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is not a regular file; use another path")
    if path.exists() and kind and (existing_kind := _identify_kind(path, kind)) not in (kind, None):
        raise InputError(
            f"{path} is a {existing_kind} file, and is never replaced by a {kind} file; use another path"
        )


def remove_empty_directory(path: Path) -> None:
    with suppress(OSError):
        path.rmdir()


def _identify_kind(path: Path, new_kind: FileKind) -> FileKind | None:
    """Return the kind that a ledger records for `path`, or else the kind that its name implies."""
    path = path.absolute()
    # The ledger of a bundle also covers its subdirectories.
    for directory in path.parents[:2]:
        if entry := read_ledger(directory).get(str(path.relative_to(directory))):
            return entry.kind
    # A bundle's file names are fixed, and their suffixes are those of other kinds.
    return None if new_kind is FileKind.BUNDLE else infer_kind(path.name)


def _require_writable_directory(directory: Path) -> None:
    ancestor = next(path for path in (directory, *directory.absolute().parents) if os.path.lexists(path))
    if not (ancestor.is_dir() and os.access(ancestor, os.W_OK)):
        raise InputError(f"cannot use {directory} as an output directory; use another path")


def _is_unchanged(path: Path, entry: LedgerEntry | None) -> bool:
    """Return whether `path` is the file that `entry` records. dse writes no symbolic links."""
    if entry is None or path.is_symlink() or not path.is_file():
        return False
    return compute_checksum(path.read_bytes()) in entry.sha256
