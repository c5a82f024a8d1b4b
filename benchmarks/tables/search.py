"""The tables of docs/search.md, from what `benchmarks.search` wrote."""

from functools import partial

import pandas as pd

import dse
from benchmarks.catalog import RESULTS_DIRECTORY
from benchmarks.tables.markdown import FragmentBuilders, TableRows
from benchmarks.tables.result_rows import format_titles
from dse.metrics import METRICS
from dse.results.frame import convert_to_rows
from dse.results.row import PREDICTION_COLUMNS


def build_accuracy_table(file_name: str) -> TableRows:
    yield ["Error in", "Median", "90th percentile", "Largest"]
    results = dse.read_results(RESULTS_DIRECTORY / "search" / file_name)
    for prediction_column, key in PREDICTION_COLUMNS.items():
        if len(errors := (results[prediction_column] / results[key] - 1).abs().dropna()):
            yield [METRICS[key].label, *(f"{errors.quantile(quantile):.1%}" for quantile in (0.5, 0.9, 1))]


def build_engine_table() -> TableRows:
    keys = ("area_kge", "rate_per_s", "energy_nj")
    yield ["Design", *(title for metric in format_titles(keys) for title in (metric, "Predicted"))]
    for row in convert_to_rows(dse.read_results(RESULTS_DIRECTORY / "search/engines.csv")):
        yield [row["study"], *(row[column] for key in keys for column in (key, f"predicted_{key}"))]


def build_front_table() -> TableRows:
    yield ["Search", "Builds", "Share of the true hypervolume"]
    for search, build_count, share in pd.read_csv(RESULTS_DIRECTORY / "search/fronts.csv").to_numpy():
        yield [search, build_count, f"{share:.1%}"]


BUILDERS: FragmentBuilders = {
    "accuracy": partial(build_accuracy_table, "unseen.csv"),
    "energy_accuracy": partial(build_accuracy_table, "unseen-energy.csv"),
    "engine_accuracy": build_engine_table,
    "fronts": build_front_table,
}
