"""What people look at: plots and the HTML report."""

from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from dse.cache import Entry, digest, source_digest
from dse.choice import Choice, choose
from dse.errors import InputError
from dse.files import OutputFolder
from dse.report.html import render
from dse.report.panels import Panel, panels_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FILES = _PLOT, _PAGE = ("pareto.png", "report.html")


def plot(results: pd.DataFrame, choice: Choice | None = None) -> "Figure":
    """Area against latency, with fronts, limits and the choice: by default that of the study's own goal."""
    from dse.report.plots import draw

    return draw(panels_of(results, choice or _own_choice(results)))


def write_report(
    results: pd.DataFrame, out: str | Path, choice: Choice | None = None, *, force: bool = False
) -> list[Path]:
    """Write `pareto.png` and `report.html` in the folder `out`."""
    folder = OutputFolder(out, force)
    folder.claim(*FILES)
    choice = choice or _own_choice(results)
    panels = panels_of(results, choice)
    return [folder.write(_PLOT, _png(panels)), folder.write(_PAGE, render(results, choice, panels))]


def _png(panels: list[Panel]) -> bytes:
    """Cached, since loading matplotlib and drawing take longer than all the rest of a repeated run."""

    def make(folder: Path) -> str:
        from dse.report.plots import draw

        draw(panels).savefig(folder / _PLOT, dpi=130)
        return _PLOT

    entry = Entry(
        "plots", digest(source_digest(), version("matplotlib"), [each.content for each in panels]), str
    )
    return (entry.folder / entry.get(make)).read_bytes()


def _own_choice(results: pd.DataFrame) -> Choice | None:
    # Results of several curves or targets have fronts, but no one choice.
    with suppress(InputError):
        return choose(results)
    return None
