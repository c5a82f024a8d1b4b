"""The committed results describe the current designs, and the pages quote them unchanged."""

import pytest

import dse
from benchmarks.catalog import CORE_BENCHMARKS
from benchmarks.tables.headline import HEADLINE_CORES
from benchmarks.tables.markdown import MARKER_PATTERN, fill_markers
from benchmarks.tables.pages import BUILDERS, PAGES
from benchmarks.tables.result_rows import read_rows
from dse.results.row import extract_settings


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page_has_current_generated_text(page):
    text = page.read_text("utf-8")
    assert fill_markers(text, BUILDERS) == text, "run `make docs`"


def test_each_builder_has_exactly_one_marker():
    names = [name for page in PAGES for name in MARKER_PATTERN.findall(page.read_text("utf-8"))]
    assert sorted(names) == sorted(BUILDERS)


@pytest.mark.parametrize("row", read_rows("cores"), ids=lambda row: row["study"])
def test_core_row_describes_current_design(row):
    benchmark = CORE_BENCHMARKS[row["study"]]
    design = benchmark.load_design()
    assert (row["status"], row["source"]) == ("ok", "measured")
    assert dse.load_design(extract_settings(row)) == design
    assert row["cycles_worst"] == design.hardware.plan.cycles_worst
    assert benchmark.design_name not in HEADLINE_CORES or row["cycles_worst"] <= 2.5 * row["cycles_mean"]
