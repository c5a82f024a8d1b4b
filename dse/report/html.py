"""Renders `report.html`, a self-contained page that works offline."""

from collections.abc import Sequence
from html import escape
from importlib.resources import files

import jinja2
import pandas as pd

from dse.metrics import ENERGY, HEADLINE_METRICS, METRICS
from dse.report.panels import RED, Panel, SeriesStyle
from dse.results.frame import convert_to_rows
from dse.results.labels import (
    abbreviate_key,
    extract_breakdowns,
    find_varying_keys,
    format_design_label,
    format_metrics,
    list_headline_metrics,
    pluralize_kind,
)
from dse.results.published import AUTHORS, PUBLISHED_CORES
from dse.results.ranking import rank_feasible
from dse.results.record import ResultSource, ResultStatus
from dse.results.row import PREDICTION_COLUMNS, ResultRow
from dse.results.selection import Choice
from dse.study.schema import OPTIONS

#: Limits that keep the page responsive; `results.csv` has every row.
_MAX_TABLE_ROWS = 500
_MAX_TOOLTIP_POINTS = 12_000
_TOOLTIP_COLUMNS = ["source", *OPTIONS, *HEADLINE_METRICS]
#: A browser draws more points than this faster with WebGL.
_MAX_SVG_POINTS = 2000

_STYLES: dict[SeriesStyle, dict[str, object]] = {
    "measured": {"mode": "markers"},
    "predicted": {"mode": "markers"},
    "front": {"mode": "lines", "line": {"shape": "hv", "width": 1.5}, "hoverinfo": "skip"},
    "predicted front": {
        "mode": "lines",
        "line": {"shape": "hv", "width": 1, "dash": "dot"},
        "hoverinfo": "skip",
    },
    "tradeoff": {"mode": "markers", "hoverinfo": "skip"},
    "chosen": {"mode": "markers"},
    "published": {"mode": "markers"},
}
_MARKERS: dict[SeriesStyle, dict[str, object]] = {
    "measured": {"size": 10},
    "predicted": {"size": 7, "symbol": "circle-open"},
    "tradeoff": {"size": 16, "symbol": "square-open"},
    "chosen": {"size": 22, "symbol": "star-open"},
    "published": {"size": 9, "symbol": "x"},
}


def render_report(results: pd.DataFrame, choice: Choice | None, panels: Sequence[Panel]) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("dse.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    is_measured, is_ok = results["source"] == ResultSource.MEASURED, results["status"] == ResultStatus.OK
    measured, predicted = results[is_measured & is_ok], results[~is_measured & is_ok]
    # A core that could not be predicted is listed too, but not one that is only predicted to miss its clock.
    failed = results[~is_ok & (is_measured | results["min_period_ns"].isna())]
    built = results[is_measured & results["predicted_cycles_mean"].notna()]
    tables = {f"Measured {pluralize_kind(str(kind))}": rows for kind, rows in measured.groupby("kind")}
    if len(predicted):
        feasible = rank_feasible(predicted, choice.goal) if choice else predicted.iloc[:0]
        tables["Predicted cores, not built"] = pd.concat([feasible, predicted.drop(feasible.index)])
    cores = measured[measured["kind"] == "core"]
    curves_and_targets = set(zip(cores["curve"], cores["target"], strict=True))
    return environment.get_template("report.html").render(
        name=next(iter(results["study"].dropna()), "Results"),
        choice=choice,
        breakdowns=extract_breakdowns(choice.row) if choice and choice.row else {},
        energy_notes=measured["energy_note"].dropna().unique(),
        has_energy=measured[ENERGY].notna().any(),
        is_model=results["model_library"].eq(True).any(),
        tools=results["tools"].dropna().unique(),
        plots=[_build_plotly_figure(panel) for panel in panels],
        tables={title: _build_table(rows) for title, rows in tables.items()},
        built=convert_to_rows(built.head(_MAX_TABLE_ROWS)),
        predictions={
            column: METRICS[key]
            for column, key in PREDICTION_COLUMNS.items()
            if results[column].notna().any()
        },
        published={key: cores for key, cores in PUBLISHED_CORES.items() if key in curves_and_targets},
        authors=AUTHORS,
        failed=convert_to_rows(failed.head(_MAX_TABLE_ROWS)),
        failed_count=len(failed),
        metrics=METRICS,
        abbreviate_key=abbreviate_key,
        format_design_label=format_design_label,
        plotly=(files("plotly") / "package_data" / "plotly.min.js").read_text(encoding="utf-8"),
    )


def _build_table(rows: pd.DataFrame) -> dict[str, object]:
    listed_rows = convert_to_rows(rows.head(_MAX_TABLE_ROWS))
    return {
        "keys": [key for key in find_varying_keys(listed_rows) if rows[key].notna().any()],
        "metrics": [METRICS[key] for key in list_headline_metrics(listed_rows)],
        "rows": listed_rows,
        "total": len(rows),
    }


def _build_plotly_figure(panel: Panel) -> dict[str, object]:
    """Return the Plotly figure of `panel`. Plotly interprets HTML tags in all text, so text is escaped."""
    traces = []
    for series in panel.series:
        x, y = panel.compute_coordinates(series)
        style, is_large = _STYLES[series.style], len(x) > _MAX_TOOLTIP_POINTS
        tooltips = (
            None if is_large else list(map(_format_tooltip, convert_to_rows(series.rows[_TOOLTIP_COLUMNS])))
        )
        traces.append(
            {
                "type": "scattergl" if len(x) > _MAX_SVG_POINTS else "scatter",
                "hoverinfo": "x+y" if is_large else "text",
                "text": tooltips,
                **style,
                "x": x,
                "y": y,
                "name": escape(series.name),
                "marker": {**_MARKERS.get(series.style, {}), "color": series.color},
            }
        )
    shapes = [
        {
            "type": "line",
            "name": escape(limit.label),
            "showlegend": True,
            "line": {"color": RED, "dash": "dash", "width": 1},
            **{f"{limit.axis}{end}": panel.compute_position(limit) for end in (0, 1)},
            **{f"{other_axis}{end}": end for end in (0, 1)},
            f"{other_axis}ref": "paper",
        }
        for limit in panel.limits
        for other_axis in ["y" if limit.axis == "x" else "x"]
    ]
    layout = {
        "title": {"text": escape(panel.title)},
        "xaxis": {"type": "log", "minorloglabels": "complete", "title": {"text": panel.x.label}},
        "yaxis": {"type": "log", "minorloglabels": "complete", "title": {"text": panel.y.label}},
        "shapes": shapes,
        "showlegend": True,
        "margin": {"t": 50},
    }
    return {
        "data": traces,
        "layout": layout,
        "config": {"responsive": True, "displaylogo": False, "showSendToCloud": False},
    }


def _format_tooltip(row: ResultRow) -> str:
    metrics = [f"{METRICS[key].label}: {text}" for key, text in format_metrics(row).items()]
    return "<br>".join(map(escape, filter(None, [format_design_label(row), str(row["source"]), *metrics])))
