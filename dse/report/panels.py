"""The content of the plots, independent of the library that draws them: a cost against speed, per kind."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path
from typing import Literal

import pandas as pd

from dse.errors import resolve_name
from dse.metrics import AREA_METRICS, ENERGY, METRICS
from dse.results.budget import compute_budget_us
from dse.results.frame import convert_to_frame, convert_to_rows
from dse.results.labels import find_varying_keys, format_design_label, format_target_label, pluralize_kind
from dse.results.pareto import (
    GROUP_COLUMNS,
    MAXIMIZED_METRICS,
    Objectives,
    choose_objectives,
    group_rows,
    has_independent_rate,
    select_nondominated,
)
from dse.results.published import PUBLISHED_CORES
from dse.results.record import ResultSource
from dse.results.selection import Choice
from dse.study.curves import CURVE_SEPARATOR
from dse.study.goal import Goal

#: Okabe and Ito's palette, which colour-blind readers can distinguish.
_PALETTE = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#8C8C00")
RED, _BLACK, _GREY = "#C00000", "#222222", "#888888"
#: The option that determines a point's colour, by kind, in the order of the panels.
_COLOR_KEYS = {
    "multiplier": "multiplier.architecture",
    "inverter": "inverter.algorithm",
    "hash": "hash.architecture",
    "core": "multiplier.architecture",
}
#: The rate from which the paper derives its budget, in verifications per second.
_DEFAULT_RATE = 1000
#: Labels fit only in a panel with at most this many measured points, and with at most this many keys.
_MAX_LABELLED_POINTS, _MAX_LABEL_KEYS = 24, 3
#: For the axes that are not in their metric's unit: the axis's units in one of the metric's.
_AXIS_SCALES = {"ns": 1000, "µJ": 0.001}

type SeriesStyle = Literal[
    "measured", "predicted", "front", "predicted front", "tradeoff", "chosen", "published"
]


@dataclass(frozen=True)
class PlotSeries:
    name: str
    style: SeriesStyle
    color: str
    rows: pd.DataFrame

    @property
    def point_labels(self) -> list[str]:
        """The text beside each point. Only measured points have any."""
        return list(map(str, self.rows["point_label"].fillna(""))) if self.style == "measured" else []


@dataclass(frozen=True)
class LimitLine:
    """A line across a panel, at a `value` in the unit of the metric on `axis`."""

    axis: Literal["x", "y"]
    value: float
    label: str


@dataclass(frozen=True)
class PlotAxis:
    column: str
    unit: str

    @property
    def label(self) -> str:
        name = METRICS[self.column].label
        return f"{name.capitalize()} ({self.unit})" if self.unit else name

    @property
    def scale(self) -> float:
        """The factor from the unit of the metric to that of the axis."""
        return _AXIS_SCALES.get(self.unit, 1)


@dataclass(frozen=True)
class Panel:
    title: str
    x: PlotAxis
    y: PlotAxis
    series: list[PlotSeries]
    limits: list[LimitLine]

    @property
    def cache_key(self) -> object:
        """Everything that a static image of the panel shows, as built-in values."""
        series_keys = [
            (series.name, series.color, self.compute_coordinates(series), series.point_labels)
            for series in self.series
        ]
        return self.title, self.x.label, self.y.label, self.limits, series_keys

    def compute_coordinates(self, series: PlotSeries) -> tuple[list[float], list[float]]:
        """Return the x and the y values of `series`, in the units of the axes."""
        x, y = ((series.rows[axis.column] * axis.scale).tolist() for axis in (self.x, self.y))
        return x, y

    def compute_position(self, limit: LimitLine) -> float:
        """Return the value of `limit` in the unit of its axis."""
        return limit.value * (self.x if limit.axis == "x" else self.y).scale


def build_panels(
    results: pd.DataFrame, choice: Choice | None, label_column: str | None = None
) -> list[Panel]:
    """Return a panel of area for each kind, curve, target and tool version in `results`, with the cores last.

    Panels of energy and of power follow: for the cores or, if there are none, for the units.
    `label_column` holds the labels of the points; by default they are the options that differ.
    """
    goal, has_cores = choice.goal if choice else Goal(), "core" in set(results["kind"])
    # The cores behind a stream share the rate, so each multiplier's budget is that much longer.
    core_count = max(map(float, results["engine.cores"].dropna().unique()), default=1)
    area_panels, energy_panels = [], []
    for kind in _COLOR_KEYS:
        colors, goal_applies = _assign_colors(results, kind), kind == "core" or not has_cores
        for rows in group_rows(results[results["kind"] == kind]):
            # A single inverter or hash unit that all cores share needs no panel.
            if len(rows) == 1 and kind in ("inverter", "hash") and has_cores:
                continue
            rows = rows.assign(point_label=_build_point_labels(rows, label_column))
            objectives = choose_objectives(rows, goal)
            objectives = objectives if goal_applies else objectives._replace(energy=None)
            panel, *other_panels = (
                _build_panel(rows, objectives, column, choice if goal_applies else None, colors)
                for column in _list_cost_columns(objectives)
            )
            if kind == "multiplier" and not any(limit.axis == "x" for limit in panel.limits):
                panel.limits.extend(_build_budget_line(rows, goal.min_rate or _DEFAULT_RATE, core_count))
            area_panels.append(panel)
            energy_panels += other_panels
    return area_panels + energy_panels


def _list_cost_columns(objectives: Objectives) -> list[str]:
    if not objectives.energy:
        return [objectives.area]
    return [objectives.area, ENERGY if objectives.energy == "power_mw" else objectives.energy, "power_mw"]


def _build_panel(
    rows: pd.DataFrame, objectives: Objectives, y_column: str, choice: Choice | None, colors: dict[str, str]
) -> Panel:
    (first_row,), axes = convert_to_rows(rows.head(1)), [objectives.speed, y_column]
    kind, curve, target = (str(first_row[column]) for column in ("kind", "curve", "target"))
    rows = rows.dropna(subset=axes)
    all_series = [
        *_build_series(rows, _COLOR_KEYS[kind], colors, axes),
        *_build_tradeoff_series(rows, objectives),
    ]
    series = [candidate for candidate in all_series if len(candidate.rows)]
    if kind == "core" and axes[0] == "latency_us" and y_column in AREA_METRICS:
        series += _build_published_series(curve, target)
    if choice and choice.row and all(choice.row[column] == first_row[column] for column in GROUP_COLUMNS):
        series.append(PlotSeries("chosen", "chosen", RED, convert_to_frame([choice.row])))
    limits = list(_build_goal_lines(choice.goal, rows, *axes)) if choice else []
    curve_names = CURVE_SEPARATOR.join(Path(name).stem for name in curve.split(CURVE_SEPARATOR))
    title = f"{curve_names} {pluralize_kind(kind)} on {format_target_label(target)}"
    title += " (model library)" if first_row["model_library"] else ""
    axis_units = {"nJ": "µJ"} if kind == "core" else {"µs": "ns"}
    x, y = (PlotAxis(column, axis_units.get(METRICS[column].unit, METRICS[column].unit)) for column in axes)
    return Panel(title, x, y, series, limits)


def _build_point_labels(rows: pd.DataFrame, label_column: str | None) -> pd.Series | None:
    """Return a label for each measured row: its `label_column`, or options that its colour does not show."""
    measured = rows[rows["source"] == ResultSource.MEASURED]
    if len(measured) > _MAX_LABELLED_POINTS:
        return None
    if label_column:
        return measured[resolve_name("column", label_column, measured.columns)]
    measured_rows, color_key = convert_to_rows(measured), _COLOR_KEYS[rows["kind"].iloc[0]]
    keys = [key for key in find_varying_keys(measured_rows) if key not in (color_key, "clock")]
    keys = keys if len(keys) <= _MAX_LABEL_KEYS else ["multiplier.word"]
    return pd.Series([format_design_label(row, keys) for row in measured_rows], measured.index)


def _assign_colors(results: pd.DataFrame, kind: str) -> dict[str, str]:
    """Return a colour for each architecture or algorithm, which is the same in every panel."""
    return dict(zip(sorted(results[_COLOR_KEYS[kind]].dropna().unique()), cycle(_PALETTE)))


def _build_series(
    rows: pd.DataFrame, color_key: str, colors: dict[str, str], axes: list[str]
) -> Iterator[PlotSeries]:
    def trace_front(members: pd.DataFrame) -> pd.DataFrame:
        """Return the front of `members` from the fastest, which is the order that a staircase needs."""
        return select_nondominated(members, axes).iloc[:: -1 if axes[0] in MAXIMIZED_METRICS else 1]

    is_measured = rows["source"] == ResultSource.MEASURED
    for name, color in colors.items():
        is_member = rows[color_key] == name
        yield PlotSeries(name, "measured", color, rows[is_member & is_measured])
        yield PlotSeries(f"{name}, predicted", "predicted", color, rows[is_member & ~is_measured])
    if len(front := trace_front(rows[is_measured])) > 1:
        yield PlotSeries("measured front", "front", _BLACK, front)
    if not is_measured.all():
        yield PlotSeries("predicted front", "predicted front", _GREY, trace_front(rows))


def _build_tradeoff_series(rows: pd.DataFrame, objectives: Objectives) -> Iterator[PlotSeries]:
    """Yield the measured front in three objectives, which is a line in none of its projections."""
    if objectives.energy:
        front = select_nondominated(rows[rows["source"] == ResultSource.MEASURED], objectives.columns)
        yield PlotSeries("front in three objectives", "tradeoff", _GREY, front)


def _build_published_series(curve: str, target: str) -> Iterator[PlotSeries]:
    if cores := PUBLISHED_CORES.get((curve, target)):
        rows = convert_to_frame({**core._asdict(), "source": f"published: {core.design}"} for core in cores)
        yield PlotSeries("published (Knežević et al.)", "published", _BLACK, rows)


def _build_budget_line(multipliers: pd.DataFrame, rate: float, core_count: float) -> Iterator[LimitLine]:
    if budget_us := compute_budget_us(multipliers, rate / core_count):
        cores = f" on {core_count:g} cores" * (core_count > 1)
        label = f"budget for {METRICS['rate_per_s'].format_value(rate)}{cores}: {budget_us * 1000:,.4g} ns"
        yield LimitLine("x", budget_us, label)


def _build_goal_lines(goal: Goal, rows: pd.DataFrame, x_column: str, y_column: str) -> Iterator[LimitLine]:
    for constraint in goal.constraints:
        # A logarithmic axis has no zero.
        if not constraint.limit:
            continue
        if constraint.metric in (x_column, y_column):
            yield LimitLine("y" if constraint.metric == y_column else "x", constraint.limit, str(constraint))
        elif (constraint.metric, x_column) == ("rate_per_s", "latency_us") and not has_independent_rate(rows):
            yield LimitLine("x", 1e6 / constraint.limit, str(constraint))
