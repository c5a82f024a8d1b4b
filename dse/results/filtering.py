"""The `--where` filter."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from dse.errors import InputError, error_context, resolve_name
from dse.metrics import METRICS
from dse.quantities import COUNT, parse_quantity
from dse.results.cells import parse_text_cell
from dse.results.row import COLUMNS, NUMERIC_COLUMNS, format_inline_toml

_MAX_LISTED_VALUES = 8


def filter_results(results: pd.DataFrame, where: Mapping[str, object]) -> pd.DataFrame:
    """Return the rows of `results` that have each value of `where`, in any valid spelling, in its column."""
    for name, value in where.items():
        column = resolve_name("column", name, COLUMNS)
        text = format_inline_toml(value) if isinstance(value, Mapping | list) else str(value).strip()
        with error_context(f"--where {column}={text}"):
            match_cells = _match_numbers if column in NUMERIC_COLUMNS else _match_text
            results = results[match_cells(results[column], column, text)]
    return results.reset_index(drop=True)


def _match_numbers(cells: pd.Series, column: str, text: str) -> np.ndarray:
    expected, _ = parse_quantity(text, *([METRICS[column].units] if column in METRICS else []), COUNT)
    # Metrics are stored with nine significant digits.
    matches = np.isclose(cells, expected, rtol=1e-8, atol=0)
    if not matches.any():
        values = [f"{value:.9g}" for value in cells.dropna().unique()]
        listed = ", ".join(values[:_MAX_LISTED_VALUES]) + ", …" * (len(values) > _MAX_LISTED_VALUES)
        raise InputError(f"no row has this value; the column has {listed or 'no values'}")
    return matches


def _match_text(cells: pd.Series, column: str, text: str) -> np.ndarray:
    values = {str(value): value for value in cells.dropna().unique()}
    if text not in values:
        text = str(parse_text_cell(column, text))
    return (cells == values[text if text in values else resolve_name(column, text, values)]).to_numpy()
