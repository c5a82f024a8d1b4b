"""A library at all its corners: the cells that every corner has, and the choice of a wire-load model."""

from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase

from dse.flows.asic.liberty.cell_reader import read_cell, read_tie_cells
from dse.flows.asic.liberty.cells import CellInterface, CellRole, LibertyCell, TieCell
from dse.flows.asic.liberty.functions import BUFFER, INVERTER, NAND2
from dse.flows.asic.liberty.header import LibertyHeader, WireLoadModel
from dse.flows.asic.liberty.library import TERMINALS, CellLibrary, LibraryCorner, is_gate
from dse.flows.asic.liberty.macros import SramMacro
from dse.flows.asic.liberty.parser import LibertyError, LibertyGroup
from dse.flows.asic.liberty.tables import TimingTables

#: The name of the corner that `target.files` gives. The corners of `target.corners` have non-empty names.
PRIMARY_CORNER = ""
#: The value of `target.wire_load` that selects no model.
NO_WIRE_LOAD = "none"

#: A cell's name, role and connected inputs, which identify it across corners.
type _CellKey = tuple[str, CellRole, tuple[str, ...]]


class DuplicateCellError(LibertyError):
    """The files of one corner define a cell twice."""


class MultiCornerLibrary:
    """The library in `files`, which has the (path, `library` group) pairs of each corner, the primary first.

    `dont_use` has glob patterns of cell names.
    """

    def __init__(
        self, files: Mapping[str, Sequence[tuple[str, LibertyGroup]]], dont_use: Sequence[str]
    ) -> None:
        headers = {name: [LibertyHeader(group) for _, group in pairs] for name, pairs in files.items()}
        for pairs in files.values():
            _require_unique_cells(pairs)
        excluded = {
            cell.name
            for pairs in files.values()
            for _, group in pairs
            for cell in group.iter_groups("cell")
            if cell.is_true("dont_use") or any(fnmatchcase(cell.name, pattern) for pattern in dont_use)
        }
        cells = {name: _read_cells(corner_headers, excluded) for name, corner_headers in headers.items()}
        keys = _select_cells(cells, excluded)
        nand2_area = min(c.area for c in cells[PRIMARY_CORNER].values() if is_gate(c.interface, 2, NAND2))
        if nand2_area <= 0:
            raise LibertyError("its smallest NAND2 has no area")

        self.corners: dict[str, LibraryCorner] = {}
        for name, corner_headers in headers.items():
            merged = (
                _merge_limits(cells[name][key], [other[key] for other in cells.values()]) for key in keys
            )
            corner_cells = [*TERMINALS, *merged]
            self.corners[name] = LibraryCorner(
                corner_cells,
                TimingTables([cell.timing for cell in corner_cells]),
                corner_headers[0].thresholds,
                {key: model for h in reversed(corner_headers) for key, model in h.read_wire_loads().items()},
                " and ".join(dict.fromkeys(header.describe_conditions() for header in corner_headers)),
                nand2_area,
            )
        primary = headers[PRIMARY_CORNER]
        #: The unit of times in constraints, which a timer takes from the first file that it reads.
        self.time_unit_ns = primary[0].time_unit_ns
        #: Each model that the library selects, with the least cell area for it.
        self.wire_load_selection = next(filter(None, (h.read_wire_load_selection() for h in primary)), [])
        #: The smallest tie cell of each constant that has one.
        self.tie_cells = _select_tie_cells(list(headers.values()), dont_use, excluded)
        #: The SRAM macros by name.
        self.macros: dict[str, SramMacro] = {}
        self._libraries: dict[str | None, list[CellLibrary]] = {}

    def add_macros(self, macros: Iterable[SramMacro], pin_cells: Mapping[str, Sequence[LibertyCell]]) -> None:
        """Add `macros`. `pin_cells` has their pseudo-cells at each corner, the primary first."""
        self.macros |= {macro.name: macro for macro in macros}
        for name, corner in self.corners.items():
            pairs = zip(pin_cells[name], zip(*pin_cells.values(), strict=True), strict=True)
            cells = [*corner.cells, *(_merge_limits(cell, at_corners) for cell, at_corners in pairs)]
            self.corners[name] = replace(corner, cells=cells, tables=TimingTables([c.timing for c in cells]))

    @property
    def cell_interfaces(self) -> dict[str, CellInterface]:
        """By name, an interface of each cell that a netlist can have."""
        cells: list[LibertyCell | TieCell] = [
            *self.corners[PRIMARY_CORNER].cells[len(TERMINALS) :],
            *self.tie_cells.values(),
        ]
        return {cell.name: cell.interface for cell in cells if cell.interface.role is not CellRole.MACRO_PIN}

    def select_wire_load(self, area: float, override: str | None) -> str | None:
        """Return the name of the model for a design of cell `area`, or None for no model."""
        if override is not None:
            return None if override == NO_WIRE_LOAD else override
        if not self.wire_load_selection:
            return None
        index = bisect_right(self.wire_load_selection, area, key=lambda entry: entry[0])
        return self.wire_load_selection[max(index - 1, 0)][1]

    def require_wire_loads(self, override: str | None) -> None:
        """Raise `LibertyError` unless every corner defines each model that `select_wire_load` can return."""
        areas = [0.0, *(area for area, _ in self.wire_load_selection)]
        for model in filter(None, (self.select_wire_load(area, override) for area in areas)):
            for name, corner in self.corners.items():
                if model not in corner.wire_loads:
                    raise LibertyError(
                        f"{f'corner {name}' if name else 'the library'} has no wire-load model {model!r}; "
                        f"set target.wire_load to one of {', '.join([*corner.wire_loads, NO_WIRE_LOAD])}"
                    )

    def get_primary_library(self, wire_load: str | None) -> CellLibrary:
        """Return the corner of `target.files` with the model named `wire_load`."""
        tables = self.corners[PRIMARY_CORNER].tables
        return next(library for library in self.get_libraries(wire_load) if library.tables is tables)

    def get_libraries(self, wire_load: str | None) -> list[CellLibrary]:
        """Return each corner with the model named `wire_load`, the slowest first."""
        if wire_load not in self._libraries:
            libraries = [
                CellLibrary(corner, corner.wire_loads[wire_load] if wire_load else WireLoadModel())
                for corner in self.corners.values()
            ]
            self._libraries[wire_load] = sorted(libraries, key=lambda library: -library.tau)
        return self._libraries[wire_load]


