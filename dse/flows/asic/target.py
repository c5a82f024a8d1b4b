"""A standard-cell library as a `Target`."""

import hashlib
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from importlib.metadata import version
from pathlib import Path

from dse.errors import InputError
from dse.flows.asic import recipes
from dse.flows.asic.flow import run_flow
from dse.flows.asic.liberty import generic45
from dse.flows.asic.liberty.corners import NO_WIRE_LOAD, PRIMARY_CORNER, MultiCornerLibrary
from dse.flows.asic.liberty.downloads import PUBLIC_LIBRARIES, PUBLIC_MACROS
from dse.flows.asic.liberty.library import CellLibrary
from dse.flows.asic.liberty.loading import CornerFiles, LibertyFile, load_library, read_liberty_file
from dse.flows.asic.liberty.parser import LibertyError
from dse.flows.asic.liberty.pin_maps import MacroPinMap
from dse.flows.asic.liberty.verilog_models import emit_cell_models
from dse.flows.asic.macro_mapping import map_srams, tile_srams
from dse.flows.fingerprint import hash_flow_sources
from dse.flows.target import Implementation, LibraryConstraints, Target
from dse.metrics import FPGA_ONLY_METRICS, METRICS
from dse.rtl.source import Rtl
from dse.runtime.cache import compute_digest

NAMED_LIBRARIES = ("generic45", *PUBLIC_LIBRARIES)


@dataclass
class LibertyTarget(Target):
    """A Liberty target. It holds its files' contents, so it works on a machine that lacks them."""

    area_metric = "area_kge"
    supported_metrics = frozenset(METRICS) - FPGA_ONLY_METRICS

    name: str
    corners: CornerFiles = field(repr=False)
    dont_use: tuple[str, ...] = ()
    #: The model that overrides the library's selection, or "none".
    wire_load: str | None = None
    is_model: bool = False
    #: The files of the SRAM macros, and the pin map that takes precedence over the built-in ones.
    macro_files: CornerFiles = field(default=(), repr=False)
    macro_pins: MacroPinMap | None = None

    @cached_property
    def _library_digest(self) -> str:
        checksums = [
            (name, [hashlib.sha256(file.contents).hexdigest() for file in files])
            for name, files in (*self.corners, *self.macro_files)
        ]
        options = self.dont_use, self.macro_pins and self.macro_pins.setting
        return compute_digest(checksums, options, hash_flow_sources("asic"), self.tool_versions)

    @property
    def fingerprint(self) -> str:
        return compute_digest(self._library_digest, self.wire_load)

    @property
    def tool_versions(self) -> Mapping[str, str]:
        return {"yosys": version("pyosys"), "numpy": version("numpy")}

    @property
    def corner_library(self) -> MultiCornerLibrary:
        return load_library(
            self._library_digest, self.corners, self.dont_use, self.macro_files, self.macro_pins
        )

    @property
    def library(self) -> CellLibrary:
        """The slowest corner, with the wire load of the smallest designs."""
        return self.corner_library.get_libraries(self.corner_library.select_wire_load(0, self.wire_load))[0]

    def choose_next_recipe(self, period_ns: float | None, tried: Sequence[Implementation]) -> str | None:
        return recipes.choose_next_recipe(period_ns, tried, self.library.tau)

    def implement_rtl(self, rtl: Rtl, recipe: str, directory: Path) -> Implementation:
        library = self.corner_library
        return run_flow(map_srams(rtl, library), library, self.wire_load, recipe, directory)

    def get_library_constraints(self, area_um2: float) -> LibraryConstraints:
        library = self.corner_library
        wire_load = library.select_wire_load(area_um2, self.wire_load)
        has_models = any(corner.wire_loads for corner in library.corners.values())
        return LibraryConstraints(
            library.time_unit_ns, wire_load, disables_wire_load=has_models and self.wire_load == NO_WIRE_LOAD
        )

    def count_macros(self, rtl: Rtl) -> dict[str, Counter[str]]:
        """Return, for each SRAM module of `rtl`, how many instances of each macro it becomes."""
        tilings = tile_srams(rtl, self.corner_library)
        return {tiling.memory.name: Counter(macro.name for macro in tiling.macros) for tiling in tilings}

    def cell_models(self, netlist: str | None = None) -> str:
        """Return Verilog simulation models of all cells, or of those that the Verilog text `netlist` uses."""
        library = self.corner_library
        return emit_cell_models(library.cell_interfaces, netlist, library.macros.values())


def liberty_target(
    name_or_files: str | Sequence[Path],
    dont_use: Sequence[str] = (),
    *,
    corners: Mapping[str, Sequence[Path]] | None = None,
    wire_load: str | None = None,
    macros: Sequence[Path] | None = (),
    macro_pins: MacroPinMap | None = None,
) -> LibertyTarget:
    """Return the target for a library's name, or for its Liberty files at one corner.

    `dont_use` has glob patterns of cell names. `corners` has the files of further corners by name, which
    add to those of a named library. `wire_load`, a model's name or "none", overrides the library's selection.
    `macros` are the files of SRAM macros with the pins `macro_pins`, or None for those of a named library.
    """
    paths: dict[str, Sequence[Path]] = {}
    files: dict[str, tuple[LibertyFile, ...]] = {}
    if not isinstance(name_or_files, str):
        paths[PRIMARY_CORNER] = name_or_files
        name = "+".join(Path(path).name.removesuffix(".gz").removesuffix(".lib") for path in name_or_files)
    elif (name := name_or_files) == "generic45":
        files[PRIMARY_CORNER] = (LibertyFile(name, generic45.emit_liberty().encode()),)
    elif public_library := PUBLIC_LIBRARIES.get(name):
        paths |= public_library.locate_files(name)
        dont_use = (*public_library.dont_use, *dont_use)
    else:
        raise InputError(f"unknown library {name!r}; use {', '.join(NAMED_LIBRARIES)}, or a Liberty file")
    for corner in corners or ():
        require_corner_name(corner)
    for corner, corner_paths in {**paths, **(corners or {})}.items():
        if not corner_paths:
            raise InputError(
                f"{f'corner {corner}' if corner else 'the target'} lists no Liberty files; give at least one"
            )
        files[corner] = tuple(read_liberty_file(Path(path)) for path in corner_paths)

    is_model, macro_files = name_or_files == "generic45", _read_macro_files(name_or_files, macros)
    target = LibertyTarget(
        name, tuple(files.items()), tuple(dont_use), wire_load, is_model, macro_files, macro_pins
    )
    try:  # This also parses the files, so that a bad one is reported before any long work.
        target.corner_library.require_wire_loads(wire_load)
    except LibertyError as error:
        raise InputError(f"{name}: {error}") from None
    return target


def _read_macro_files(name_or_files: str | Sequence[Path], macros: Sequence[Path] | None) -> CornerFiles:
    """Return the files `macros`, or else those that the library offers, by corner."""
    paths: dict[str, Sequence[Path]] = {PRIMARY_CORNER: macros} if macros else {}
    if macros is None and isinstance(name_or_files, str) and name_or_files in PUBLIC_MACROS:
        directory_name, public_macros = PUBLIC_MACROS[name_or_files]
        paths |= public_macros.locate_files(directory_name)
    return tuple((corner, tuple(map(read_liberty_file, map(Path, files)))) for corner, files in paths.items())


def require_corner_name(name: str) -> None:
    """Raise `InputError` unless `name` can be a key of a row's `conditions`."""
    if not name.strip() or not name.isprintable() or {";", "="} & set(name):
        raise InputError(f"the corner name {name!r} must be printable, non-empty, and free of ';' and '='")
