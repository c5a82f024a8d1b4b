"""Renders panels as static images with matplotlib."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator
from matplotlib.transforms import Bbox

from dse.report.panels import RED, Panel, SeriesStyle

_STYLES: dict[SeriesStyle, dict[str, Any]] = {
    "measured": {"marker": "o", "linestyle": "", "markersize": 7, "markeredgecolor": "white", "zorder": 4},
    "predicted": {"marker": "o", "linestyle": "", "markersize": 5, "markerfacecolor": "none"},
    "front": {"drawstyle": "steps-post", "linewidth": 1.2, "zorder": 3},
    "predicted front": {"drawstyle": "steps-post", "linewidth": 1, "linestyle": ":"},
    "tradeoff": {"marker": "s", "linestyle": "", "markersize": 11, "markerfacecolor": "none", "zorder": 3},
    "chosen": {"marker": "*", "linestyle": "", "markersize": 17, "markerfacecolor": "none", "zorder": 5},
    "published": {"marker": "x", "linestyle": "", "markersize": 7},
}
_PANEL_INCHES = (6.2, 5.4)
_MAX_COLUMNS = 3
#: A series with more points than this is rasterized, even in a vector image.
_MAX_VECTOR_POINTS = 2000
#: The offsets and alignments of a label relative to its point, in order of preference.
_LABEL_ANCHORS = [
    ((x, y), {"ha": "left" if x > 0 else "right", "va": "bottom" if y > 0 else "top"})
    for x, y in ((4, 3), (-4, -3), (4, -3), (-4, 3))
]


def draw_figure(panels: Sequence[Panel]) -> Figure:
    column_count = max(1, min(len(panels), _MAX_COLUMNS))
    row_count = max(1, math.ceil(len(panels) / column_count))
    size = (_PANEL_INCHES[0] * column_count, _PANEL_INCHES[1] * row_count)
    figure = Figure(figsize=size, layout="constrained")
    if not panels:
        figure.text(0.5, 0.5, "No design has the status ok", ha="center")
        return figure
    for index, panel in enumerate(panels, 1):
        _draw_panel(figure.add_subplot(row_count, column_count, index), panel)
    ConstrainedLayoutEngine().execute(figure)
    for axes, panel in zip(figure.axes, panels, strict=True):
        _draw_point_labels(axes, panel)
    return figure


def save_figure(figure: Figure, path: Path) -> None:
    """Write `figure` to `path` reproducibly, with text as text and in fonts that publishers accept."""
    metadata = {".svg": {"Date": None}, ".pdf": {"CreationDate": None}}.get(path.suffix)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "dse", "pdf.fonttype": 42}):
        figure.savefig(path, dpi=150, metadata=metadata)


def _draw_panel(axes: Axes, panel: Panel) -> None:
    axes.set(xscale="log", yscale="log", xlabel=panel.x.label, ylabel=panel.y.label)
    axes.set_title(panel.title, fontsize=11, parse_math=False)
    for series in panel.series:
        style = {"rasterized": len(series.rows) > _MAX_VECTOR_POINTS, **_STYLES[series.style]}
        if series.style == "predicted":
            # Many predicted points must not obscure the measured ones.
            style["alpha"] = min(0.6, 8 / math.sqrt(len(series.rows)))
        axes.plot(*panel.compute_coordinates(series), label=series.name, color=series.color, **style)
    for limit in panel.limits:
        draw_line = axes.axvline if limit.axis == "x" else axes.axhline
        draw_line(panel.compute_position(limit), color=RED, linestyle="--", linewidth=1, label=limit.label)
    axes.margins(0.08)
    for axis in (axes.xaxis, axes.yaxis):
        low, high = axis.get_view_interval()
        steps = (1,) if high > 300 * low else (1, 2, 5) if high > 8 * low else (1, 1.5, 2, 3, 4, 5, 7)
        axis.set_major_locator(LogLocator(subs=steps))
        axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.10g}"))
        axis.set_minor_locator(NullLocator())
    axes.grid(color="#E6E6E6", linewidth=0.7)
    axes.spines[["top", "right"]].set_visible(False)
    legend = axes.legend(fontsize=8, frameon=False, ncols=3, loc="upper center", bbox_to_anchor=(0.5, -0.12))
    for handle in filter(None, legend.legend_handles):
        handle.set_alpha(1)


def _draw_point_labels(axes: Axes, panel: Panel) -> None:
    """Label the points in order of x × y, omitting a label that would overlap a point or a label."""
    points = [
        point
        for series in panel.series
        for point in zip(series.point_labels, *panel.compute_coordinates(series), strict=False)
    ]
    centers = [axes.transData.transform((x, y)) for _, x, y in points]
    occupied = [Bbox([center, center]).padded(3) for center in centers]
    for label, x, y in sorted(points, key=lambda point: point[1] * point[2]):
        for offset, alignment in _LABEL_ANCHORS if label else ():
            text = axes.annotate(label, (x, y), offset, textcoords="offset points", fontsize=7, zorder=6)
            text.set(parse_math=False, in_layout=False, **alignment)
            box = text.get_window_extent()
            if (
                axes.bbox.containsx(box.x0)
                and axes.bbox.containsx(box.x1)
                and not box.count_overlaps(occupied)
            ):
                occupied.append(box)
                break
            text.remove()
