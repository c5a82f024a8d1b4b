"""Reading the committed results, and the table layout that several pages share."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache

import dse
from benchmarks.catalog import CORE_BENCHMARKS, RESULTS_DIRECTORY
from benchmarks.tables.markdown import TableRows, format_cell
from dse.metrics import ENERGY, METRICS
from dse.results.frame import convert_to_rows
from dse.results.labels import format_design_label
from dse.results.record import ResultStatus
from dse.results.row import ResultRow, extract_metrics


@cache
def read_rows(name: str) -> list[ResultRow]:
    """Return the rows of `results/<name>`."""
    return convert_to_rows(dse.read_results(RESULTS_DIRECTORY / name))


def get_core_row(name: str) -> ResultRow:
    """Return the row of results/cores for the key `name` of `CORE_BENCHMARKS`."""
    return {row["study"]: row for row in read_rows("cores")}[name]


def get_metric(row: ResultRow, key: str) -> float:
    return extract_metrics(row)[key]


def format_area(row: ResultRow) -> str:
    if row["luts"] is None:
        return f"{format_cell(row['area_kge'])} kGE"
    return f"{row['luts']:,} LUTs, {row['dsps']} DSPs, {row['brams']} BRAMs"


def list_power_metrics(rows: Iterable[ResultRow]) -> list[str]:
    """Return the keys of energy and power, or none if `rows` are on an FPGA or were stored without them."""
    return [ENERGY, "power_mw"] if any(row[ENERGY] is not None for row in rows) else []


def format_titles(metrics: Iterable[str]) -> list[str]:
    titles = (", ".join(filter(None, (METRICS[key].label, METRICS[key].unit))) for key in metrics)
    return [title[0].upper() + title[1:] for title in titles]


def build_study_table(
    rows: Iterable[ResultRow], label_keys: Sequence[str], metrics: Sequence[str]
) -> TableRows:
    """Return the area and `metrics` of the `ok` ones of `rows`, labelled by their values of `label_keys`."""
    return _build_metric_table(rows, lambda row: format_design_label(row, label_keys), metrics)


def build_core_table(names: Iterable[str], metrics: Sequence[str]) -> TableRows:
    """Return the area and `metrics` of the rows `names` of results/cores."""
    return _build_metric_table(
        map(get_core_row, names),
        lambda row: f"`{CORE_BENCHMARKS[str(row['study'])].design_name}` on {row['target']}",
        metrics,
    )


def _build_metric_table(
    rows: Iterable[ResultRow], format_label: Callable[[ResultRow], str], metrics: Sequence[str]
) -> TableRows:
    yield ["Design", "Area", *format_titles(metrics)]
    for row in rows:
        if row["status"] == ResultStatus.OK:
            yield [format_label(row), format_area(row), *(row[key] for key in metrics)]