def _require_unique_cells(files: Iterable[tuple[str, LibertyGroup]]) -> None:
    paths: dict[str, str] = {}
    for path, group in files:
        for cell in group.iter_groups("cell"):
            if cell.name in paths:
                raise DuplicateCellError(
                    f"cell {cell.name} is defined twice, in {paths[cell.name]} and in {path}"
                )
            paths[cell.name] = path


def _read_cells(headers: Iterable[LibertyHeader], excluded: set[str]) -> dict[_CellKey, LibertyCell]:
    """Return the cells of all files. The `excluded` ones may define 1 GE, but may also be malformed."""
    cells: list[LibertyCell] = []
    for header in headers:
        for group in header.group.iter_groups("cell"):
            try:
                cells += read_cell(header, group)
            except LibertyError as error:
                if group.name not in excluded:
                    context = "" if f"cell {group.name}" in str(error) else f"in cell {group.name}, "
                    raise LibertyError(f"{context}{error}") from None
    return {(cell.name, cell.role, cell.interface.inputs): cell for cell in cells}


def _select_cells(cells: Mapping[str, Mapping[_CellKey, LibertyCell]], excluded: set[str]) -> list[_CellKey]:
    """Return the keys of the cells that are usable at every corner, sorted by area."""
    primary = cells[PRIMARY_CORNER]
    usable = {key: cell for key, cell in primary.items() if cell.name not in excluded}
    for name, corner_cells in cells.items():
        usable = {
            key: cell
            for key, cell in usable.items()
            if key in corner_cells and corner_cells[key].interface == cell.interface
        }
        interfaces = [cell.interface for cell in usable.values()]
        is_present = {
            "inverter": any(is_gate(interface, 1, INVERTER) for interface in interfaces),
            "buffer": any(is_gate(interface, 1, BUFFER) for interface in interfaces),
            "two-input NAND": any(is_gate(interface, 2, NAND2) for interface in interfaces),
            "rising-edge flip-flop": any(interface.role is CellRole.FLOP for interface in interfaces),
        }
        if missing := ", ".join(kind for kind, present in is_present.items() if not present):
            raise LibertyError(
                f"corner {name} has no usable {missing} in common with target.files"
                if name
                else f"it has no usable {missing} with table-lookup delays"
            )
    # A flip-flop with scan or reset pins tied off is used only if no flip-flop of that role needs fewer ties.
    tie_counts = {
        key: len(cell.interface.tied_inputs) for key, cell in usable.items() if cell.interface.flip_flop
    }
    for key, count in tie_counts.items():
        if any(other[1] is key[1] and fewer < count for other, fewer in tie_counts.items()):
            del usable[key]
    return sorted(usable, key=lambda key: (primary[key].area, key[0]))


def _select_tie_cells(
    corners: Sequence[Sequence[LibertyHeader]], dont_use: Sequence[str], excluded: set[str]
) -> dict[int, TieCell]:
    """Return the smallest tie cell of each constant, with the tightest limits of any of `corners`.

    Libraries such as NanGate's mark their only tie cells `dont_use`, to reserve them for explicit insertion.
    So the `excluded` cells are the last choice, and only the user's patterns in `dont_use` forbid a cell.
    """
    primary, *others = (
        {
            (tie.name, tie.pin): tie
            for header in headers
            for group in header.group.iter_groups("cell")
            if not any(fnmatchcase(group.name, pattern) for pattern in dont_use)
            for tie in read_tie_cells(header, group)
        }
        for headers in corners
    )
    selected: dict[int, TieCell] = {}
    for key, tie in sorted(
        primary.items(), key=lambda item: (item[1].name in excluded, item[1].area, item[0])
    ):
        if all(key in other for other in others):
            at_corners = [tie, *(other[key] for other in others)]
            merged = replace(
                tie,
                max_capacitance=min(other.max_capacitance for other in at_corners),
                max_fanout=min(other.max_fanout for other in at_corners),
            )
            selected.setdefault(tie.outputs[tie.pin], merged)
    return selected


def _merge_limits(cell: LibertyCell, at_corners: Sequence[LibertyCell]) -> LibertyCell:
    """Return `cell` with the primary corner's area, and the tightest load limits and period of any corner."""
    output_pins = tuple(
        pin._replace(
            max_capacitance=min(other.output_pins[index].max_capacitance for other in at_corners),
            max_fanout=min(other.output_pins[index].max_fanout for other in at_corners),
        )
        for index, pin in enumerate(cell.output_pins)
    )
    timing = replace(cell.timing, min_period=max(other.timing.min_period for other in at_corners))
    return replace(cell, area=at_corners[0].area, output_pins=output_pins, timing=timing)
