"""An array's figures are those of its whole netlist, although its core is synthesized once."""

import re
from dataclasses import replace

import pytest

from dse.errors import ToolError
from dse.flows.asic import partitions
from dse.flows.asic.optimization.closure import CornerAnalysis
from dse.flows.asic.stitching import stitch_blocks
from dse.flows.asic.target import NAMED_LIBRARIES
from dse.flows.hierarchy import split_modules
from dse.verification.equivalence.checker import check_equivalence
from tests.support.asic_bench import (
    assert_reports_confirm,
    count_sinks,
    flatten_netlist,
    load_target,
    needs_icarus,
    needs_opensta,
    run_opensta,
    simulate_netlist,
    sum_cell_areas,
)
from tests.support.liberty_builder import build_target, format_clock_gate
from tests.support.toy_array import ARRAY_INPUTS, ARRAY_OUTPUTS, build_toy_array, generate_array_inputs

ARRAY = build_toy_array()


@pytest.fixture(scope="module")
def implemented_array(tmp_path_factory):
    directory = tmp_path_factory.mktemp("array")
    return load_target("generic45").implement_rtl(ARRAY, "fast", directory), directory


def test_netlist_has_the_core_once(implemented_array):
    modules = split_modules((implemented_array[1] / "netlist.v").read_text())
    assert list(modules) == ["ecdsa_core", "top"]
    assert re.findall(r"(?m)^  ecdsa_core (\S+)", modules["top"]) == ["core0", "core1", "\\lane2.core"]
    assert "product_reg" not in modules["top"]


def test_area_counts_every_instance(implemented_array, tmp_path):
    result, directory = implemented_array
    netlist = flatten_netlist(directory, tmp_path)
    assert result.area_um2 == pytest.approx(sum_cell_areas(load_target("generic45"), tmp_path))
    assert result.clock_gates == netlist.count("  CLKGATE") == 4
    assert {"(top)", "cores", "cores.multiplier", "cores.sequencer"} == result.area_by_unit.keys()
    assert sum(result.area_by_unit.values()) == pytest.approx(result.area_kge, abs=1e-4)


@needs_icarus
def test_netlist_simulates_like_the_rtl(implemented_array, tmp_path):
    (tmp_path / "netlist.v").write_text(ARRAY.verilog)
    actual, expected = (
        simulate_netlist(
            load_target("generic45"), path, ARRAY_INPUTS, ARRAY_OUTPUTS, generate_array_inputs(200)
        )
        for path in (implemented_array[1], tmp_path)
    )
    assert actual[2:] == expected[2:]
    assert len({outputs["total"] for outputs in expected}) > 10


@needs_opensta
@pytest.mark.parametrize(
    ("name", "recipe"),
    [
        ("nangate45", "fast"),
        ("ihp-sg13g2", "small"),
        *(
            pytest.param(name, recipe, marks=pytest.mark.slow)
            for name in NAMED_LIBRARIES
            for recipe in ("fast", "small")
        ),
    ],
)
def test_period_and_limits_match_opensta_at_every_corner(tmp_path, name, recipe):
    target = load_target(name)
    result = target.implement_rtl(ARRAY, recipe, tmp_path)
    reports = [
        run_opensta(target, tmp_path, corner=corner, area=result.area_um2) for corner, _ in target.corners
    ]
    assert_reports_confirm(reports, result.min_period_ns)


@needs_opensta
def test_path_from_one_core_to_another_sets_the_period(tmp_path):
    target = load_target("generic45")
    result = target.implement_rtl(build_toy_array("y0 * y0 * y0"), "fast", tmp_path)
    assert_reports_confirm([run_opensta(target, tmp_path, area=result.area_um2)], result.min_period_ns)
    names, times = zip(*result.critical_path, strict=True)
    assert (names[0], names[-1]) == ("core0.multiplier.product", "core1.multiplier.product")
    assert "(top)" in names
    assert sum(times) == pytest.approx(result.min_period_ns, abs=1e-3)


def test_timing_views_equal_the_flat_netlist(tmp_path):
    library = load_target("generic45").corner_library
    corners = library.get_libraries(library.select_wire_load(0, None))
    partition = partitions.partition_design(ARRAY, "small", tmp_path, print)
    partition.synthesize_logic(corners[0])
    core, top = partition.close_blocks(corners, library.tie_cells)
    flat = stitch_blocks(top, [core] * 3)
    views = [view.netlist for view in partition.iterate_timing_views()]
    assert max(CornerAnalysis(view, corners).period for view in views) == CornerAnalysis(flat, corners).period
    assert max(map(len, views)) < len(flat)


def test_fanout_limit_holds_across_the_boundary(tmp_path):
    target = build_target(tmp_path, "default_max_fanout : 3;", ICG=format_clock_gate())
    target.implement_rtl(ARRAY, "small", tmp_path)
    flatten_netlist(tmp_path, tmp_path)
    assert max(count_sinks(tmp_path).values()) == 3


def test_period_recipe_is_met(tmp_path, implemented_array):
    period = round(1.3 * implemented_array[0].min_period_ns, 2)
    result = load_target("generic45").implement_rtl(ARRAY, f"{period}ns", tmp_path)
    assert result.min_period_ns <= period
    assert result.area_um2 < implemented_array[0].area_um2


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("core0(clk,", "core0(start,", "core0 is not clocked by `clk`"),
        ("core0(clk, rst, start, start,", "core0(clk, rst, start, ,", "core0 has unconnected ports: spare"),
    ],
)
def test_unsupported_connection_is_an_error(tmp_path, old, new, message):
    with pytest.raises(ToolError, match=message):
        load_target("generic45").implement_rtl(
            replace(ARRAY, verilog=ARRAY.verilog.replace(old, new)), "small", tmp_path
        )


@pytest.mark.parametrize(
    ("pattern", "replacement", "failure"),
    [
        ("^", "", None),
        ("  XOR2", "  XNOR2", r"ecdsa_core\.\S+ differs"),
        (r"(core1 .*\.b\(\{)(\w+), (\w+)", r"\1\3, \2", r"core1\.b\[7:6\] differs"),
        (r"(core1 .*\.y\(\{)(\w+), (\w+)", r"\1\3, \2", r"total\S+ differs"),
        (r"(core1 \(.*\.clk\()clk", r"\1start", r"core1\.clk\[0\] differs"),
    ],
    ids=["unchanged", "gate of the core", "input pins", "output pins", "clock"],
)
def test_equivalence_covers_core_top_and_connections(
    implemented_array, tmp_path, pattern, replacement, failure
):
    netlist = re.sub(pattern, replacement, (implemented_array[1] / "netlist.v").read_text(), count=1)
    report = check_equivalence(ARRAY, netlist, load_target("generic45").corner_library, tmp_path)
    if failure:
        assert re.match(failure, report.failures[0])
    else:
        assert (report.failures, report.simulated) == ((), ())
        assert {"ecdsa_core.multiplier.product[7:0]", "total[7:0]", "core1.a[7:0]"} <= set(report.proved)
