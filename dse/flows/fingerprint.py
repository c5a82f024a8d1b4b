"""The hash of the source files that determine a flow's results."""

import ast
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from dse.runtime.cache import digest

_FLOWS_DIRECTORY = Path(__file__).parent
_SOURCE_ROOT = _FLOWS_DIRECTORY.parents[1]


@cache
def hash_flow_sources(package: str) -> str:
    """Return a hash of the paths and contents of `list_flow_sources(package)`."""
    paths = list_flow_sources(package)
    return digest([(path.relative_to(_SOURCE_ROOT).as_posix(), path.read_bytes()) for path in paths])


def list_flow_sources(package: str) -> list[Path]:
    """Return the source files of the flow `package`, which is "asic" or "fpga".

    They are the package at every depth, the shared modules of `dse.flows`, and the modules of `models` that
    these import, directly or not.
    """
    pending = list((_FLOWS_DIRECTORY / package).rglob("*.py"))
    if not pending:
        raise ValueError(f"package = {package!r} is not a flow: {_FLOWS_DIRECTORY / package} has no sources")
    pending += _FLOWS_DIRECTORY.glob("*.py")
    sources: set[Path] = set()
    while pending:
        if (path := pending.pop()) not in sources:
            sources.add(path)
            pending += _find_imported_models(path)
    return sorted(sources)


def _find_imported_models(path: Path) -> Iterator[Path]:
    """Yield the files of `models` that the absolute imports in `path` execute, with parent packages."""
    names: list[str] = []
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            names += [f"{node.module}.{alias.name}" for alias in node.names]
    for name in names:
        if name.startswith("models."):
            stem = _SOURCE_ROOT
            for part in name.split("."):
                stem /= part
                yield from filter(Path.is_file, (stem.with_suffix(".py"), stem / "__init__.py"))
