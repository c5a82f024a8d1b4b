"""Results as a pandas frame, which has the columns of `results.csv`."""

from collections.abc import Iterable, Mapping

import pandas as pd

from dse.errors import error_context
from dse.metrics import AREA, AREA_METRICS, METRICS, infer_area_metric
from dse.results.record import ResultRecord
from dse.results.row import COLUMNS, INTEGER_COLUMNS, NUMERIC_COLUMNS, ResultRow, flatten_record, parse_pairs
from dse.study.goal import Goal
from dse.study.migrations import FORMAT_VERSION, MIGRATIONS
from dse.study.study import Study


def build_results_frame(records: Iterable[ResultRecord], study: Study | None = None) -> pd.DataFrame:
    """Return a frame with a row for each of `records`. `study` gives its name and goal."""
    return convert_to_frame(flatten_record(record, study) for record in records)


def build_metrics_frame(records: Mapping[int, ResultRecord]) -> pd.DataFrame:
    """Return a column for each metric of `records`, indexed by their keys, for ranking them."""
    metrics = [dict(record.metrics) for record in records.values()]
    return pd.DataFrame(metrics, index=list(records), columns=list(METRICS), dtype=float)


def convert_to_frame(rows: Iterable[ResultRow]) -> pd.DataFrame:
    frame = pd.DataFrame(list(rows), columns=COLUMNS, dtype=object)
    return frame.astype(dict.fromkeys(NUMERIC_COLUMNS, float))


def convert_to_rows(frame: pd.DataFrame) -> list[ResultRow]:
    """Return the rows of `frame` as built-in Python values, with None for a missing value."""
    integer_columns = set(INTEGER_COLUMNS)
    return [
        {
            column: None if pd.isna(value) else round(value) if column in integer_columns else value
            for column, value in zip(frame.columns, values, strict=True)
        }
        for values in frame.to_numpy(object).tolist()
    ]


def migrate_frame(frame: pd.DataFrame) -> pd.DataFrame:
    """Return `frame` in the current format. A row without a version in its `format` column has version 1."""
    # `astype` leaves one block for each column, and pandas warns of an insertion into over 100 blocks.
    frame = frame.copy().assign(
        **{
            column: pd.Series(None, frame.index, dtype=float if column in NUMERIC_COLUMNS else object)
            for column in COLUMNS
            if column not in frame
        }
    )
    versions = frame["format"].fillna(1)
    for added in MIGRATIONS:
        if added.old_value is not None:
            condition = frame[added.condition_key]
            applies = (versions < added.version) & condition.notna() & condition.astype(bool)
            values = frame[added.key].astype(float if added.key in NUMERIC_COLUMNS else object)
            frame[added.key] = values.mask(applies & values.isna(), added.old_value)
    return frame.assign(format=float(FORMAT_VERSION))


def parse_goal_cell(text: str) -> Goal:
    return Goal().apply_overrides(dict(parse_pairs(text)))


def extract_goal(frame: pd.DataFrame) -> Goal:
    """Return the goal of the first study in `frame`, or the default goal if it names none."""
    goals = frame["goal"].dropna()
    with error_context("the goal column"):
        return parse_goal_cell(goals.iloc[0]) if len(goals) else Goal()


def resolve_metric_column(frame: pd.DataFrame, metric: str) -> str:
    """Return the column of `frame` that holds `metric`, which may be the generic `area`."""
    if metric != AREA:
        return metric
    return infer_area_metric([key for key in AREA_METRICS if frame[key].notna().any()])
