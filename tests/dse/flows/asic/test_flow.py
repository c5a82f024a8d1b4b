"""Areas are sums over the netlist's text, and periods are OpenSTA's."""

import re

import pytest

from dse.flows.asic import liberty_target
from dse.flows.asic.target import NAMED_LIBRARIES
from dse.rtl.source import Rtl
from tests.support.asic_bench import (
    DATAPATH,
    get_liberty_texts,
    load_target,
    measure_opensta_period,
    needs_opensta,
    split_cells,
    split_without_full_adders,
    sum_cell_areas,
)

RTL = Rtl("top", DATAPATH)


def assert_period_matches_opensta(library, directory, result):
    assert 0.998 < result.min_period_ns / measure_opensta_period(library, directory) < 1.02


@pytest.mark.parametrize(
    ("name", "nand2"), [("generic45", "NAND2_X1"), ("sky130hd", "sky130_fd_sc_hd__nand2_1")]
)
def test_area_equals_sum_of_cell_areas(tmp_path, name, nand2):
    result = load_target(name).implement_rtl(RTL, "fast", tmp_path)
    _, cells = split_cells(*get_liberty_texts(load_target(name)))
    nand2_area = float(re.search(r"\barea\s*:\s*([\d.]+)", cells[nand2])[1])
    assert result.area_um2 == pytest.approx(sum_cell_areas(load_target(name), tmp_path))
    assert result.area_kge == pytest.approx(result.area_um2 / nand2_area / 1000)
    assert sum(result.area_by_unit.values()) == pytest.approx(result.area_kge, abs=1e-4)
    assert not re.search("lpflow|probe", (tmp_path / "netlist.v").read_text())


def test_breakdowns_use_rtl_names(tmp_path):
    result = load_target("generic45").implement_rtl(RTL, "small", tmp_path)
    assert set(result.area_by_unit) == {"(top)", "mul", "file"}
    assert result.area_by_unit["file"] > 6 * 32 * 17 / 3 / 1000  # its flip-flops alone
    names, times = zip(*result.critical_path, strict=True)
    assert names[0] in ("left", "right", "address")
    assert names[-2:] == ("mul", "mul.y")
    assert sum(times) == pytest.approx(result.min_period_ns, abs=1e-3)


@needs_opensta
@pytest.mark.parametrize(
    ("name", "recipe"), [*((name, "fast") for name in NAMED_LIBRARIES[:4]), ("nangate45", "small")]
)
def test_period_matches_opensta(tmp_path, name, recipe):
    assert_period_matches_opensta(
        load_target(name), tmp_path, load_target(name).implement_rtl(RTL, recipe, tmp_path)
    )


@needs_opensta
@pytest.mark.parametrize(
    ("body", "end"),
    [
        ("always @(posedge clk) if (a * b == 77) y <= a;", "y (clock gate)"),
        ("wire r = a * b == 77; always @(posedge clk, posedge r) if (r) y <= 3; else y <= a;", "y"),
        ("always @* y = a * b;", "y"),
    ],
    ids=["clock gate", "asynchronous reset", "ports"],
)
def test_timing_covers_every_endpoint_kind(tmp_path, body, end):
    library = load_target("generic45")
    rtl = Rtl("top", f"module top(input clk, input [7:0] a, b, output reg [7:0] y); {body} endmodule")
    result = library.implement_rtl(rtl, "fast", tmp_path)
    assert_period_matches_opensta(library, tmp_path, result)
    assert result.critical_path[0][0] in "ab"
    assert result.critical_path[-1][0] == end


@needs_opensta
@pytest.mark.parametrize("name", ["generic45", pytest.param("nangate45", marks=pytest.mark.slow)])
def test_library_may_span_files_and_lack_full_adders(tmp_path, name):
    files = split_without_full_adders(load_target(name), tmp_path)
    library = liberty_target(files, dont_use=["AOI22*", "CLKGATE*"])
    result = library.implement_rtl(RTL, "small", tmp_path)
    assert_period_matches_opensta(library, tmp_path, result)
    assert not re.search("FA_|AOI22|CLKGATE", (tmp_path / "netlist.v").read_text())
    assert result.clock_gates == 0


def test_recipes_trade_area_for_period_deterministically(tmp_path_factory):
    def run_recipe(recipe):
        directory = tmp_path_factory.mktemp("run")
        return load_target("generic45").implement_rtl(RTL, recipe, directory), (
            directory / "netlist.v"
        ).read_text()

    (small, _), (targeted, netlist), (fast, _) = map(run_recipe, ("small", "1.4ns", "fast"))
    assert small.area_um2 < targeted.area_um2 < fast.area_um2
    assert fast.min_period_ns < targeted.min_period_ns <= 1.4 < small.min_period_ns
    assert run_recipe("1.4ns") == (targeted, netlist)


def test_generic45_is_close_to_nangate45(tmp_path_factory):
    model, real = (
        load_target(name).implement_rtl(RTL, "fast", tmp_path_factory.mktemp("run"))
        for name in NAMED_LIBRARIES[:2]
    )
    assert model.area_kge == pytest.approx(real.area_kge, rel=0.15)
    assert model.min_period_ns == pytest.approx(real.min_period_ns, rel=0.15)
