"""The sentences that explain a choice."""

from collections.abc import Iterator

import pandas as pd

from dse.metrics import ENERGY, METRICS, POWER_METRICS
from dse.results.frame import convert_to_rows, resolve_metric_column
from dse.results.labels import find_varying_keys, format_design_label, format_metrics
from dse.results.ranking import compute_violations, rank_feasible
from dse.results.record import ResultSource
from dse.study.goal import Constraint, Goal


def explain_selection(
    shortlist: pd.DataFrame, feasible_count: int, measured: pd.DataFrame, goal: Goal
) -> Iterator[str]:
    """Yield why the first row of `shortlist` won among `measured`, the runner-up, and binding constraints."""
    metric = METRICS[resolve_metric_column(measured, goal.objective)]
    rows = convert_to_rows(shortlist.head(2))
    best, *runner_up_values = shortlist[metric.key].head(2)
    candidates = f"{len(measured):,} measured {rows[0]['kind']}{'s' * (len(measured) > 1)}"
    if goal.constraints:
        subset = f"{feasible_count:,} among " * (feasible_count < len(measured))
        candidates = f"the {subset}{candidates} with {_format_constraints(goal)}"
    yield f"It has the {goal.superlative} {metric.label}, {metric.format_value(best)}, of {candidates}."
    for value in runner_up_values:
        text = "the same, but no lower clock" if value == best else metric.format_value(value)
        difference = f" ({value / best - 1:+.1%})" if best and value != best else ""
        yield f"Next came {format_design_label(rows[1], find_varying_keys(rows))}, with {text}{difference}."
    for constraint in goal.constraints:
        relaxed_best = _rank_without(constraint, measured, goal)[metric.key].iloc[0]
        if relaxed_best != best:
            yield f"{constraint} binds: without it, {metric.format_value(relaxed_best)} would win."


def explain_infeasibility(measured: pd.DataFrame, goal: Goal) -> Iterator[str]:
    """Yield that no row of `measured` meets `goal`, and the best value for each binding constraint."""
    kind = measured["kind"].iloc[0]
    if missing := find_missing_metrics(measured, goal):
        names = " or ".join(explain_missing_metric(measured, metric) for metric in missing)
        yield f"No measured {kind} with the status ok has a value for {names}."
        return
    yield f"No measured {kind} has {_format_constraints(goal)}."
    for constraint in goal.constraints:
        relaxed = _rank_without(constraint, measured, goal).dropna(subset=constraint.metric)
        values = (relaxed if len(relaxed) else measured)[constraint.metric]
        metric = METRICS[constraint.metric]
        best = metric.format_value(values.min() if constraint.is_upper_bound else values.max())
        if len(relaxed) and len(goal.constraints) > 1:
            yield f"{constraint} binds: the best that meets the other constraints has {best}."
        elif compute_violations(measured, (constraint,)).all():
            yield f"{constraint} binds: the best has {best}."


def describe_better_prediction(best: pd.DataFrame, goal: Goal) -> Iterator[str]:
    """Yield a note if `best`, which has at most one row, is a prediction. A prediction is never chosen."""
    objective = resolve_metric_column(best, goal.objective)
    for row in convert_to_rows(best[best["source"] == ResultSource.PREDICTED]):
        yield (
            f"A core that was not built is predicted to meet the goal with {format_metrics(row)[objective]}: "
            f"{format_design_label(row)}, at {row['clock']}. "
            "`dse explore` with this goal and enough builds measures it."
        )


def find_missing_metrics(rows: pd.DataFrame, goal: Goal) -> list[str]:
    """Return the metrics of `goal` for which none of `rows` has a value."""
    metrics = dict.fromkeys(goal.metrics)
    return [metric for metric in metrics if rows[resolve_metric_column(rows, metric)].isna().all()]


def explain_missing_metric(rows: pd.DataFrame, metric: str) -> str:
    """Return `metric`, which the `ok` `rows` lack, followed by the cause if they have no energy at all."""
    rows = rows.reindex(columns=[ENERGY, "energy_note", "area_kge", "luts"])
    if metric not in POWER_METRICS or rows[ENERGY].notna().any():
        return metric
    if len(notes := rows["energy_note"].dropna()):
        return f"{metric} ({notes.iloc[0]})"
    if rows["area_kge"].notna().any():
        return f"{metric} (the version that stored them did not measure energy; run the study again)"
    return f"{metric} (it comes from the power tables of a cell library, and the target is not one)"


def describe_rows_without_energy(measured: pd.DataFrame, goal: Goal) -> Iterator[str]:
    """Yield a note if only some of `measured` have the energy that `goal` needs."""
    metric = next((key for key in goal.metrics if key in POWER_METRICS), None)
    lacking = measured[measured[ENERGY].isna()]
    if metric and 0 < len(lacking) < len(measured):
        yield (
            f"{len(lacking):,} of the {len(measured):,} measured designs could not be ranked: "
            f"they have no {explain_missing_metric(lacking, metric)}."
        )


def _rank_without(constraint: Constraint, rows: pd.DataFrame, goal: Goal) -> pd.DataFrame:
    return rank_feasible(rows, goal.apply_overrides({constraint.key: "none"}))


def _format_constraints(goal: Goal) -> str:
    return " and ".join(map(str, goal.constraints))
