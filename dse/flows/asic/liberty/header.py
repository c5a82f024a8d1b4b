"""The library-level part of a Liberty file: units, operating conditions, table templates and wire loads."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import inf, prod
from typing import NamedTuple

import numpy as np

from dse.flows.asic.arrays import Floats, Ints
from dse.flows.asic.liberty.cells import EDGES
from dse.flows.asic.liberty.parser import LibertyError, LibertyGroup

_LOAD_VARIABLE = "total_output_net_capacitance"
_SLEW_VARIABLES = ("input_net_transition", "input_transition_time", "constrained_pin_transition")


class Thresholds(NamedTuple):
    """Where the library measures an edge, as fractions of its swing."""

    lower: float
    delay: float
    upper: float
    #: The time from `lower` to `upper`, divided by the slew in the tables.
    slew_derate: float


@dataclass(frozen=True)
class WireLoadModel:
    """The statistical length of a net by its fanout, with the capacitance and resistance per length."""

    fanouts: Sequence[float] = (0.0,)
    lengths: Sequence[float] = (0.0,)
    slope: float = 0.0
    capacitance: float = 0.0
    resistance: float = 0.0

    def compute_length(self, fanout: Ints) -> Floats:
        excess = np.maximum(fanout - self.fanouts[-1], 0) + np.minimum(fanout - self.fanouts[0], 0)
        return np.maximum(np.interp(fanout, self.fanouts, self.lengths) + excess * self.slope, 0)

    def compute_capacitance(self, fanout: Ints) -> Floats:
        return self.compute_length(fanout) * self.capacitance


class LookupTable(NamedTuple):
    """Values in ns or fJ, by load and by slew. An axis that the table lacks has the single index 0."""

    loads: Sequence[float]
    slews: Sequence[float]
    values: Floats

    def resample(self, loads: Sequence[float], slews: Sequence[float]) -> Floats:
        return _build_interpolator(loads, self.loads) @ self.values @ _build_interpolator(slews, self.slews).T

    def interpolate(self, loads: Floats, slews: Floats) -> Floats:
        """Return the value at each pair of an element of `loads` and one of `slews`."""
        (row, next_row, y), (column, next_column, x) = _locate(loads, self.loads), _locate(slews, self.slews)
        low, high = (
            self.values[index, column] * (1 - x) + self.values[index, next_column] * x
            for index in (row, next_row)
        )
        return low + (high - low) * y


class LibertyHeader:
    """One `library` group. Each file of a library has its own units and templates."""

    def __init__(self, group: LibertyGroup) -> None:
        self.group = group
        # The defaults are OpenSTA's.
        self.time_unit_ns = self._parse_unit("time_unit", "1ns", {"fs": 1e-6, "ps": 1e-3, "ns": 1})
        self.capacitance_unit_ff = self._parse_unit("capacitive_load_unit", "1pf", {"ff": 1, "pf": 1e3})
        self._resistance_unit_kohm = self._parse_unit(
            "pulling_resistance_unit", "1ohm", {"ohm": 1e-3, "kohm": 1}
        )
        self._voltage_unit_v = self._parse_unit("voltage_unit", "1v", {"mv": 1e-3, "v": 1})
        self._templates = {template.name: template for template in group.iter_groups("lu_table_template")}
        self._power_templates = {t.name: t for t in group.iter_groups("power_lut_template")}
        self._conditions = group.find_group(
            "operating_conditions", group.get_text("default_operating_conditions")
        )

    @property
    def thresholds(self) -> tuple[Thresholds, ...]:
        """By edge."""
        defaults = {"slew_lower": 20, "output": 50, "slew_upper": 80}
        derate = self.group.get_number("slew_derate_from_library", 1)
        thresholds = []
        for edge in EDGES:
            lower, delay, upper = (
                self.group.get_number(f"{name}_threshold_pct_{edge}", default) / 100
                for name, default in defaults.items()
            )
            if not (0 < lower < delay < upper < 1 and derate > 0):
                raise LibertyError(
                    f"the {edge} thresholds are not in the order 0 < lower < output < upper < 100"
                )
            thresholds.append(Thresholds(lower, delay, upper, derate))
        return tuple(thresholds)

    @property
    def leakage_unit_mw(self) -> float:
        scales = {"fw": 1e-12, "pw": 1e-9, "nw": 1e-6, "uw": 1e-3, "mw": 1, "w": 1e3}
        return self._parse_unit("leakage_power_unit", "", scales)

    def get_supply_voltage(self, supply: str) -> float:
        """Return the volts of `supply` in the `voltage_map`, or else the library's voltage, or else 0."""
        fields = self.group.get_text("voltage_map").replace(",", " ").split()
        voltages = LibertyGroup("voltage_map", "", dict(zip(fields[::2], fields[1::2], strict=False)))
        default = self.group.get_number("nom_voltage")
        default = self._conditions.get_number("voltage", default) if self._conditions else default
        return voltages.get_number(supply, default) * self._voltage_unit_v

    def describe_conditions(self) -> str:
        """Return the default operating conditions' voltage and temperature, or else the nominal ones."""
        conditions = self._conditions or self.group.find_group("operating_conditions") or self.group
        parts = []
        for name, scale, unit in (("voltage", self._voltage_unit_v, "V"), ("temperature", 1, "°C")):
            candidates = [conditions.get_numbers(name), self.group.get_numbers(f"nom_{name}")]
            values = [value for numbers in candidates[:: 1 if self._conditions else -1] for value in numbers]
            parts.append(f"{values[0] * scale:g} {unit}" if values else f"unspecified {name}")
        return ", ".join(parts)

    def compute_derating(self, quantity: str, cell: LibertyGroup | None = None) -> float:
        """Return the factor by which the k-factors scale `quantity` at the default operating conditions."""
        if self._conditions is None:
            return 1.0
        name = cell and cell.get_text("scaling_factors")
        factors = (name and self.group.find_group("scaling_factors", name)) or self.group
        derating = 1.0
        for prefix, variable in (("process", "process"), ("volt", "voltage"), ("temp", "temperature")):
            if coefficient := factors.get_number(f"k_{prefix}_{quantity}"):
                nominal = self.group.get_number(f"nom_{variable}")
                derating *= 1 + coefficient * (self._conditions.get_number(variable, nominal) - nominal)
        return derating

    def get_limit(self, pin: LibertyGroup, attribute: str) -> float:
        """Return a `max_*` attribute of `pin`, or else the library's default for it, in the file's units."""
        return pin.get_number(attribute, self.group.get_number(f"default_{attribute}") or inf)

    def read_wire_loads(self) -> dict[str, WireLoadModel]:
        models = {}
        for group in self.group.iter_groups("wire_load"):
            points = group.get_numbers("fanout_length")
            if len(points) % 2:
                raise LibertyError(f"`fanout_length` of wire_load {group.name} needs a fanout and a length")
            models[group.name] = WireLoadModel()
            if points:
                fanouts, lengths = zip(*sorted(zip(points[::2], points[1::2], strict=True)), strict=True)
                models[group.name] = WireLoadModel(
                    fanouts,
                    lengths,
                    group.get_number("slope"),
                    group.get_number("capacitance")
                    * self.capacitance_unit_ff
                    * self.compute_derating("wire_cap"),
                    group.get_number("resistance")
                    * self._resistance_unit_kohm
                    * self.compute_derating("wire_res"),
                )
        return models

    def read_wire_load_selection(self) -> list[tuple[float, str]]:
        """Return each model that the file selects, with the least cell area for it, in order of area."""
        groups = list(self.group.iter_groups("wire_load_selection"))
        if name := self.group.get_text("default_wire_load_selection"):
            groups = [group for group in groups if group.name == name]
        if len(groups) == 1 and (ranges := groups[0].get_text("wire_load_from_area")):
            fields = [field.strip() for field in ranges.split(",")]
            try:
                return sorted(zip(map(float, fields[::3]), fields[2::3], strict=True))
            except ValueError:
                raise LibertyError("`wire_load_from_area` needs two areas and a model's name") from None
        default = self.group.get_text("default_wire_load")
        return [(0.0, default)] if default else []

    def read_table(self, table: LibertyGroup, derating: float, is_pulse_width: bool = False) -> LookupTable:
        """Return `table` in ns and fF, scaled by `derating`.

        A related pin is an ideal clock, with a slew of 0, except in a pulse-width check, where it is the
        constrained pin itself. Any other variable, such as another output's load, takes its worst value.
        """
        template = self._templates.get(table.name, table)
        return self._read_scaled_table(table, template, self.time_unit_ns * derating, is_pulse_width)

    def read_energy_table(self, table: LibertyGroup, cell: LibertyGroup) -> LookupTable:
        """Return `table`, of an `internal_power` group of `cell`, in fJ."""
        unit_fj = self.capacitance_unit_ff * self._voltage_unit_v**2
        scale = unit_fj * self.compute_derating("internal_power", cell)
        return self._read_scaled_table(table, self._power_templates.get(table.name, table), scale)

    def _read_scaled_table(
        self, table: LibertyGroup, template: LibertyGroup, scale: float, is_pulse_width: bool = False
    ) -> LookupTable:
        axes = [
            (variable, indices)
            for k in "123"
            if (variable := template.get_text(f"variable_{k}"))
            and (indices := table.get_numbers(f"index_{k}") or template.get_numbers(f"index_{k}"))
        ]
        values: Floats = np.array(table.get_numbers("values")) * scale
        if values.size != prod(len(indices) for _, indices in axes):
            raise LibertyError(f"a {table.kind} table does not have the size of its template, {table.name}")
        if any(sorted(set(indices)) != indices for _, indices in axes):
            raise LibertyError(f"the indices of a {table.kind} table do not increase")
        values = values.reshape([len(indices) for _, indices in axes])
        has_slew_axis = any(variable in _SLEW_VARIABLES for variable, _ in axes)
        loads, slews, is_load_first = [0.0], [0.0], True
        for axis, (variable, indices) in reversed(list(enumerate(axes))):
            if variable == _LOAD_VARIABLE:
                loads, is_load_first = [index * self.capacitance_unit_ff for index in indices], True
            elif variable in _SLEW_VARIABLES or (is_pulse_width and not has_slew_axis):
                slews, is_load_first = [index * self.time_unit_ns for index in indices], False
                has_slew_axis = True
            elif variable == "related_pin_transition" and not is_pulse_width:
                values = np.tensordot(values, _build_interpolator([0.0], indices)[0], (axis, 0))
            else:
                values = np.asarray(values.max(axis))
        values = values if is_load_first else values.T
        return LookupTable(loads, slews, np.reshape(values, (len(loads), len(slews))))

    def _parse_unit(self, attribute: str, default: str, scales: Mapping[str, float]) -> float:
        text = self.group.get_text(attribute) or default
        match = re.fullmatch(r"(\d*\.?\d+(?:e[-+]?\d+)?|\d+\.)[\s,]*([a-z]+)", text.lower())
        if not match or match[2] not in scales or not float(match[1]):
            raise LibertyError(f"the unit {text!r} of `{attribute}` is not a multiple of {', '.join(scales)}")
        return float(match[1]) * scales[match[2]]


def _build_interpolator(points: Sequence[float], indices: Sequence[float]) -> Floats:
    """Return the matrix that maps values at `indices` to values at `points`, extrapolating linearly."""
    left, right, fraction = _locate(np.array(points), indices)
    identity = np.eye(len(indices))
    return identity[left] * (1 - fraction[:, None]) + identity[right] * fraction[:, None]


def _locate(points: Floats, indices: Sequence[float]) -> tuple[Ints, Ints, Floats]:
    """Return the ends of the segment of `indices` for each of `points`, and the fraction along it."""
    knots = np.array(indices)
    left = np.searchsorted(knots[1:-1], points)
    if len(knots) == 1:
        return left, left, np.zeros(len(points))
    return left, left + 1, (points - knots[left]) / np.diff(knots)[left]
