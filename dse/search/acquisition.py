"""Acquisition functions: which core to build next. Cores are identified by their keys in the mappings."""

from collections.abc import Mapping, Sequence

import moocore
import numpy as np
import pandas as pd

from dse.metrics import POWER_METRICS
from dse.results.frame import build_metrics_frame, resolve_metric_column
from dse.results.pareto import MAXIMIZED_METRICS, choose_objectives, select_nondominated
from dse.results.ranking import rank_by_violation, rank_feasible
from dse.results.record import ResultRecord
from dse.study.goal import Goal

type IndexedRecords = Mapping[int, ResultRecord]

#: A core is built only if it is predicted to improve the objective by this fraction.
_MIN_IMPROVEMENT = 0.01


def select_for_goal(
    goal: Goal, built: IndexedRecords, expected: IndexedRecords, optimistic: IndexedRecords
) -> int | None:
    """Return the unbuilt core that is expected to meet `goal` best or, failing that, one that still could.

    `expected` are the posterior means of the unbuilt cores, and `optimistic` their lower confidence bounds.
    """
    built_metrics, optimistic_metrics = _tabulate_ok(built), _tabulate_ok(optimistic)
    incumbent = rank_feasible(built_metrics, goal).head(1)
    for predictions in (_tabulate_ok(expected), optimistic_metrics):
        challenger = rank_feasible(predictions, goal).head(1)
        if len(challenger) and (incumbent.empty or _is_improvement(goal, challenger, incumbent)):
            return challenger.index[0]
    if len(built_metrics) or not optimistic:
        return None
    # No core can meet the goal, so one is built to show the smallest violation.
    if len(optimistic_metrics):
        return rank_by_violation(optimistic_metrics, goal).index[0]
    return min(optimistic, key=lambda index: optimistic[index].metrics["min_period_ns"])


def select_for_front(goal: Goal, known: IndexedRecords, expected: IndexedRecords) -> int | None:
    """Return the core of `expected` that adds the most hypervolume to the Pareto front of `known`.

    The front is in speed and area, and also in energy or power if `goal` names one.
    """
    objectives = choose_objectives(_tabulate_ok({**known, **expected}), goal)
    axes = [key for key in objectives.columns if key in goal.metrics or key not in POWER_METRICS]
    candidates = select_nondominated(_tabulate_ok(expected), axes)
    if candidates.empty:
        return None
    improvements = compute_hypervolume_improvement(candidates, _tabulate_ok(known).dropna(subset=axes), axes)
    return candidates.index[int(improvements.argmax())] if improvements.max() > 0 else None


def compute_hypervolume_improvement(
    candidates: pd.DataFrame, known: pd.DataFrame, axes: Sequence[str]
) -> np.ndarray:
    """Return what each of `candidates` adds to the hypervolume of `known`, in the logarithms of `axes`."""
    signs = np.where(np.isin(axes, MAXIMIZED_METRICS), -1, 1)
    candidate_points, known_points = (
        signs * np.log(rows[list(axes)].to_numpy(float)) for rows in (candidates, known)
    )
    # A reference beyond the worst point lets the extremes of the front contribute too.
    reference = np.vstack([candidate_points, known_points]).max(axis=0) + np.log(2)
    baseline = moocore.hypervolume(known_points, ref=reference) if len(known_points) else 0
    volumes = [
        moocore.hypervolume(np.vstack([known_points, point]), ref=reference) for point in candidate_points
    ]
    return np.array(volumes) - baseline


def _is_improvement(goal: Goal, challenger: pd.DataFrame, incumbent: pd.DataFrame) -> bool:
    column = resolve_metric_column(challenger, goal.objective)
    value, best = challenger[column].iloc[0], incumbent[column].iloc[0]
    return (value - best if goal.maximize else best - value) > _MIN_IMPROVEMENT * value


def _tabulate_ok(records: IndexedRecords) -> pd.DataFrame:
    return build_metrics_frame({index: record for index, record in records.items() if record.is_ok})
