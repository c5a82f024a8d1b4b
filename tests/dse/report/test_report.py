import re
from itertools import combinations

import pandas as pd
import pytest

import dse
from tests.support.results import build_synthetic_results

MARKUP_TEXT = "</script><script>alert(1)</script>"


@pytest.fixture(name="results")
def build_results():
    results = build_synthetic_results(
        ("32x32", 20, 20, 100, {"kind": "multiplier"}),
        ("32x32", 80, 100_000, 100),
        ("64x64", 150, 40_000, 100),
        ("16x32", 50, 200_000, 100, {"source": "predicted"}),
        ("16x16", 40, 900_000, 100, {"status": f"failed: {MARKUP_TEXT}"}),
    )
    return results.assign(study=MARKUP_TEXT, goal="min_rate=1000 /s", model_library=True)


def test_plot_shows_budget_front_and_choice(results):
    multipliers, cores = (
        {line.get_label(): line.get_xydata().tolist() for line in axes.lines}
        for axes in dse.plot(results).axes
    )
    assert multipliers["budget for 1,000/s: 250 ns"][0][0] == pytest.approx(250)
    assert cores["chosen"] == [[1000, 80]]
    assert cores["measured front"] == [[400, 150], [1000, 80]]
    assert cores["multiply-then-reduce, predicted"] == [[2000, 50]]


def test_report_is_self_contained_and_escapes_text(results, tmp_path):
    report, image, *_ = dse.write_report(results.assign(target=MARKUP_TEXT), tmp_path)
    page = report.read_text()
    assert image.read_bytes().startswith(b"\x89PNG")
    assert "<script>alert" not in page
    markup = re.sub(r"(?s)<script>.*?</script>", "", page)
    assert "<h1>&lt;/script&gt;&lt;script&gt;alert(1)&lt;/script&gt;</h1>" in markup
    assert "model library" in markup
    assert "It has the lowest area, 80 kGE" in markup
    assert not re.search("(src|href)=", markup)


def test_image_cache_depends_on_results(results, tmp_path):
    scaled = (results.assign(area_kge=results["area_kge"] * factor) for factor in (1, 2, 1))
    first, changed, repeated = (dse.write_report(frame, tmp_path)[1].read_bytes() for frame in scaled)
    assert first == repeated != changed


def test_report_lists_failures_without_ok_rows(results, tmp_path):
    report, *_ = dse.write_report(results.tail(1), tmp_path)
    assert "Points that are not ok (1)" in report.read_text()


def test_report_includes_svg_and_pdf(results, tmp_path):
    _, _, svg, pdf = dse.write_report(results, tmp_path)
    assert ">Area (kGE)</text>" in svg.read_text()
    assert pdf.read_bytes().startswith(b"%PDF")


def test_signing_goal_selects_signing_axis(results):
    signing = results.assign(sign_us=results["latency_us"] / 4, goal="max_sign=300 us")
    cores = dse.plot(signing).axes[-1]
    assert cores.get_xlabel() == "Signing (µs)"
    assert {line.get_label(): line.get_xydata().tolist() for line in cores.lines}["chosen"] == [[250, 80]]


def test_published_cores_require_matching_target(results):
    def join_line_labels(target):
        return " ".join(line.get_label() for line in dse.plot(results.assign(target=target)).axes[-1].lines)

    assert "published" in join_line_labels("nangate45")
    assert "published" not in join_line_labels("sky130hd")


def test_point_labels_do_not_overlap():
    crowded = build_synthetic_results(*((f"{8 * k}x64", 100 + k / 10, 50_000, 250) for k in range(1, 9)))
    figure = dse.plot(
        pd.concat([crowded, build_synthetic_results(("256x256", 900, 5000, 250))], ignore_index=True)
    )
    figure.draw_without_rendering()
    (axes,) = figure.axes
    assert {"8x64", "256x256"} <= {text.get_text() for text in axes.texts}
    assert not any(
        a.overlaps(b) for a, b in combinations([text.get_window_extent() for text in axes.texts], 2)
    )


def test_missing_label_does_not_shift_other_labels():
    results = build_synthetic_results(
        ("32x32", 80, 90_000, 250), ("64x64", 150, 40_000, 250, {"study": "large"})
    )
    (text,) = dse.plot(results, names="study").axes[0].texts
    assert (text.get_text(), text.xy) == ("large", (160, 150))


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        ("/pdk/cells.lib", "cells.lib"),
        ('{name = "nangate45", dont_use = [], wire_load = "none"}', "nangate45"),
        ('{files = ["/pdk/a.lib", "/pdk/b.lib"], corners = {slow = ["/pdk/slow.lib"]}}', "a.lib, b.lib"),
    ],
)
def test_panel_title_names_library(target, expected):
    (axes,) = dse.plot(build_synthetic_results(("32x32", 80, 1000, 100, {"target": target}))).axes
    assert axes.get_title() == f"P-256 cores on {expected}"


@pytest.fixture(name="energy_results")
def build_energy_results():
    return build_synthetic_results(
        ("32x32", 80, 100_000, 100, {"energy_nj": 9000, "power_mw": 9}),
        ("64x64", 150, 40_000, 100, {"energy_nj": 8000, "power_mw": 20}),
        ("64x32", 160, 50_000, 100, {"energy_nj": 5000, "power_mw": 10}),
        ("32x64", 170, 60_000, 100, {"energy_nj": 6600, "power_mw": 11}),
    ).assign(goal="max_power=15 mW; max_energy=7000 nJ; minimize=energy_nj")


def extract_lines(axes):
    return {line.get_label(): line.get_xydata().tolist() for line in axes.lines}


def test_plot_shows_energy_and_power_with_limits_and_three_objective_front(energy_results):
    figure = dse.plot(energy_results)
    assert [axes.get_ylabel() for axes in figure.axes] == ["Area (kGE)", "Energy (µJ)", "Power (mW)"]
    area, energy, power = map(extract_lines, figure.axes)
    assert (area["chosen"], energy["chosen"], power["chosen"]) == ([[500, 160]], [[500, 5]], [[500, 10]])
    assert (energy["energy ≤ 7,000 nJ"][0][1], power["power ≤ 15 mW"][0][1]) == (7, 15)
    assert energy["measured front"] == [[400, 8], [500, 5]]
    assert area["front in three objectives"] == [[400, 150], [500, 160], [1000, 80]]


def test_report_tabulates_energy_and_power(energy_results, tmp_path):
    page = dse.write_report(energy_results, tmp_path)[0].read_text()
    assert re.search(r"<th>energy</th>\s*<th>power</th>", page)
    assert 'data-value="6600.0">6,600 nJ</td>' in page
    assert "leave out glitches" in page


def test_report_says_why_energy_is_missing(results, tmp_path):
    page = dse.write_report(results.assign(energy_note="no <b> tables"), tmp_path)[0].read_text()
    assert "no energy or power: no &lt;b&gt; tables." in page


def test_engines_with_several_cores_are_plotted_against_rate(results):
    engine = build_synthetic_results(("32x32", 330, 100_000, 100, {"engine.cores": 4, "rate_per_s": 3990}))
    figure = dse.plot(pd.concat([results, engine], ignore_index=True))
    multipliers, cores = map(extract_lines, figure.axes)
    assert figure.axes[1].get_xlabel() == "Rate (/s)"
    assert cores["measured front"] == [[3990, 330], [2500, 150], [1000, 80]]
    assert cores["rate ≥ 1,000/s"][0][0] == 1000
    assert "budget for 1,000/s on 4 cores: 1,000 ns" in multipliers
