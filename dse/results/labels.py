"""Short descriptions of result rows, for the terminal, the plots and the report."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from dse.metrics import HEADLINE_METRICS, METRICS, infer_area_metric
from dse.results.row import BREAKDOWN_COLUMNS, ResultRow, extract_metrics, parse_breakdown
from dse.study.parser import parse_text
from dse.study.schema import OPTIONS
from dse.study.sources import wrap_in_list

_MAIN_OPTIONS = ("multiplier.architecture", "multiplier.word", "inverter.algorithm", "core.method")
#: The title of the one breakdown whose amounts are not shares of a total.
RATE_BY_CURVE_TITLE = "Verifications a second by curve"
#: The keys whose values are clear without the key's name.
_UNLABELLED_KEYS = ("kind", "curve", "target", "clock", *_MAIN_OPTIONS)


def format_design_label(row: Mapping[str, object], keys: Iterable[str] = OPTIONS) -> str:
    """Return the values of `keys` in `row`, as in `interleaved, 64x128, stages 2, no forwarding`."""
    return ", ".join(_format_setting(key, row[key]) for key in keys if row.get(key) is not None)


def abbreviate_key(key: str) -> str:
    """Return `key` without its table, unless the result would read as the multiplier's."""
    return key if key == "hash.architecture" else key.rpartition(".")[2]


def _format_setting(key: str, value: object) -> str:
    name = abbreviate_key(key)
    if isinstance(value, bool):
        return name if value else f"no {name}"
    if key == "core.fixed_key":
        return f"{name} {str(value)[:10]}…"
    return str(value) if key in _UNLABELLED_KEYS else f"{name} {value}"


def pluralize_kind(kind: str) -> str:
    return "hash units" if kind == "hash" else f"{kind}s"


def format_target_label(cell: str) -> str:
    """Return the name of the target in `cell`, or the names of its Liberty files without directories."""
    table = parse_text(cell) if cell.startswith("{") else None
    names = table.get("name") or table.get("files", []) if isinstance(table, dict) else cell
    return ", ".join(Path(str(name)).name for name in wrap_in_list(names))


def find_varying_keys(rows: Sequence[Mapping[str, object]]) -> list[str]:
    """Return the design keys whose values differ among `rows`, or the main options if none does."""
    keys = ("curve", "target", *OPTIONS, "reset", "bus", "clock")
    varying = [key for key in keys if len({str(row[key]) for row in rows if row.get(key) is not None}) > 1]
    return varying or list(_MAIN_OPTIONS)


def list_headline_metrics(rows: Sequence[ResultRow]) -> list[str]:
    """Return the metrics that a table of `rows` shows. Without a stream, the rate repeats the latency."""
    has_stream = any(row["engine.cores"] for row in rows)
    return [
        key
        for key in HEADLINE_METRICS
        if any(row[key] is not None for row in rows) and (has_stream or key != "rate_per_s")
    ]


def format_metrics(row: ResultRow) -> dict[str, str]:
    """Return each metric that has a value in `row` as text with its unit, by key."""
    return {key: METRICS[key].format_value(value) for key, value in extract_metrics(row).items()}


def extract_breakdowns(row: ResultRow) -> dict[str, list[tuple[str, float]]]:
    """Return the breakdowns of area, cycles, critical path, rate and energy in `row`, by title."""
    area = METRICS[infer_area_metric(extract_metrics(row))]
    titles: tuple[str, ...] = (
        f"Area by unit ({area.unit or area.label})",
        "Cycles by phase",
        "Critical path (ns)",
    )
    titles += (RATE_BY_CURVE_TITLE, "Energy by unit (nJ)", "Energy by phase (nJ)")
    return {
        title: parse_breakdown(str(row[column]))
        for column, title in zip(BREAKDOWN_COLUMNS, titles, strict=True)
        if row.get(column)
    }
