"""A content-addressed disk cache: each result is keyed on a hash of all of its inputs."""

import fcntl
import hashlib
import os
import shutil
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path

import platformdirs
from pydantic import TypeAdapter, ValidationError

from dse.errors import ToolError
from dse.runtime.files import write_atomically

TOOLKIT_PACKAGES = ("dse", "generators", "models")
#: An entry is complete if and only if its directory has this file.
RESULT_FILE = "result.json"

_get_adapter: Callable[[type], TypeAdapter] = cache(TypeAdapter)


def get_cache_directory() -> Path:
    """Return `$DSE_CACHE_DIR`, or else the toolkit's directory in the user's cache."""
    return Path(os.environ.get("DSE_CACHE_DIR") or platformdirs.user_cache_dir("ecdsa-dse")).absolute()


@contextmanager
def lock_cache(*, exclusive: bool = False) -> Iterator[None]:
    """Hold a shared lock on the cache, or an `exclusive` one, which raises `BlockingIOError` if contended."""
    get_cache_directory().mkdir(parents=True, exist_ok=True)
    with (get_cache_directory() / "use.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB if exclusive else fcntl.LOCK_SH)
        yield


@contextmanager
def create_temporary_directory() -> Iterator[Path]:
    """Yield a temporary directory in the cache. It is kept after a `ToolError`, whose log is inside it."""
    directory, has_failure_log = get_cache_directory() / "scratch" / uuid.uuid4().hex, False
    directory.mkdir(parents=True)
    try:
        yield directory
    except ToolError:
        has_failure_log = True
        raise
    finally:
        if not has_failure_log:
            shutil.rmtree(directory)


def compute_digest(*values: object) -> str:
    """Return a 128-bit hash of `values`, each of which must be fully determined by its `repr`."""
    return hashlib.sha256(repr(values).encode()).hexdigest()[:32]


@cache
def compute_source_digest() -> str:
    """Return a hash of the toolkit's files and of the library versions that affect its RTL and vectors."""
    sources = [source for package in TOOLKIT_PACKAGES for source in _read_package_files(package)]
    return compute_digest(*sources, *map(version, ("amaranth", "pyosys", "cryptography")))


def _read_package_files(package: str) -> list[tuple[str, bytes]]:
    root = Path(str(files(package)))
    paths = sorted(path.relative_to(root) for path in root.rglob("*") if path.is_file())
    if not paths:
        raise RuntimeError(f"package {package} has no files under {root}, so the cache cannot detect edits")
    return [(str(path), (root / path).read_bytes()) for path in paths if "__pycache__" not in path.parts]


@dataclass(frozen=True)
class CacheEntry[T]:
    """One cached result, in a directory that also holds the logs and netlists of its computation."""

    namespace: str
    key: str
    result_type: type[T]

    @property
    def directory(self) -> Path:
        return get_cache_directory() / self.namespace / self.key

    def read_result(self) -> T | None:
        """Return the cached result, or None if it is missing or corrupt."""
        try:
            return _get_adapter(self.result_type).validate_json((self.directory / RESULT_FILE).read_bytes())
        except FileNotFoundError, ValidationError:
            return None

    def get_or_compute(self, compute: Callable[[Path], T]) -> T:
        """Return the cached result, or else call `compute` with the emptied directory and cache its result.

        An exception is not cached, but the files that `compute` wrote remain.
        """
        if (result := self.read_result()) is not None:
            # Pruning takes the modification time as the time of last use.
            with suppress(OSError):
                os.utime(self.directory)
            return result
        self.directory.parent.mkdir(parents=True, exist_ok=True)
        with self.directory.with_suffix(".lock").open("w") as lock:
            # Other threads and processes block here, and then find the result cached.
            fcntl.flock(lock, fcntl.LOCK_EX)
            if (result := self.read_result()) is None:
                shutil.rmtree(self.directory, ignore_errors=True)
                self.directory.mkdir()
                result = compute(self.directory)
                write_atomically(
                    self.directory / RESULT_FILE, _get_adapter(self.result_type).dump_json(result)
                )
            return result
