"""Selecting one design under a goal."""

import re
import textwrap
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from dse.errors import InputError, error_context
from dse.metrics import METRICS
from dse.results.budget import compute_budget_us
from dse.results.explanation import (
    describe_better_prediction,
    describe_rows_without_energy,
    explain_infeasibility,
    explain_missing_metric,
    explain_selection,
    find_missing_metrics,
)
from dse.results.frame import convert_to_rows, extract_goal, migrate_frame
from dse.results.pareto import GROUP_COLUMNS
from dse.results.ranking import rank_by_violation, rank_feasible
from dse.results.record import ResultSource, ResultStatus
from dse.results.row import ResultRow
from dse.results.stored_design import StoredDesign
from dse.runtime.ledger import FileKind
from dse.runtime.outputs import OutputFile
from dse.study.design import Design
from dse.study.goal import Goal
from dse.study.schema import KINDS

_SHORTLIST_LENGTH = 4
#: Sorting 100,000 rows with every column is slow, so candidates keep only these.
_RANKING_COLUMNS = [*GROUP_COLUMNS, "source", "verification_products", "energy_note", *METRICS]


@dataclass(frozen=True)
class Choice:
    goal: Goal
    #: The selected row, or None if no row meets the constraints.
    row: ResultRow | None = field(repr=False)
    #: The best rows or, if none meets the constraints, those that violate them least.
    shortlist: pd.DataFrame = field(repr=False)
    reasons: tuple[str, ...]

    @property
    def design(self) -> Design | None:
        """The selected design. No file that its row names is opened or run until it is built."""
        return StoredDesign(self.row) if self.row else None

    def write(self, path: str | Path, *, force: bool = False) -> Path:
        """Write the selected design to the design file `path`, with the reasons as comments."""
        if self.design is None:
            raise InputError(f"there is no design to write. {self.reasons[0]}")
        # TOML allows no control character in a comment.
        summary = re.sub(r"[\x00-\x1f\x7f]", " ", " ".join([f"Goal: {self.goal}.", *self.reasons]))
        comments = "".join(f"# {line}\n" for line in textwrap.wrap(summary, 100))
        text = f"{comments}\n{self.design.to_toml()}"
        return OutputFile(path, FileKind.DESIGN, force).write_content(text)


def choose(
    results: pd.DataFrame, goal: Goal | Mapping[str, object] | None = None, *, mixed: bool = False
) -> Choice:
    """Return the best measured design in `results`: a core, if there are any.

    If `goal` is a mapping, its `[choose]` keys override those of the study that produced `results`.
    Rows of different curves, targets or tool versions are compared only if `mixed` is true.
    """
    results = migrate_frame(results)
    if not isinstance(goal, Goal):
        with error_context("[choose]"):
            goal = extract_goal(results).apply_overrides(goal or {})
    return select_design(results, goal, mixed=mixed, require_metrics=True)


def select_design(
    results: pd.DataFrame, goal: Goal, *, mixed: bool = False, require_metrics: bool = False
) -> Choice:
    """Return the choice of `goal` among `results`, which are in the current format.

    A metric of `goal` that no `ok` row has is an `InputError` if `require_metrics` is true, and
    otherwise a reason why nothing is chosen.
    """
    results = results.reset_index(drop=True)
    kind = next((kind for kind in KINDS if (results["kind"] == kind).any()), "design")
    is_kind = results["kind"] == kind
    candidates = results[_RANKING_COLUMNS][is_kind & (results["status"] == ResultStatus.OK)]
    if not mixed:
        _require_comparable(candidates)
    measured = candidates[candidates["source"] == ResultSource.MEASURED]
    if measured.empty:
        status_counts = results["status"][is_kind].value_counts().head(_SHORTLIST_LENGTH)
        summary = (f"{count:,} × {status}" for status, count in status_counts.items())
        return Choice(goal, None, results.head(0), (f"No {kind} was measured with the status ok.", *summary))
    goal, notes = _convert_rate_to_budget(goal, measured) if kind == "multiplier" else (goal, [])
    if require_metrics and (missing := find_missing_metrics(candidates, goal)):
        metric = explain_missing_metric(candidates, missing[0])
        raise InputError(f"these results have no {metric}; remove it from the goal")
    notes += describe_rows_without_energy(measured, goal)
    if len(candidates) > len(measured):
        notes += describe_better_prediction(results.loc[rank_feasible(candidates, goal).index[:1]], goal)
    ranked = rank_feasible(measured, goal)
    if ranked.empty:
        shortlist = results.loc[rank_by_violation(measured, goal).index[:_SHORTLIST_LENGTH]]
        return Choice(goal, None, shortlist, (*explain_infeasibility(measured, goal), *notes))
    shortlist = results.loc[ranked.index[:_SHORTLIST_LENGTH]]
    reasons = (*explain_selection(shortlist, len(ranked), measured, goal), *notes)
    return Choice(goal, convert_to_rows(shortlist)[0], shortlist, reasons)


def _convert_rate_to_budget(goal: Goal, multipliers: pd.DataFrame) -> tuple[Goal, list[str]]:
    """Return `goal` with its minimum rate as a latency limit on `multipliers`, or a note on why not."""
    if not goal.min_rate or multipliers["curve"].nunique() > 1:
        return goal, []
    if budget_us := compute_budget_us(multipliers, goal.min_rate):
        latency_limit = {"max_mean_latency": f"{budget_us} us"}
        return goal.drop_constraints("rate_per_s").apply_overrides(latency_limit), []
    note = (
        f"The minimum rate of {METRICS['rate_per_s'].format_value(goal.min_rate)} was NOT applied: "
        f"its budget for one multiplication depends on the curve {multipliers['curve'].iloc[0]}, "
        "which cannot be read. Give the budget as max_mean_latency."
    )
    return goal.drop_constraints("rate_per_s"), [note]


def _require_comparable(rows: pd.DataFrame) -> None:
    for column in GROUP_COLUMNS:
        if len(values := rows[column].dropna().unique()) > 1:
            plural = "versions of the library or the tools" if column == "flow" else f"{column}s"
            raise InputError(
                f"the results mix {len(values)} {plural} ({', '.join(values[:4])}); "
                f"keep one with --where {column}={values[0]}, or compare them anyway with --mixed"
            )
