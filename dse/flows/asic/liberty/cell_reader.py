"""Reads the pins, timing arcs and timing checks of a Liberty `cell` group, as OpenSTA interprets them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from math import inf

import numpy as np

from dse.flows.asic.liberty.cells import (
    EDGES,
    CellInterface,
    CellRole,
    CellTiming,
    InputPin,
    LibertyCell,
    OutputPin,
    TieCell,
    TimingArc,
)
from dse.flows.asic.liberty.functions import infer_timing_sense, is_satisfiable
from dse.flows.asic.liberty.header import LibertyHeader, LookupTable
from dse.flows.asic.liberty.interfaces import PinGroups, collect_pins, find_constant_outputs, find_interfaces
from dse.flows.asic.liberty.parser import LibertyError, LibertyGroup


def read_cell(header: LibertyHeader, group: LibertyGroup) -> list[LibertyCell]:
    """Return one cell for each way to connect the `cell` group, or none if it lacks table-lookup delays."""
    pins = collect_pins(group)
    readers = [CellReader(header, group, pins, interface) for interface in find_interfaces(group, pins)]
    return [reader.build_cell() for reader in readers if reader.is_fully_timed()]


def read_tie_cells(header: LibertyHeader, group: LibertyGroup) -> list[TieCell]:
    """Return one tie cell for each output of the `cell` group, or none if it is not a tie cell."""
    pins = collect_pins(group)
    outputs = find_constant_outputs(group, pins)
    # A limit of 0 stands for an uncharacterized pin.
    return [
        TieCell(
            group.name,
            group.get_number("area"),
            outputs,
            name,
            header.get_limit(pins[name], "max_capacitance") * header.capacitance_unit_ff or inf,
            header.get_limit(pins[name], "max_fanout") or inf,
        )
        for name in outputs
    ]


class CellReader:
    """Reads `group`, connected as `interface`. `constants` are the levels on pins that it does not list."""

    def __init__(
        self,
        header: LibertyHeader,
        group: LibertyGroup,
        pins: PinGroups,
        interface: CellInterface,
        constants: Iterable[tuple[str, int]] = (),
    ) -> None:
        self._constants = dict((*interface.tied_inputs, *constants))
        self._header, self._group, self._pins, self._interface = header, group, pins, interface
        #: The delay and slew tables of each arc, under each of its `when` conditions.
        self._arcs: dict[TimingArc, list[tuple[LookupTable, LookupTable]]] = defaultdict(list)
        self._checks: dict[tuple[int, int], list[LookupTable]] = defaultdict(list)
        self._min_period = 0.0
        for output in range(len(interface.outputs)):
            self._read_arcs(output)
        if interface.is_clocked:
            self._read_setup_checks()
            self._read_clock_checks()

    def is_fully_timed(self) -> bool:
        """Return whether each output has an arc for both edges, and each input of a gate starts an arc."""
        interface = self._interface
        if interface.role is CellRole.CLOCK_GATE:
            return True
        timed_inputs = range(1 if interface.is_clocked else len(interface.inputs))
        output_edges = {(arc.output, arc.output_edge) for arc in self._arcs}
        return len(output_edges) == 2 * len(interface.outputs) and {arc.pin for arc in self._arcs} >= {
            *timed_inputs
        }

    def build_cell(self) -> LibertyCell:
        group, interface = self._group, self._interface
        if "area" not in group.attributes:
            raise LibertyError(f"cell {group.name} has no area")
        return LibertyCell(
            group.name,
            interface,
            group.get_number("area"),
            tuple(self._read_input_pin(self._pins[name]) for name in interface.inputs),
            tuple(map(self._read_output_pin, range(len(interface.outputs)))),
            self._merge_tables(),
            tuple(self._read_input_pin(self._pins[name]) for name, _ in interface.tied_inputs),
        )

    def _iter_timing_groups(self, pin: str) -> Iterator[tuple[str, LibertyGroup]]:
        """Yield the type and the group of each `timing` group of `pin` that the tied inputs leave enabled."""
        for timing in self._pins[pin].iter_groups("timing"):
            if is_satisfiable(timing.get_text("when"), self._constants):
                yield timing.get_text("timing_type") or "combinational", timing

    def _read_table(self, table: LibertyGroup, quantity: str) -> LookupTable:
        derating = self._header.compute_derating(quantity, self._group)
        return self._header.read_table(table, derating, quantity.startswith("min_"))

    def _read_arcs(self, output: int) -> None:
        interface = self._interface
        # Paths through an asynchronous reset are not timed; its recovery time is.
        sources = interface.inputs[: 1 if interface.is_clocked else None] + interface.outputs
        pin_names = interface.inputs + interface.outputs
        for kind, timing in self._iter_timing_groups(interface.outputs[output]):
            related_pins = [name for name in timing.get_text("related_pin").split() if name in sources]
            for output_edge, edge in enumerate(EDGES):
                delay = timing.find_group(f"cell_{edge}")
                if not (
                    delay
                    and related_pins
                    and kind in ("combinational", f"combinational_{edge}", "rising_edge")
                ):
                    continue
                slew = timing.find_group(f"{edge}_transition")
                tables = (
                    self._read_table(delay, f"cell_{edge}"),
                    self._read_table(slew, f"{edge}_transition") if slew else _make_scalar_table(0.0),
                )
                for pin in map(pin_names.index, related_pins):
                    for input_edge in self._find_input_edges(timing, pin, output, output_edge):
                        self._arcs[TimingArc(pin, input_edge, output, output_edge)].append(tables)

    def _find_input_edges(self, timing: LibertyGroup, pin: int, output: int, output_edge: int) -> list[int]:
        interface, sense = self._interface, timing.get_text("timing_sense")
        if interface.is_clocked and pin == 0:
            return [output_edge if interface.role is CellRole.CLOCK_GATE else 0]
        if not sense and pin < len(interface.inputs):
            sense = infer_timing_sense(interface.functions[output], len(interface.inputs), pin) or ""
        return {"positive_unate": [output_edge], "negative_unate": [1 - output_edge]}.get(sense, [0, 1])

    def _read_setup_checks(self) -> None:
        for pin, name in enumerate(self._interface.inputs[1:], 1):
            for kind, timing in self._iter_timing_groups(name):
                for edge_index, edge in enumerate(EDGES):
                    table = timing.find_group(f"{edge}_constraint")
                    if table and kind in ("setup_rising", "recovery_rising"):
                        self._checks[pin, edge_index].append(
                            self._read_table(table, kind.replace("rising", edge))
                        )
        # A data or enable pin ends a path even if the library gives it no setup time.
        if not {(1, 0), (1, 1)} & self._checks.keys():
            self._checks |= {(1, edge_index): [_make_scalar_table(0.0)] for edge_index in (0, 1)}

    def _read_clock_checks(self) -> None:
        clock = self._interface.inputs[0]
        periods = [self._read_time_attribute(clock, "min_period")]
        for edge_index, (edge, level) in enumerate(zip(EDGES, ("high", "low"), strict=True)):
            quantity = f"min_pulse_width_{level}"
            widths = [self._read_time_attribute(clock, quantity)]
            for kind, timing in self._iter_timing_groups(clock):
                if table := timing.find_group(f"{edge}_constraint"):
                    if kind == "min_pulse_width":
                        widths.append(self._read_table(table, quantity))
                    elif kind == "minimum_period":
                        periods.append(self._read_table(table, "min_period"))
            if any(table.values.any() for table in widths):
                self._checks[0, edge_index] = widths
            periods += [table._replace(values=2 * table.values) for table in widths]
        self._min_period = max(table.resample([0.0], [0.0]).item() for table in periods)

    def _read_time_attribute(self, pin: str, attribute: str) -> LookupTable:
        scale = self._header.time_unit_ns * self._header.compute_derating(attribute, self._group)
        return _make_scalar_table(self._pins[pin].get_number(attribute) * scale)

    def _merge_tables(self) -> CellTiming:
        """Return the worst of each arc's and each check's conditional tables, on common axes."""
        tables = [table for conditions in self._arcs.values() for pair in conditions for table in pair]
        tables += [table for conditions in self._checks.values() for table in conditions]
        loads, slews = _merge_axes(t.loads for t in tables), _merge_axes(t.slews for t in tables)

        def compute_worst(conditions: Iterable[LookupTable]) -> np.ndarray:
            return np.max([table.resample(loads, slews) for table in conditions], axis=0)

        arcs = {}
        for arc, conditions in sorted(self._arcs.items()):
            delay, slew = map(compute_worst, zip(*conditions, strict=True))
            arcs[arc] = (delay + 1j * slew).astype(np.complex64)
        checks = {key: compute_worst(conditions)[0] for key, conditions in self._checks.items()}
        return CellTiming(slews, loads, arcs, checks, self._min_period)

    def _read_capacitance(self, pin: LibertyGroup) -> tuple[float, ...]:
        """Return the capacitance by edge. Setup analysis takes the upper end of a range."""
        header = self._header
        default = header.group.get_number(f"default_{pin.get_text('direction')}_pin_cap")
        scale = header.capacitance_unit_ff * header.compute_derating("pin_cap", self._group)
        return tuple(
            scale
            * max(
                pin.get_numbers(f"{edge}_capacitance_range")
                or [pin.get_number(f"{edge}_capacitance", pin.get_number("capacitance", default))]
            )
            for edge in EDGES
        )

    def _read_input_pin(self, pin: LibertyGroup) -> InputPin:
        header = self._header
        return InputPin(
            self._read_capacitance(pin),
            pin.get_number("fanout_load", header.group.get_number("default_fanout_load", 1)),
            header.get_limit(pin, "max_transition") * header.time_unit_ns,
        )

    def _read_output_pin(self, output: int) -> OutputPin:
        header, pin = self._header, self._pins[self._interface.outputs[output]]
        delays = [delay for arc, pairs in self._arcs.items() if arc.output == output for delay, _ in pairs]
        return OutputPin(
            self._read_capacitance(pin),
            header.get_limit(pin, "max_capacitance") * header.capacitance_unit_ff,
            header.get_limit(pin, "max_fanout"),
            header.get_limit(pin, "max_transition") * header.time_unit_ns,
            min((table.loads[-1] for table in delays if len(table.loads) > 1), default=inf),
        )


def _make_scalar_table(value: float) -> LookupTable:
    return LookupTable([0.0], [0.0], np.full((1, 1), value))


def _merge_axes(axes: Iterable[Iterable[float]]) -> tuple[float, ...]:
    """Return the union of `axes`, with 0 and an index past the end, so each table extrapolates alone."""
    merged = [0.0]
    for index in sorted({index for axis in axes for index in axis}):
        if index > 1.001 * merged[-1]:
            merged.append(index)
    return (*merged, 2 * merged[-1] or 1.0)
