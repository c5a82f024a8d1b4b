"""The output of the commands, as tables or as JSON. pandas is imported only by the commands that need it."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from rich import box
from rich.console import Console
from rich.filesize import decimal
from rich.table import Column, Table

from dse.metrics import METRICS
from dse.results.labels import (
    RATE_BY_CURVE_TITLE,
    extract_breakdowns,
    find_varying_keys,
    format_design_label,
    format_metrics,
    list_headline_metrics,
    pluralize_kind,
)
from dse.results.record import ResultSource, ResultStatus
from dse.results.row import ResultRow
from dse.runtime.cache import get_cache_directory
from dse.runtime.cache_pruning import CacheUsage

if TYPE_CHECKING:
    import pandas as pd

    from dse.api.check import AnyReport
    from dse.results.selection import Choice
    from dse.verification.equivalence.checker import EquivalenceReport

_MAX_LIST_ITEMS = 20
_PIPE_WIDTH = 160
_PRINTED_METADATA = (
    "energy_error",
    "energy_note",
    "result_range",
    "domain",
    "vectors_passed",
    "recipe",
    "conditions",
    "tools",
    "log",
)


def print_measurement(row: ResultRow, as_json: bool) -> None:
    if as_json:
        return _print_json(row)
    _print_line(f"{row['curve']} {row['kind']} on {row['target']}, clock {row['clock']}", style="bold")
    _print_line(format_design_label(row))
    fields = {METRICS[key].label: text for key, text in format_metrics(row).items()}
    fields |= {key.replace("_", " "): str(row[key]) for key in _PRINTED_METADATA if row[key] is not None}
    _print_table(["status", str(row["status"])], fields.items())
    for title, parts in extract_breakdowns(row).items():
        total = sum(amount for _, amount in parts) or 1
        cells = [
            (name, f"{amount:,g}", f"{amount / total:.0%}" * (title != RATE_BY_CURVE_TITLE))
            for name, amount in parts
        ]
        _print_table([title, "", ""], cells, is_numeric=True)
    _print_line("")
    return _print_model_library_warning([row])


def print_check_reports(reports: Mapping[str, AnyReport], as_json: bool) -> None:
    from dse.cli.campaign_output import format_campaign_report
    from dse.verification.checks import CheckReport
    from dse.verification.equivalence.checker import EquivalenceReport

    if as_json:
        return _print_json(
            [{"vectors": name, "passed": report.passed, **asdict(report)} for name, report in reports.items()]
        )
    for name, report in reports.items():
        if isinstance(report, EquivalenceReport):
            _print_equivalence_report(report)
            continue
        if not isinstance(report, CheckReport):
            for heading, items in format_campaign_report(report):
                _print_line(heading)
                _print_list(items)
            continue
        outcome = "passed" if report.passed else f"{len(report.failures):,} FAILED"
        host = f", {report.rejected_by_host:,} more rejected by the host" if report.rejected_by_host else ""
        _print_line(
            f"{name}: {outcome}; {report.simulated:,} simulated{host}"
            + (f"; longest {report.longest:,} cycles" if report.longest else "")
        )
        _print_list([f"{count:,} skipped: {reason}" for reason, count in report.skipped.items()])
        _print_list(report.failures)
    return None


def _print_equivalence_report(report: EquivalenceReport) -> None:
    outcome = "FAILED" if report.failures else "proved in part" if report.simulated else "proved"
    _print_line(
        f"equivalence: {outcome}; {report.proved_count:,} register and output bits proved, "
        f"{report.simulated_count:,} only simulated"
    )
    _print_list(report.failures)
    if report.simulated:
        _print_line(
            f"Not proved, but equal on {report.pattern_count:,} random patterns (--json lists all cones):"
        )
        _print_list(report.simulated)


def print_dry_run(rows: Sequence[dict[str, object]], as_json: bool) -> None:
    """Print the `rows` of a dry run: each point's settings, `cached` and `impossible`."""
    if as_json:
        return _print_json(rows)
    keys = find_varying_keys(rows)
    for row in rows:
        state = "impossible" if row["impossible"] else "cached" if row["cached"] else "to measure"
        reason = f": {row['impossible']}" if row["impossible"] else ""
        _print_line(f"{state:<12}{format_design_label(row, keys)}{reason}")
    cached_count, impossible_count = (sum(bool(row[key]) for row in rows) for key in ("cached", "impossible"))
    return _print_line(f"{len(rows):,} points: {cached_count:,} cached, {impossible_count:,} impossible")


def print_sweep(results: pd.DataFrame, output_directory: Path, as_json: bool) -> None:
    from dse.results.frame import convert_to_rows, extract_goal
    from dse.results.pareto import select_tradeoffs

    rows = convert_to_rows(results)
    if as_json:
        return _print_json(rows)
    _print_designs("On the front", convert_to_rows(select_tradeoffs(results, extract_goal(results))))
    _print_status_summary(rows)
    _print_model_library_warning(rows)
    return _print_line(f"Wrote results.csv, report.html and the plots in {output_directory}")


