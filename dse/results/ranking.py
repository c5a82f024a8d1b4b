"""Ordering rows of metrics under a goal."""

import numpy as np
import pandas as pd

from dse.metrics import AREA
from dse.results.frame import resolve_metric_column
from dse.study.goal import Constraint, Goal


def rank_feasible(rows: pd.DataFrame, goal: Goal) -> pd.DataFrame:
    """Return the `rows` that meet `goal`, best first. Ties go to the lower clock, as in the paper."""
    objective = resolve_metric_column(rows, goal.objective)
    keys = list(dict.fromkeys([objective, "clock_mhz", resolve_metric_column(rows, AREA), "latency_us"]))
    feasible = rows[(compute_violations(rows, goal.constraints) == 0).all(axis=1) & rows[objective].notna()]
    return feasible.sort_values(keys, ascending=[not goal.maximize] + [True] * (len(keys) - 1), kind="stable")


def rank_by_violation(rows: pd.DataFrame, goal: Goal) -> pd.DataFrame:
    """Return `rows` in ascending order of their total violation of the constraints of `goal`."""
    return rows.iloc[np.argsort(compute_violations(rows, goal.constraints).sum(axis=1), kind="stable")]


def compute_violations(rows: pd.DataFrame, constraints: tuple[Constraint, ...]) -> np.ndarray:
    """Return the relative violation per row and constraint: 0 if it is met, and at most 1.

    A row that lacks the constrained metric gets 1.
    """
    violations = np.zeros((len(rows), len(constraints)))
    for index, constraint in enumerate(constraints):
        values = rows[constraint.metric].to_numpy(float)
        excess = values - constraint.limit if constraint.is_upper_bound else constraint.limit - values
        relative = excess / np.maximum(np.maximum(values, constraint.limit), np.finfo(float).tiny)
        # Metrics have nine significant digits, so a smaller difference is a rounding error.
        violations[:, index] = np.where(relative < 1e-9, 0, np.nan_to_num(relative, nan=1))
    return violations
