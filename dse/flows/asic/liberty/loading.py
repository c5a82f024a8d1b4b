"""Reads Liberty files from disk, and caches the parsed library."""

import gzip
import pickle
import zlib
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from functools import cache
from itertools import product
from pathlib import Path
from typing import NamedTuple

from dse.errors import InputError
from dse.flows.asic.liberty.cells import LibertyCell
from dse.flows.asic.liberty.corners import PRIMARY_CORNER, DuplicateCellError, MultiCornerLibrary
from dse.flows.asic.liberty.header import LibertyHeader
from dse.flows.asic.liberty.macros import MacroReader
from dse.flows.asic.liberty.parser import LibertyError, LibertyGroup, expand_includes, parse_liberty
from dse.flows.asic.liberty.pin_maps import BUILT_IN_PIN_MAPS, MacroPinMap
from dse.runtime.cache import get_cache_directory
from dse.runtime.files import write_atomically


class LibertyFile(NamedTuple):
    """A file's path, and its contents, which may be gzipped and have no `include_file` left."""

    path: str
    contents: bytes

    @property
    def text(self) -> str:
        try:
            is_gzipped = self.contents.startswith(b"\x1f\x8b")
            return (gzip.decompress(self.contents) if is_gzipped else self.contents).decode(
                "utf-8-sig", "replace"
            )
        except (OSError, EOFError, zlib.error) as error:
            raise _make_syntax_error(self.path, error) from None


#: The name and the files of each corner, the primary first.
type CornerFiles = tuple[tuple[str, tuple[LibertyFile, ...]], ...]
#: By corner, the path and the `library` group of each file.
type _CornerGroups = Mapping[str, Sequence[tuple[str, LibertyGroup]]]


def read_liberty_file(path: Path, ancestors: Sequence[Path] = ()) -> LibertyFile:
    """Return the file at `path` with its includes expanded. `ancestors` are the files that include it."""
    if path.resolve() in ancestors:
        raise InputError(f"the Liberty file {path} includes itself")
    try:
        file = LibertyFile(str(path), path.read_bytes())
    except OSError as error:
        advice = f"Check `include_file` in {ancestors[-1]}" if ancestors else "Check the target's path"
        raise InputError(f"cannot read the Liberty file {path}: {error.strerror}. {advice}") from None
    if "include_file" not in (text := file.text):
        return file
    text = expand_includes(
        text, lambda name: read_liberty_file(path.parent / name, [*ancestors, path.resolve()]).text
    )
    return file._replace(contents=text.encode())


@cache
def load_library(
    cache_key: str,
    corners: CornerFiles,
    dont_use: tuple[str, ...],
    macro_files: CornerFiles = (),
    pin_map: MacroPinMap | None = None,
) -> MultiCornerLibrary:
    """Return the library in `corners` with the macros in `macro_files`, parsed once for each `cache_key`.

    A macro that `pin_map` does not match must match a built-in map.
    """
    cache_path = get_cache_directory() / "libraries" / f"{cache_key}.pickle"
    if cache_path.exists():
        return pickle.loads(cache_path.read_bytes())
    groups = _parse_corners(corners)
    try:
        library = MultiCornerLibrary(groups, dont_use)
    except DuplicateCellError as error:
        raise InputError(
            f"{error}. Give one corner in target.files, and each other corner in target.corners, "
            'as in corners = { slow = ["slow.lib"] }'
        ) from None
    except LibertyError as error:
        paths = " + ".join(file.path for _, files in corners for file in files)
        raise InputError(
            f"cannot use the library {paths}: {error}. "
            "Give all the files of one standard-cell library, and check target.dont_use"
        ) from None
    if macro_files:
        pin_maps = [*filter(None, [pin_map]), *BUILT_IN_PIN_MAPS]
        try:
            _add_macros(library, groups, _parse_corners(macro_files), pin_maps, dont_use)
        except LibertyError as error:
            raise InputError(f"cannot use target.macros: {error}") from None
    write_atomically(cache_path, pickle.dumps(library))
    return library


def _add_macros(
    library: MultiCornerLibrary,
    cell_groups: _CornerGroups,
    macro_groups: _CornerGroups,
    pin_maps: Sequence[MacroPinMap],
    dont_use: Sequence[str],
) -> None:
    """Add the primary corner's `macro_groups`. At another corner a macro may be among the `cell_groups`."""
    readers: dict[str, dict[str, MacroReader]] = {corner: {} for corner in cell_groups}
    for corner, corner_readers in readers.items():
        is_primary = corner == PRIMARY_CORNER
        for path, group in (*macro_groups.get(corner, ()), *(() if is_primary else cell_groups[corner])):
            header, cells = LibertyHeader(group), list(group.iter_groups("cell"))
            if is_primary and not cells:
                raise LibertyError(f"{path} has no cell")
            for cell in cells:
                if is_primary and cell.name in corner_readers:
                    raise LibertyError(f"{cell.name} is defined twice; give other corners in target.corners")
                corner_readers[cell.name] = MacroReader(header, cell)
    macros = [
        reader.read_macro(pin_maps)
        for name, reader in readers[PRIMARY_CORNER].items()
        if not any(fnmatchcase(name, pattern) for pattern in dont_use)
    ]
    pin_cells: dict[str, list[LibertyCell]] = {corner: [] for corner in readers}
    for corner, macro in product(readers, macros):
        if macro.name not in readers[corner]:
            raise LibertyError(
                f"{macro.name} has no timing at the corner {corner}; add its file to target.corners.{corner}"
            )
        thresholds = library.corners[corner].thresholds[0]
        pin_cells[corner] += readers[corner][macro.name].read_pin_cells(macro, thresholds)
    library.add_macros(macros, pin_cells)


def _parse_corners(corners: CornerFiles) -> _CornerGroups:
    return {name: [(file.path, _parse_file(file)) for file in files] for name, files in corners}


def _parse_file(file: LibertyFile) -> LibertyGroup:
    try:
        return parse_liberty(file.text)
    except LibertyError as error:
        raise _make_syntax_error(file.path, error) from None


def _make_syntax_error(path: str, cause: Exception) -> InputError:
    return InputError(f"{path} is not a Liberty file: {cause}. Give a complete .lib or .lib.gz file")