def print_exploration(
    results: pd.DataFrame, selection: Choice, output_directory: Path, as_json: bool
) -> None:
    from dse.results.frame import convert_to_rows

    if as_json:
        return print_choice(selection, None, as_json)
    _print_status_summary(convert_to_rows(results))
    print_choice(selection, None, as_json)
    core_files = ", chosen.toml and core/" if selection.row else ""
    return _print_line(f"Wrote results.csv, report.html, the plots{core_files} in {output_directory}")


def print_choice(selection: Choice, design_path: Path | None, as_json: bool) -> None:
    """Print `selection` with its reasons, and `design_path` if the design was written there."""
    from dse.results.frame import convert_to_rows

    if as_json:
        Console(stderr=True).out("\n".join(selection.reasons), highlight=False)
        return _print_json(selection.row)
    _print_line(f"\nGoal: {selection.goal}")
    if row := selection.row:
        _print_line(f"Chosen: {format_design_label(row)}, at {row['clock']}", style="bold")
    _print_list(selection.reasons)
    shortlist = convert_to_rows(selection.shortlist)
    _print_designs("Best designs" if row else "Nearest designs", shortlist)
    _print_model_library_warning(shortlist)
    if row and row["extensions"]:
        _print_line(f"Measuring, checking or exporting this design runs the Python in {row['extensions']}.")
    return _print_line(f"Wrote {design_path}") if design_path else None


def print_export(row: ResultRow, output_directory: Path, as_json: bool) -> None:
    if as_json:
        return _print_json(row)
    if row["status"] != ResultStatus.OK:
        return _print_line(f"Not exported: {_format_failure(row)}")
    _print_designs("Exported", [row])
    _print_model_library_warning([row])
    verilog_path = output_directory / "rtl" / "ecdsa_core.v"
    return _print_line(f"Wrote {output_directory}, with the Verilog in {verilog_path}")


def print_cache_usage(
    usage_by_namespace: Mapping[str, CacheUsage], removed: CacheUsage | None, as_json: bool
) -> None:
    total = CacheUsage(*map(sum, zip(*usage_by_namespace.values(), strict=True)))
    if as_json:
        return _print_json(
            {"folder": str(get_cache_directory()), **total._asdict(), "removed": removed and removed.entries}
        )
    if removed:
        _print_line(f"Removed {removed.entries:,} entries, {decimal(removed.bytes)}")
    _print_line(f"The cache is {get_cache_directory()}")
    usages = {**usage_by_namespace, "all": total}
    cells = [(name, f"{count:,}", decimal(size)) for name, (count, size) in usages.items()]
    return _print_table(["Namespace", "Entries", "Size"], cells, is_numeric=True)


def _print_status_summary(rows: Sequence[ResultRow]) -> None:
    """Print the number of `rows` per kind, source and status, and the reason for each failure."""
    counts: dict[str, Counter[str]] = {}
    failures = []
    for row in rows:
        status = str(row["status"]).partition(":")[0]
        counts.setdefault(f"{pluralize_kind(str(row['kind'])).capitalize()}, {row['source']}", Counter())[
            status
        ] += 1
        if status in (ResultStatus.FAILED, ResultStatus.FAILS_SIMULATION):
            failures.append(f"{format_design_label(row)}: {_format_failure(row)}")
    for title, counter in counts.items():
        _print_line(f"{title}: {', '.join(f'{count:,} {status}' for status, count in counter.items())}")
    _print_list(failures)


def _format_failure(row: ResultRow) -> str:
    return f"{row['status']} (log: {row['log']})" if row["log"] else str(row["status"])


def _print_designs(title: str, rows: Sequence[ResultRow]) -> None:
    if not rows:
        return
    design_keys = find_varying_keys(rows)
    metric_keys = list_headline_metrics(rows)
    cells = [
        [format_design_label(row, design_keys), *(texts.get(key, "") for key in metric_keys)]
        for row, texts in zip(rows, map(format_metrics, rows), strict=True)
    ]
    _print_table([title, *(METRICS[key].label for key in metric_keys)], cells, is_numeric=True)


def _print_model_library_warning(rows: Iterable[ResultRow]) -> None:
    targets = {
        row["target"] for row in rows if row["model_library"] and row["source"] == ResultSource.MEASURED
    }
    for target in targets:
        _print_line(f"{target} is a model library, not a real one; for real figures, --set target=nangate45.")


def _print_table(headers: Sequence[str], rows: Iterable[Sequence[str]], *, is_numeric: bool = False) -> None:
    """Print a table. If `is_numeric`, the columns after the first are right-aligned and never folded."""
    columns = [
        Column(header, justify="right") if is_numeric and index else Column(header, overflow="fold")
        for index, header in enumerate(headers)
    ]
    table = Table(*columns, box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for row in rows:
        table.add_row(*row)
    _create_console().print("", table, sep="")


def _print_list(items: Sequence[str]) -> None:
    for item in items[:_MAX_LIST_ITEMS]:
        _print_line(f"  - {item}")
    if len(items) > _MAX_LIST_ITEMS:
        _print_line(f"  and {len(items) - _MAX_LIST_ITEMS:,} more")


def _print_line(text: str, style: str | None = None) -> None:
    _create_console().print(text, style=style, soft_wrap=True)


def _create_console() -> Console:
    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = _PIPE_WIDTH
    return console


def _print_json(value: object) -> None:
    print(json.dumps(value, indent=2, allow_nan=False))
