"""One corner of a library with one wire-load model, as arrays indexed by cell number."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from math import inf

import numpy as np

from dse.flows.asic.arrays import DelaySlew, Floats, Ints
from dse.flows.asic.liberty.cells import (
    MAX_INPUTS,
    CellInterface,
    CellRole,
    CellTiming,
    InputPin,
    LibertyCell,
    OutputPin,
)
from dse.flows.asic.liberty.functions import BUFFER, INVERTER, MAJORITY3, NAND2, SUM3, find_symmetries
from dse.flows.asic.liberty.header import Thresholds, WireLoadModel
from dse.flows.asic.liberty.tables import TimingTables

#: The cell numbers of the terminals, which precede the library's cells.
CONSTANTS, INPUT, OUTPUT = range(3)
TERMINALS = (
    LibertyCell("constants", CellInterface(CellRole.TERMINAL, outputs=("0", "1"))),
    LibertyCell("input", CellInterface(CellRole.TERMINAL, outputs=("port",))),
    LibertyCell(
        "output",
        CellInterface(CellRole.TERMINAL, inputs=("port",)),
        input_pins=(InputPin(),),
        timing=CellTiming(checks={(0, 0): np.zeros(2), (0, 1): np.zeros(2)}),
    ),
)
#: About the factor by which the waveform on a resistive wire is slower than in the tables.
_WAVEFORM_TAIL_FACTOR = 1.25
#: The fraction of its slew limit that a cell may use up on one sink. A slow input takes the rest.
_MAX_UNLOADED_SLEW_FRACTION = 0.85
#: The two-input gates that, with an inverter, can implement any function.
_AND_LIKE_FUNCTIONS = [function for function in range(16) if function.bit_count() % 2]


@dataclass(frozen=True)
class LibraryCorner:
    """The usable cells at one corner. All corners of a library list the same cells, sorted by area."""

    cells: Sequence[LibertyCell]
    tables: TimingTables
    thresholds: tuple[Thresholds, ...]
    wire_loads: dict[str, WireLoadModel]
    #: The voltage and temperature, as text.
    conditions: str
    #: 1 GE, whether or not that cell may be used.
    nand2_area: float


class CellLibrary:
    """Pin data, linear delay models and interchangeable cells of a `corner`, given `wire_load`."""

    def __init__(self, corner: LibraryCorner, wire_load: WireLoadModel) -> None:
        self.cells, self.tables, self.thresholds = corner.cells, corner.tables, corner.thresholds
        self.nand2_area, self.wire_load = corner.nand2_area, wire_load
        self.interfaces = [cell.interface for cell in self.cells]
        self._tabulate_pins()
        self._fit_linear_models()
        self._group_families(self._select_candidates())

    def find_gate(self, input_count: int, *functions: int) -> int | None:
        """Return the smallest gate with the truth tables `functions`."""
        return self._smallest_gates.get((input_count, functions))

    def find_clocked_cell(self, role: CellRole) -> int | None:
        """Return the smallest cell with a clocked `role`."""
        return self._smallest_clocked_cells.get(role)

    def estimate_delay(self, cell: int | Ints, load: float) -> Floats:
        """Return the mean-edge delay of `cell` by output and input, for a typical input slew."""
        return self.intrinsic_delay[cell] + self.drive_resistance[cell] * load

    def estimate_slew(self, cell: int, load: Floats) -> Floats:
        """Return the worst slew at the sinks of `cell`, for a typical input slew."""
        return self._intrinsic_slew[cell] + self._slew_per_load[cell] * load

    def _tabulate_pins(self) -> None:
        def tabulate_field(rows: Sequence[Sequence[tuple]], default: tuple, width: int, name: str) -> Floats:
            padded = [[*row, *[default] * (width - len(row))] for row in rows]
            return np.array([[getattr(pin, name) for pin in row] for row in padded], np.float32)

        cells = self.cells
        inputs = [cell.input_pins for cell in cells], InputPin(), MAX_INPUTS
        outputs = [cell.output_pins for cell in cells], OutputPin(), 2
        #: By cell.
        self.area = np.array([cell.area for cell in cells])
        self.min_period = np.array([cell.timing.min_period for cell in cells])
        self.is_clocked = np.array([interface.is_clocked for interface in self.interfaces])
        self.input_count = np.array([len(interface.inputs) for interface in self.interfaces], np.int32)
        #: By cell and input (and edge).
        self.capacitance = tabulate_field(*inputs, "capacitance")
        self.fanout_load = tabulate_field(*inputs, "fanout_load")
        self.max_input_transition = tabulate_field(*inputs, "max_transition")
        #: By cell and output (and edge).
        self.output_capacitance = tabulate_field(*outputs, "capacitance")
        self.max_capacitance = tabulate_field(*outputs, "max_capacitance")
        self.max_fanout = tabulate_field(*outputs, "max_fanout")
        self.max_output_transition = tabulate_field(*outputs, "max_transition")
        #: The load that the optimizer allows: the limit, or the end of the tables if there is none.
        self.max_load = tabulate_field(*outputs, "characterized_load")

    def _fit_linear_models(self) -> None:
        """Fit straight lines to the tables, for the stages that precede static timing analysis."""
        tables = self.tables
        nand = next(index for index, i in enumerate(self.interfaces) if is_gate(i, 2, NAND2))
        #: The load of one typical sink, with its share of the wire.
        self.pin_load = float(
            self.capacitance[nand].max() + self.wire_load.compute_capacitance(np.array(2)) / 2
        )
        arcs = np.arange(len(tables.arc_cell))

        def evaluate_all_arcs(sink_count: float, slew: float) -> DelaySlew:
            loads = np.full(len(arcs), sink_count * self.pin_load)
            return tables.evaluate_arcs(arcs, loads, np.full(len(arcs), slew))

        self.typical_slew = float(evaluate_all_arcs(4, 0)[tables.arc_cell == nand].imag.mean())
        responses = evaluate_all_arcs(1, self.typical_slew), evaluate_all_arcs(4, self.typical_slew)
        slews = np.zeros((2, len(self.cells)))
        for worst, response in zip(slews, responses, strict=True):
            np.maximum.at(worst, tables.arc_cell, response.imag)
        if resistance := self.wire_load.resistance:
            length = self.wire_load.compute_length(np.array(1))
            elmore_delay = 1e-3 * resistance * length * self.wire_load.capacitance * length
            slews = _WAVEFORM_TAIL_FACTOR * slews + elmore_delay
        self._slew_per_load = (slews[1] - slews[0]) / (3 * self.pin_load)
        self._intrinsic_slew = slews[0] - self._slew_per_load * self.pin_load

        # A slow edge delays the next gate too, by about a quarter of its excess.
        light, heavy = (r.real + (r.imag - self.typical_slew) / 4 for r in responses)
        count, total, growth = np.zeros((3, len(self.cells), 2, MAX_INPUTS))
        for sums, values in ((count, 1), (total, light), (growth, heavy - light)):
            np.add.at(sums, (tables.arc_cell, tables.arc_output, tables.arc_pin), values)
        #: By cell, output and input: delay = intrinsic_delay + drive_resistance × load.
        self.drive_resistance = growth / np.maximum(count, 1) / (3 * self.pin_load)
        self.intrinsic_delay = total / np.maximum(count, 1) - self.drive_resistance * self.pin_load
        source_output = tables.arc_pin - self.input_count[tables.arc_cell]
        for arc in np.flatnonzero(source_output >= 0):
            self._chain_output_delays(
                int(tables.arc_cell[arc]), int(source_output[arc]), int(tables.arc_output[arc])
            )
        #: The delay of a NAND2 that drives four others, which is the unit of all estimates.
        self.tau = max(float(self.estimate_delay(nand, 4 * self.pin_load)[0, :2].mean()), 1e-4)

    def _chain_output_delays(self, cell: int, source: int, output: int) -> None:
        """Make the linear model of `output` cover the path through the cell's other output, `source`."""
        inputs, load = slice(self.input_count[cell]), 2 * self.pin_load
        delays = self.estimate_delay(cell, load)
        chained = delays[source, inputs] + delays[output, inputs.stop + source]
        self.intrinsic_delay[cell, output, inputs] += np.maximum(chained - delays[output, inputs], 0)

    def _select_candidates(self) -> list[int]:
        """Return the cells that can drive one sink within their limits.

        If no cell of an essential kind can, all of that kind remain. Their limits of 0, which some libraries
        write for an uncharacterized pin, are then ignored and listed in `ignored_limit_cells`.
        """
        limits = self.max_capacitance, self.max_fanout, self.max_output_transition, self.max_input_transition
        kinds = [
            [index for index, i in enumerate(self.interfaces) if is_gate(i, input_count, *functions)]
            for input_count, functions in ((1, [BUFFER]), (1, [INVERTER]), (2, _AND_LIKE_FUNCTIONS))
        ]
        kinds += [
            [index for index, i in enumerate(self.interfaces) if i.role is role]
            for role in (CellRole.FLOP, CellRole.CLEAR_FLOP, CellRole.PRESET_FLOP)
        ]
        load = self.capacitance[kinds[0][0]].max() + self.wire_load.compute_capacitance(np.array(1))
        has_zero_limit = np.hstack(limits).min(axis=1) <= 0
        is_candidate = ~has_zero_limit & (self.max_capacitance.min(axis=1) >= load)
        max_slew = _MAX_UNLOADED_SLEW_FRACTION * self.max_output_transition.min(axis=1)
        is_candidate &= self._intrinsic_slew + self._slew_per_load * load <= max_slew
        for members in kinds:
            if not is_candidate[members].any():
                is_candidate[[index for index in members if not has_zero_limit[index]] or members] = True
        self.ignored_limit_cells = np.flatnonzero(is_candidate & has_zero_limit)
        for limit in limits:
            limit[limit <= 0] = inf
        self.max_load = np.where(np.isfinite(self.max_capacitance), self.max_capacitance, self.max_load)
        return np.flatnonzero(is_candidate).tolist()

    def _group_families(self, candidates: Sequence[int]) -> None:
        """Find the cells that can replace each other, and the inputs that can be swapped."""
        families = defaultdict(list)
        for index, (cell, i) in enumerate(zip(self.cells, self.interfaces, strict=True)):
            kind = cell.name if i.role in (CellRole.TERMINAL, CellRole.MACRO_PIN) else i.role
            pinout = len(i.inputs), len(i.outputs), i.is_reset_active_low, i.is_inverting
            families[kind, pinout, i.functions, *cell.timing.arcs].append(index)
        #: By cell: the Pareto-optimal cells of its family, the smallest first.
        self.sizes = [[index] for index in range(len(self.cells))]
        for members in families.values():
            if usable := [index for index in members if index in candidates]:
                costs = np.array([self._compute_costs(index) for index in usable])
                is_dominated = [((costs <= c).all(axis=1) & (costs < c).any(axis=1)).any() for c in costs]
                for index in members:
                    self.sizes[index] = [
                        size for size, skip in zip(usable, is_dominated, strict=True) if not skip
                    ]
        by_falling_area = [(self.interfaces[index], self.sizes[index][0]) for index in reversed(candidates)]
        self._smallest_gates = {
            (len(i.inputs), i.functions): size for i, size in by_falling_area if i.functions
        }
        self._smallest_clocked_cells = {i.role: size for i, size in by_falling_area if i.is_clocked}
        #: By cell: the permutations of its inputs that preserve its function and its set of arcs.
        self.swaps = [
            [order for order in find_symmetries(len(i.inputs), i.functions) if _preserves_arcs(cell, order)]
            for cell, i in zip(self.cells, self.interfaces, strict=True)
        ]
        self.buffers = self.sizes[self._smallest_gates[1, (BUFFER,)]]
        self.inverters = self.sizes[self._smallest_gates[1, (INVERTER,)]]
        adders = (self.find_gate(3, SUM3 ^ s, MAJORITY3 ^ c) for s in (0, 0xFF) for c in (0, 0xFF))
        #: The smallest full adder, either of whose outputs may be inverted.
        self.full_adder = min(filter(None, adders), default=None)
        # A port is an ideal driver in the timing; this keeps it from driving a whole design at no cost.
        self.max_load[INPUT] = self.max_load[self.buffers[0]]

    def _compute_costs(self, cell: int) -> list[float]:
        delays = [self.estimate_delay(cell, sink_count * self.pin_load).max() for sink_count in (1, 30)]
        # Limits that differ by a few percent between equivalent cells are no reason to keep both.
        load_class = np.round(np.log2(self.max_load[cell].min()))
        limits = [-load_class, -self.max_fanout[cell].min(), self.min_period[cell]]
        return np.hstack([self.area[cell], self.capacitance[cell].sum(), *delays, *limits]).tolist()


def is_gate(interface: CellInterface, input_count: int, *functions: int) -> bool:
    """Return whether `interface` has `input_count` inputs and one output that is among `functions`."""
    return len(interface.inputs) == input_count and interface.functions in [(f,) for f in functions]


def _preserves_arcs(cell: LibertyCell, order: Sequence[int]) -> bool:
    arcs = cell.timing.arcs
    return all(arc.pin >= len(order) or arc._replace(pin=order[arc.pin]) in arcs for arc in arcs)
