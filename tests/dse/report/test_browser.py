"""The report in headless Chromium, with no network."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

import dse
from dse.results.csv_file import format_csv
from tests.support.results import build_synthetic_results

MARKUP_TEXT = "=1+1 </script><script>document.title='run'</script>"
pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")


def test_report_supports_sort_filter_hover_and_zoom(tmp_path):
    points = [("32x32", 80, 100_000, 100), ("64x64", 1500, 9_000, 100), ("32x64", 110, 60_000, 100)]
    results = build_synthetic_results(*points).assign(study=MARKUP_TEXT, target="nangate45")
    (tmp_path / "results.csv").write_text(format_csv(results))
    assert ",'=1+1" in (tmp_path / "results.csv").read_text()
    report, *_ = dse.write_report(dse.read_results(tmp_path), tmp_path)

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page, page_errors, requests = browser.new_page(offline=True), [], []
        page.on("pageerror", page_errors.append)
        page.on("request", lambda request: requests.append(request.url))
        page.goto(report.as_uri())
        assert page.title() == page.inner_text("h1") == MARKUP_TEXT
        assert page.locator("h2").first.inner_text() == "The choice"
        assert "1,034 kGE" in page.inner_text("h2:has-text('Published') ~ table")

        def read_visible_words():
            return page.locator(".sortable tr:visible td:first-child").all_inner_texts()

        page.click(".sortable th:text-is('area')")
        assert read_visible_words() == ["32x32", "32x64", "64x64"]
        page.click(".sortable th:text-is('area')")
        assert read_visible_words() == ["64x64", "32x64", "32x32"]
        page.fill("input", "X64")
        assert read_visible_words() == ["64x64", "32x64"]

        point = page.locator(".scatterlayer .point").nth(1)
        point.hover(force=True)
        assert "area: 1,500 kGE" in page.wait_for_selector(".hovertext").text_content()
        x_range = "document.querySelector('.plot').layout.xaxis.range"
        before = page.evaluate(x_range)
        page.click(".modebar-btn[data-title='Zoom in']")
        page.wait_for_function(f"{x_range}[0] > {before[0]}")
        page.locator(".legendtoggle").first.click()
        page.wait_for_function("document.querySelector('.plot').data[0].visible === 'legendonly'")
        assert (page_errors, requests) == ([], [report.as_uri()])
