"""Pareto fronts, and the objectives in which designs are compared."""

from collections.abc import Sequence
from typing import NamedTuple

import moocore
import numpy as np
import pandas as pd

from dse.errors import InputError
from dse.metrics import AREA, ENERGY, OPERATION_ENERGY_METRICS, OPERATION_METRICS, POWER_METRICS
from dse.results.explanation import explain_missing_metric
from dse.results.frame import resolve_metric_column
from dse.results.record import ResultStatus
from dse.study.goal import Goal, resolve_metric_name

#: Rows are alternatives to each other only if they agree in these columns.
GROUP_COLUMNS = ["kind", "curve", "target", "flow"]
MAXIMIZED_METRICS = ("rate_per_s", "clock_mhz")


class Objectives(NamedTuple):
    """The columns of the trade-off among some rows."""

    speed: str
    area: str
    #: One of `POWER_METRICS`, or None if the rows have none.
    energy: str | None

    @property
    def columns(self) -> list[str]:
        return [column for column in self if column]


def pareto_front(
    results: pd.DataFrame, x: str = "latency_us", y: str = AREA, z: str | None = None
) -> pd.DataFrame:
    """Return the `ok` rows of `results` that are not dominated in the metrics `x`, `y` and, if given, `z`.

    A metric is a column or a short name of `[choose]`. Each kind, curve, target and version of the tools has
    a separate front, which is sorted by `x`. A row that lacks one of the metrics is on no front.
    """
    metrics = [resolve_metric_name(name) for name in (x, y, z) if name is not None]
    ok_rows = results[results["status"] == ResultStatus.OK]
    for metric in metrics:
        if (
            metric in POWER_METRICS
            and len(ok_rows)
            and ok_rows.reindex(columns=[metric]).isna().all(axis=None)
        ):
            raise InputError(f"these results have no {explain_missing_metric(ok_rows, metric)}")
    return pd.concat(
        [results.iloc[:0], *(select_nondominated(rows, metrics) for rows in group_rows(results))]
    )


def select_tradeoffs(results: pd.DataFrame, goal: Goal) -> pd.DataFrame:
    """Return the fronts of `results` in speed, area and, where they have it, energy."""
    fronts = (
        select_nondominated(rows, choose_objectives(rows, goal).columns) for rows in group_rows(results)
    )
    return pd.concat([results.iloc[:0], *fronts])


def group_rows(results: pd.DataFrame) -> list[pd.DataFrame]:
    """Return the `ok` rows of `results`, in groups of alternatives."""
    ok_rows = results[results["status"] == ResultStatus.OK]
    return [rows for _, rows in ok_rows.groupby(GROUP_COLUMNS, dropna=False, sort=False)]


def choose_objectives(rows: pd.DataFrame, goal: Goal) -> Objectives:
    """Return the metrics of speed, area and energy that `goal` names and `rows` have, or the defaults."""
    named = [key for key in goal.metrics if key != AREA and rows[key].notna().any()]
    speed = next((key for key in named if key in OPERATION_METRICS), "latency_us")
    # More cores behind a stream raise the rate at the same latency, so latency would rank them as dominated.
    if speed == "latency_us" and has_independent_rate(rows) and not goal.objective.startswith("latency"):
        speed = "rate_per_s"
    energies = [*(key for key in named if key in POWER_METRICS), OPERATION_ENERGY_METRICS.get(speed, ENERGY)]
    energy = next((key for key in energies if rows[key].notna().any()), None)
    return Objectives(speed, resolve_metric_column(rows, AREA), energy)


def has_independent_rate(rows: pd.DataFrame) -> bool:
    """Return whether the rate of one of `rows` is not the reciprocal of its latency, as a stream's is not."""
    # A spreadsheet may have rounded both columns.
    return bool((np.abs(rows["rate_per_s"] * rows["latency_us"] / 1e6 - 1) > 0.01).any())


def select_nondominated(rows: pd.DataFrame, metrics: Sequence[str]) -> pd.DataFrame:
    """Return the Pareto front of `rows`, which are all comparable, in `metrics`, sorted by the first."""
    axes = [resolve_metric_column(rows, metric) for metric in metrics]
    rows = rows.dropna(subset=axes).sort_values([axes[0], "clock_mhz"], kind="stable")
    if rows.empty:
        return rows
    maximise = [axis in MAXIMIZED_METRICS for axis in axes]
    return rows[moocore.is_nondominated(rows[axes].to_numpy(float), maximise=maximise)]
