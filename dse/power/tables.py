"""The power data of a library's cells, as OpenSTA reads them. Units are fJ, mW, V, fF and ns."""

import pickle
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from dse.flows.asic.liberty.cells import EDGES
from dse.flows.asic.liberty.corners import PRIMARY_CORNER
from dse.flows.asic.liberty.header import LibertyHeader, LookupTable
from dse.flows.asic.liberty.loading import LibertyFile
from dse.flows.asic.liberty.parser import LibertyError, LibertyGroup, parse_liberty
from dse.flows.asic.target import LibertyTarget
from dse.runtime.cache import compute_digest, get_cache_directory
from dse.runtime.files import write_atomically


class MissingPowerData(Exception):
    """The library lacks power data for a cell of the netlist."""


class PowerArc(NamedTuple):
    """An `internal_power` group: the energy of one edge of a pin, other than that of charging its load."""

    #: The input that causes the edge, or "".
    related_pin: str
    supply: str
    #: The `when` condition, or "".
    condition: str
    #: By edge.
    tables: tuple[LookupTable | None, ...]
    #: Whether the edge of `related_pin` is the opposite one.
    is_inverting: bool


class PinPower(NamedTuple):
    is_output: bool
    function: str
    voltage: float
    arcs: list[PowerArc]


@dataclass(frozen=True)
class CellPower:
    #: By the name of a pin or a bus.
    pins: dict[str, PinPower]
    #: By supply pin, the leakage under each `when` condition. "" stands for all other states.
    leakage: dict[str, dict[str, float]]


@dataclass(frozen=True)
class PowerLibrary:
    cells: dict[str, CellPower]
    #: By cell, what its power data lack. That matters only if a netlist uses the cell.
    defects: dict[str, str]

    def require_cells(self, names: Collection[str]) -> None:
        """Raise `MissingPowerData` unless the cells `names` all have usable data."""
        if defective := self.defects.keys() & names:
            raise MissingPowerData(self.defects[min(defective)])


def load_power_library(target: LibertyTarget) -> PowerLibrary:
    """Return the data of the cells and macros of `target` at its primary corner, which are parsed once."""
    key = compute_digest(target.fingerprint, Path(__file__).read_text())
    cache_path = get_cache_directory() / "libraries" / f"{key}.pickle"
    if cache_path.exists():
        return pickle.loads(cache_path.read_bytes())
    files = [*dict(target.corners)[PRIMARY_CORNER], *dict(target.macro_files).get(PRIMARY_CORNER, ())]
    library = read_power_library(
        files, {*target.corner_library.cell_interfaces, *target.corner_library.macros}
    )
    write_atomically(cache_path, pickle.dumps(library))
    return library


def read_power_library(files: Iterable[LibertyFile], cell_names: Collection[str]) -> PowerLibrary:
    """Return the data of the cells `cell_names` in `files`."""
    library = PowerLibrary({}, {})
    for file in files:
        try:
            header = LibertyHeader(parse_liberty(file.text, power_cells=cell_names))
        except LibertyError as error:
            return PowerLibrary(
                {}, dict.fromkeys(cell_names, f"cannot read the library's power tables: {error}")
            )
        for group in header.group.iter_groups("cell"):
            try:
                library.cells[group.name] = cell = _read_cell(header, group)
                if missing := _find_missing_data(cell):
                    library.defects[group.name] = f"the library has no {missing} for the cell {group.name}"
            except LibertyError as error:
                library.defects[group.name] = (
                    f"cannot read the power tables of the cell {group.name}: {error}"
                )
    return library


def _find_missing_data(cell: CellPower) -> str | None:
    pins = cell.pins.values()
    if all(pin.is_output for pin in pins):  # A tie cell never switches, and its leakage is negligible.
        return None
    if not any(pin.arcs for pin in pins):
        return "internal_power tables"
    if not cell.leakage:
        return "leakage power"
    return None if all(pin.voltage for pin in pins) else "supply voltage"


def _read_cell(header: LibertyHeader, cell: LibertyGroup) -> CellPower:
    supplies = {group.name: group for group in cell.iter_groups("pg_pin")}
    pins: dict[str, PinPower] = {}
    for group, owner in _iter_pin_groups(cell):
        supply = supplies.get(group.get_text("related_power_pin"))
        pin = PinPower(
            (group.get_text("direction") or owner.get_text("direction")) == "output",
            group.get_text("function"),
            header.get_supply_voltage(supply.get_text("voltage_name") if supply else ""),
            list(_read_arcs(header, cell, group)),
        )
        if group is owner or pin.arcs:
            pins |= dict.fromkeys(_expand_bit_ranges(group.names), pin)
    return CellPower(pins, _read_leakage(header, cell, supplies))


def _expand_bit_ranges(names: Iterable[str]) -> Iterator[str]:
    """Yield `names`, with one name for each bit of a range such as `D[7:0]`."""
    for name in names:
        if match := re.fullmatch(r"(.*)\[(\d+):(\d+)\]", name):
            low, high = sorted(map(int, match.groups()[1:]))
            yield from (f"{match[1]}[{index}]" for index in range(low, high + 1))
        else:
            yield name


def _iter_pin_groups(cell: LibertyGroup) -> Iterator[tuple[LibertyGroup, LibertyGroup]]:
    """Yield each pin and bus of `cell` twice over, and each pin of a bus with that bus."""
    for group in cell.groups:
        if group.kind in ("pin", "bus") and group.get_text("direction") != "internal":
            yield group, group
            yield from ((pin, group) for pin in group.iter_groups("pin"))


def _read_arcs(header: LibertyHeader, cell: LibertyGroup, pin: LibertyGroup) -> Iterator[PowerArc]:
    senses = {
        source: timing.get_text("timing_sense")
        for timing in reversed(list(pin.iter_groups("timing")))
        for source in timing.get_text("related_pin").split()
    }
    for group in pin.iter_groups("internal_power"):
        tables = tuple(
            header.read_energy_table(table, cell) if table else None
            for table in (group.find_group(f"{edge}_power") or group.find_group("power") for edge in EDGES)
        )
        for source in group.get_text("related_pin").split() or [""]:
            supply, condition = group.get_text("related_pg_pin"), group.get_text("when")
            yield PowerArc(source, supply, condition, tables, senses.get(source) == "negative_unate")


def _read_leakage(
    header: LibertyHeader, cell: LibertyGroup, supplies: dict[str, LibertyGroup]
) -> dict[str, dict[str, float]]:
    if not header.group.get_text("leakage_power_unit"):
        return {}
    scale = header.leakage_unit_mw * header.compute_derating("cell_leakage_power", cell)
    defaults = cell.get_numbers("cell_leakage_power")
    leakage: dict[str, dict[str, float]] = {}
    for group in cell.iter_groups("leakage_power"):
        supply = group.get_text("related_pg_pin")
        if supply not in supplies or supplies[supply].get_text("pg_type") == "primary_power":
            states = leakage.setdefault(supply, {"": scale * sum(defaults)})
            states[group.get_text("when")] = scale * group.get_number("value")
    defaults = defaults or header.group.get_numbers("default_cell_leakage_power")
    return leakage or ({"": {"": scale * defaults[0]}} if defaults else {})
