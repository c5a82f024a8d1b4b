"""Corners, duplicate cells and the choice of a wire-load model."""

import pytest

from dse.errors import InputError
from dse.flows.asic import liberty_target
from tests.support.asic_bench import count_sinks, implement_datapath, needs_opensta, run_opensta
from tests.support.liberty_builder import (
    build_target,
    format_gate,
    format_library,
    format_wire_load,
    write_library,
)

MODELS = format_wire_load("light", 0.5) + format_wire_load("medium", 1) + format_wire_load("heavy", 4)
SLOW_CONDITIONS = """operating_conditions (ss) { process : 1; voltage : 1.08; temperature : 125; }
    default_operating_conditions : ss; k_temp_cell_rise : 0.01; k_temp_cell_fall : 0.01;"""


def format_selection(threshold):
    ranges = f"wire_load_from_area (0, {threshold}, medium); wire_load_from_area ({threshold}, 1e6, heavy);"
    defaults = "default_wire_load : light; default_wire_load_selection : s;"
    return f"{MODELS} wire_load_selection (s) {{ {ranges} }} {defaults}"


def test_duplicate_cell_points_to_corners(tmp_path):
    files = [write_library(tmp_path, format_library(), name) for name in ("typ.lib", "slow.lib")]
    with pytest.raises(
        InputError, match=r"cell INV is defined twice, in .*typ.lib and in .*slow.lib.*target.corners"
    ):
        liberty_target(files)
    with pytest.raises(InputError, match="cell INV is defined twice"):
        build_target(tmp_path, SECOND=format_gate("INV", 1, "!A"))


@needs_opensta
def test_netlist_meets_clock_and_limits_at_every_corner(tmp_path):
    typical = write_library(tmp_path, format_library("default_max_transition : 0.15;"), "typ.lib")
    slow = write_library(
        tmp_path, format_library(SLOW_CONDITIONS + "default_max_fanout : 12;", XOR2=""), "slow.lib"
    )
    target = liberty_target([typical], corners={"slow": [slow]})
    result = implement_datapath(target, tmp_path, "fast")
    assert result.min_period_ns > 1.8 * run_opensta(target, tmp_path).period_ns
    assert max(count_sinks(tmp_path).values()) <= 12
    assert "XOR2" not in (tmp_path / "netlist.v").read_text()
    assert result.conditions == {
        "corner": "1.2 V, 25 °C",
        "corner slow": "1.08 V, 125 °C",
        "wire_load": "none",
    }


def test_corner_of_other_cells_is_rejected(tmp_path):
    other = write_library(tmp_path, format_library())
    with pytest.raises(InputError, match=r"corner slow has no usable inverter.* in common with target.files"):
        liberty_target("generic45", corners={"slow": [other]})


@needs_opensta
@pytest.mark.parametrize(("threshold", "model"), [(100, "heavy"), (900_000, "medium")])
def test_wire_load_is_selected_by_area(tmp_path, threshold, model):
    assert (
        implement_datapath(build_target(tmp_path, format_selection(threshold)), tmp_path).conditions[
            "wire_load"
        ]
        == model
    )


@needs_opensta
def test_wire_load_follows_area_after_buffering(tmp_path):
    header = "default_max_fanout : 4;"
    area = implement_datapath(build_target(tmp_path, header + format_selection(900_000)), tmp_path).area_um2
    result = implement_datapath(build_target(tmp_path, header + format_selection(area - 1)), tmp_path)
    assert result.conditions["wire_load"] == ("heavy" if result.area_um2 >= area - 1 else "medium")


def test_unknown_wire_load_lists_the_models(tmp_path):
    path = write_library(tmp_path, format_library(MODELS))
    with pytest.raises(
        InputError,
        match=r"no wire-load model 'huge'; set target.wire_load to one of light, medium, heavy, none",
    ):
        liberty_target([path], wire_load="huge")
    bare = write_library(tmp_path, format_library(), "bare.lib")
    with pytest.raises(InputError, match="corner slow has no wire-load model 'light'"):
        liberty_target([path], corners={"slow": [bare]}, wire_load="light")
