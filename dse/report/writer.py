"""The public entry points for the plots and the HTML report."""

from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from dse.errors import InputError
from dse.report.html import render_report
from dse.report.panels import Panel, build_panels
from dse.results.frame import migrate_frame
from dse.results.selection import Choice, choose
from dse.runtime.cache import CacheEntry, compute_digest, compute_source_digest, lock_cache
from dse.runtime.outputs import OutputDirectory

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_HTML_FILE, _IMAGE_FILES = "report.html", ("pareto.png", "pareto.svg", "pareto.pdf")
REPORT_FILES = (_HTML_FILE, *_IMAGE_FILES)


def plot(results: pd.DataFrame, choice: Choice | None = None, names: str | None = None) -> Figure:
    """Return a plot of area, energy and power against speed for `results`, with fronts, limits and `choice`.

    `choice` defaults to that of the study's goal. In a small panel, points are labelled with the column
    `names`, or by default with the options that differ.
    """
    from dse.report.plots import draw_figure

    results = migrate_frame(results)
    return draw_figure(build_panels(results, choice or _try_default_choice(results), names))


def write_report(
    results: pd.DataFrame, out: str | Path, choice: Choice | None = None, *, force: bool = False
) -> list[Path]:
    """Write `report.html`, and the plot as `pareto.png`, `.svg` and `.pdf`, to the directory `out`."""
    output_directory = OutputDirectory(out, force)
    output_directory.require_writable(*REPORT_FILES)
    results = migrate_frame(results)
    choice = choice or _try_default_choice(results)
    panels = build_panels(results, choice)
    files: dict[str, str | bytes] = {
        _HTML_FILE: render_report(results, choice, panels),
        **_render_images(panels),
    }
    return output_directory.write_files(files)


def _render_images(panels: list[Panel]) -> dict[str, bytes]:
    """Return each image file by name. They are cached, since matplotlib would dominate a repeated run."""

    def write_images(directory: Path) -> bool:
        from dse.report.plots import draw_figure, save_figure

        figure = draw_figure(panels)
        for name in _IMAGE_FILES:
            save_figure(figure, directory / name)
        return True

    key = compute_digest(
        compute_source_digest(), version("matplotlib"), [panel.cache_key for panel in panels]
    )
    with lock_cache():
        (entry := CacheEntry("plots", key, bool)).get_or_compute(write_images)
        return {name: (entry.directory / name).read_bytes() for name in _IMAGE_FILES}


def _try_default_choice(results: pd.DataFrame) -> Choice | None:
    # Results for several curves or targets have fronts, but no single choice.
    with suppress(InputError):
        return choose(results)
    return None
