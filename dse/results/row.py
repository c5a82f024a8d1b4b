"""The flat form of a result, as CSV, JSON and frames hold it: one scalar per column."""

import json
import re
from collections.abc import Iterable, Mapping

from dse.errors import InputError
from dse.metrics import METRICS
from dse.results.record import ResultRecord
from dse.study.migrations import FORMAT_VERSION
from dse.study.parser import DEFAULTS, parse_text
from dse.study.schema import OPTIONS
from dse.study.study import Study

type CellValue = str | int | float | bool | None
type ResultRow = dict[str, CellValue]

#: The keys of the design, in the order of a design file.
SETTING_COLUMNS = ("extensions", *DEFAULTS, *OPTIONS)
#: For a core that `dse explore` built: the column of each prediction, and the predicted metric.
PREDICTION_COLUMNS = {
    f"predicted_{key}": key
    for key in ("area_kge", "luts", "min_period_ns", "cycles_mean", "rate_per_s", "energy_nj", "power_mw")
}
METADATA_COLUMNS = {
    "domain": "The representation of a unit's results: `plain` or `montgomery`",
    "result_range": "The upper bound of a unit's results",
    "verification_products": "For a multiplier, the products per verification that `min_rate` budgets for",
    "area_by_unit": "kGE or LUTs of each unit",
    "cycles_by_phase": "Mean cycles of each phase",
    "rate_by_curve": "For a core with several curves, verifications per second on each",
    "energy_by_unit": "nJ of `energy_nj` in each unit",
    "energy_by_phase": "nJ of `energy_nj` in each phase",
    "energy_error": "The 95% bound on the sampling error of the energies, as a fraction of them",
    "energy_note": "Why a design on a cell library has no energy",
    "critical_path": "Nanoseconds in each unit along the critical path",
    "vectors_passed": "The number of test vectors that passed simulation",
    "recipe": "The selected synthesis recipe",
    "conditions": "Further conditions of the measurement, such as an FPGA's speed grade",
    "model_library": "True if the library is a model and not a real one",
    "tools": "The tools and their versions",
    "flow": "A hash of library, flow and tools; rows that differ in it share no front",
    "log": "The log file of a tool that failed",
    "study": "The study's name",
    "goal": "The study's `[choose]` table",
    "format": "The version of the results format; a file without this column has version 1",
}
COLUMNS = (
    "kind",
    "status",
    "source",
    *(key for key in DEFAULTS if key != "kind"),
    "extensions",
    *OPTIONS,
    *METRICS,
    *PREDICTION_COLUMNS,
    *METADATA_COLUMNS,
)
INTEGER_COLUMNS = (
    *(key for key, metric in METRICS.items() if metric.is_integer),
    "verification_products",
    "vectors_passed",
    "format",
)
NUMERIC_COLUMNS = tuple(dict.fromkeys((*METRICS, *PREDICTION_COLUMNS, *INTEGER_COLUMNS, "energy_error")))
BREAKDOWN_COLUMNS = (
    "area_by_unit",
    "cycles_by_phase",
    "critical_path",
    "rate_by_curve",
    "energy_by_unit",
    "energy_by_phase",
)

_AMOUNT_PATTERN = re.compile(r"-?[0-9]{1,15}(\.[0-9]+)?(e[+-]?[0-9]{1,2})?")


def flatten_record(record: ResultRecord, study: Study | None = None) -> ResultRow:
    """Return `record` with every column, None where one does not apply. `study` gives its name and goal."""
    return {
        **dict.fromkeys(COLUMNS),
        **{
            key: value if isinstance(value, str | int) else format_inline_toml(value)
            for key, value in record.design.settings.items()
        },
        "status": record.status_text,
        "source": record.source.value,
        **record.metrics,
        **{column: record.predicted_metrics.get(key) for column, key in PREDICTION_COLUMNS.items()},
        "domain": record.domain,
        "result_range": record.result_range,
        "verification_products": record.verification_products,
        "area_by_unit": format_pairs(sorted(record.area_by_unit.items(), key=lambda unit: -unit[1])),
        "cycles_by_phase": format_pairs(record.cycles_by_phase.items()),
        "rate_by_curve": format_pairs(record.rate_by_curve.items()),
        "energy_by_unit": _format_energies(sorted(record.energy_by_unit.items(), key=lambda unit: -unit[1])),
        "energy_by_phase": _format_energies(record.energy_by_phase.items()),
        "energy_error": record.energy_error,
        "energy_note": record.energy_note,
        "critical_path": format_pairs(record.critical_path),
        "vectors_passed": record.vectors_passed,
        "recipe": record.recipe,
        "conditions": format_pairs(record.conditions.items()),
        **(record.provenance or {}),  # type: ignore[dict-item]
        "log": str(record.log) if record.log else None,
        "study": study.name if study else None,
        "goal": format_pairs(study.goal.to_table().items()) if study else None,
        "format": FORMAT_VERSION,
    }


def extract_settings(row: ResultRow) -> dict[str, object]:
    """Return the design keys of `row`, as a design file has them. No file that they name is opened."""
    settings: dict[str, object] = {key: row[key] for key in SETTING_COLUMNS if row.get(key) is not None}
    for key, opening_bracket in (("target", "{"), ("extensions", "[")):
        if (text := str(row.get(key))).startswith(opening_bracket):
            settings[key] = parse_text(text)
    return settings


def extract_metrics(row: ResultRow) -> dict[str, float]:
    """Return the metrics that have a value in `row`, by key."""
    return {key: value for key in METRICS if isinstance(value := row.get(key), int | float)}


def format_inline_toml(value: object) -> str:
    """Return `value`, which may nest tables and arrays, as TOML on one line."""
    if isinstance(value, Mapping):
        keys = (key if re.fullmatch(r"[A-Za-z0-9_-]+", key) else format_inline_toml(key) for key in value)
        items = zip(keys, map(format_inline_toml, value.values()), strict=True)
        return "{" + ", ".join(f"{key} = {item}" for key, item in items) + "}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(format_inline_toml, value))}]"
    # A JSON scalar is valid TOML, except that TOML requires DEL to be escaped.
    return json.dumps(value, ensure_ascii=False, default=str).replace("\x7f", r"\u007f")


def format_pairs(pairs: Iterable[tuple[str, object]]) -> str | None:
    """Return `pairs` as one cell, such as `multiplier=31.2; registers=18.4`, or None if there are none."""
    items = (f"{name}={round(value, 3) if isinstance(value, float) else value}" for name, value in pairs)
    return "; ".join(items) or None


def _format_energies(pairs: Iterable[tuple[str, float]]) -> str | None:
    """Return `pairs` as one cell, to five significant digits, since energies span many decades."""
    return format_pairs((name, f"{float(f'{energy:.5g}'):.12g}") for name, energy in pairs)


def parse_pairs(text: str) -> list[tuple[str, str]]:
    """Return the (name, value) pairs of a cell that `format_pairs` wrote. A name may be empty."""
    pairs = [item.strip().rpartition("=") for item in text.split(";")]
    if not all(separator for _, separator, _ in pairs):
        raise InputError(f"{text!r} is not a list of the form name=value; name=value")
    return [(name, value) for name, _, value in pairs]


def parse_breakdown(text: str) -> list[tuple[str, float]]:
    """Return the (name, amount) pairs of a cell of one of `BREAKDOWN_COLUMNS`."""
    pairs = parse_pairs(text)
    for name, amount in pairs:
        if not _AMOUNT_PATTERN.fullmatch(amount):
            raise InputError(f"the amount of {name!r} is {amount!r}, which is not a plain number")
    return [(name, float(amount)) for name, amount in pairs]
