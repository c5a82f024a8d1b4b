"""Single-port memories as SRAM macros: the choice, the netlist's behaviour, its area and its timing."""

import os
import random

import pytest

from dse.flows.asic import liberty_target
from models.errors import Impossible
from tests.support.asic_bench import (
    assert_reports_confirm,
    needs_icarus,
    needs_opensta,
    run_opensta,
    simulate_netlist,
    sum_cell_areas,
)
from tests.support.macro_builder import build_macro_target, emit_sram, format_macro

MACROS = (
    format_macro(8, 4, 200),
    format_macro(16, 4, 300),
    format_macro(24, 8, 800),
    format_macro(64, 8, 5000),
)


def assert_netlist_is_a_memory(target, directory, depth, width):
    """Compare random accesses with a dictionary. Read data must be unknown where the word was not written."""
    rng, words, cycles, expected = random.Random(depth), {}, [], {}
    for cycle in range(12 * depth):
        enable, write = int(rng.random() < 0.8), rng.getrandbits(1)
        address, data = rng.randrange(depth), rng.getrandbits(width)
        cycles.append({"enable": enable, "write": write, "address": address, "write_data": data})
        if enable and write:
            words[address] = data
        elif enable:
            expected[cycle + 1] = words.get(address)
    inputs = {"enable": 1, "write": 1, "address": (depth - 1).bit_length(), "write_data": width}
    outputs = simulate_netlist(target, directory, inputs, {"read_data": width}, [*cycles, {}])
    assert {cycle: outputs[cycle]["read_data"] for cycle in expected} == expected


@needs_icarus
@pytest.mark.parametrize(
    ("depth", "width", "expected"),
    [
        (5, 3, {"RAM8X4": 1}),
        (24, 8, {"RAM24X8": 1}),
        (37, 4, {"RAM16X4": 2, "RAM8X4": 1}),
        (39, 15, {"RAM16X4": 8, "RAM8X4": 4}),
    ],
)
def test_memory_becomes_the_smallest_tiling(tmp_path, depth, width, expected):
    target, rtl = build_macro_target(tmp_path, *MACROS), emit_sram(depth, width)
    result = target.implement_rtl(rtl, "small", tmp_path)
    assert target.count_macros(rtl) == {"top__ram": expected}
    areas = {"RAM8X4": 200, "RAM16X4": 300, "RAM24X8": 800}
    assert result.macro_area_um2 == sum(areas[name] * count for name, count in expected.items())
    assert result.area_um2 == pytest.approx(sum_cell_areas(target, tmp_path))
    assert_netlist_is_a_memory(target, tmp_path, depth, width)


@needs_icarus
def test_bank_uses_a_power_of_two_of_the_words_of_its_macro(tmp_path):
    target = build_macro_target(tmp_path, MACROS[2])
    assert target.implement_rtl(emit_sram(44, 8), "small", tmp_path).macro_area_um2 == 3 * 800
    assert_netlist_is_a_memory(target, tmp_path, 44, 8)


def test_period_is_that_of_the_slowest_corner_with_the_tied_margin(tmp_path):
    slow_macros = [format_macro(8, 4, 200, access_ns=2.5)]
    target = build_macro_target(tmp_path, MACROS[0], slow_macros=slow_macros)
    result = target.implement_rtl(emit_sram(8, 4), "fast", tmp_path)
    assert 2.5 < result.min_period_ns < 2.55
    assert result.critical_path[0][0] == "ram.macro_word0_bit0"


def test_minimum_period_of_a_macro_at_any_corner_limits_the_clock(tmp_path):
    slow_macros = [format_macro(8, 4, 200, clock="min_period : 3;")]
    target = build_macro_target(tmp_path, MACROS[0], slow_macros=slow_macros)
    assert target.implement_rtl(emit_sram(8, 4), "fast", tmp_path).min_period_ns == 3


@needs_icarus
@needs_opensta
@pytest.mark.skipif("DSE_PDK_DIR" not in os.environ, reason="needs DSE_PDK_DIR")
@pytest.mark.parametrize(("name", "depth", "width"), [("nangate45", 90, 30), ("ihp-sg13g2", 300, 50)])
def test_public_macros_agree_with_opensta(tmp_path, name, depth, width):
    target = liberty_target(name, macros=None)
    result = target.implement_rtl(emit_sram(depth, width), "small", tmp_path)
    assert 0 < result.macro_area_um2 < result.area_um2 == pytest.approx(sum_cell_areas(target, tmp_path))
    reports = [run_opensta(target, tmp_path, corner=corner) for corner, _ in target.corners]
    assert_reports_confirm(reports, result.min_period_ns)
    assert_netlist_is_a_memory(target, tmp_path, depth, width)


def test_memory_without_a_fitting_macro_is_impossible_and_names_its_size(tmp_path):
    with pytest.raises(Impossible, match="of 100 words of 30 bits for top__ram, but the target has none"):
        liberty_target("generic45", macros=None).implement_rtl(emit_sram(100, 30), "small", tmp_path)
    with pytest.raises(Impossible, match=r"100 words of 30 bits .* over 64 of the target's"):
        build_macro_target(tmp_path, MACROS[0]).implement_rtl(emit_sram(100, 30), "small", tmp_path)
