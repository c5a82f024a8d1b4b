"""The reference tables of docs/studies.md, from the schema."""

from collections.abc import Iterable
from dataclasses import fields
from functools import partial

from benchmarks.tables.markdown import FragmentBuilders, TableRows
from dse.metrics import METRICS
from dse.results.row import METADATA_COLUMNS
from dse.study.goal import METRIC_ALIASES
from dse.study.parser import SearchBudget
from dse.study.schema import AUTO, OPTIONS, TABLES


def build_option_table(table_name: str) -> TableRows:
    yield ["Key", "Meaning", "Values", "Default"]
    for option in OPTIONS.values():
        if option.table == table_name:
            default = AUTO if option.default is None else str(option.default).lower()
            yield [f"`{option.name}`", option.description, option.describe_values(), default]


def build_search_budget_table() -> TableRows:
    yield ["Key", "Meaning", "Default"]
    for field in fields(SearchBudget):
        yield [f"`{field.name}`", field.metadata["description"], field.default or "no limit"]


def build_metric_column_table() -> TableRows:
    yield ["Column", "Meaning", "Short name", "Units in a constraint"]
    for key, metric in METRICS.items():
        aliases = (alias for alias, aliased_key in METRIC_ALIASES.items() if aliased_key == key)
        yield [f"`{key}`", metric.label, _format_code_list(aliases), _format_code_list(metric.units)]


def build_metadata_column_table() -> TableRows:
    yield ["Column", "Meaning"]
    yield from ([f"`{key}`", meaning] for key, meaning in METADATA_COLUMNS.items())


def _format_code_list(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names if name)


BUILDERS: FragmentBuilders = {
    **{table_name: partial(build_option_table, table_name) for table_name in TABLES},
    "search": build_search_budget_table,
    "metrics": build_metric_column_table,
    "metadata": build_metadata_column_table,
}
