"""Equivalence of netlists that have SRAM macros."""

import re

import pytest

from dse.verification.equivalence.checker import check_equivalence
from tests.support.macro_builder import build_macro_target, emit_sram, format_macro

RTL = emit_sram(20, 6)


@pytest.fixture(scope="module")
def mapped(tmp_path_factory):
    directory = tmp_path_factory.mktemp("macros")
    target = build_macro_target(directory, format_macro(16, 4, 100), format_macro(12, 4, 900))
    target.implement_rtl(RTL, "small", directory)
    return (directory / "netlist.v").read_text(), target.corner_library


def test_every_pin_of_every_macro_is_proved(mapped, tmp_path):
    report = check_equivalence(RTL, *mapped, tmp_path)
    assert (report.failures, report.simulated) == ((), ())
    assert {"ram.macro_word16_bit4.A[3:0]", "ram.macro_word0_bit0.EMA[1:0]"} <= set(report.proved)


@pytest.mark.parametrize(
    ("pattern", "replacement", "message"),
    [
        (r"\.A\(\{([^,]+), ([^,]+)", r".A({\2, \1", r"macro_word\w+\.A\[3:2\] differs"),
        (r"\.EMA\(\{([^,]+), ([^}]+)", r".EMA({\2, \1", r"EMA\[1:0\] differs"),
        (r"\.Q\(\{(.*), (\w+), (\w+)\}", r".Q({\1, \3, \2}", r"read_data\[.*\] differs"),
        (r"(RAM16X4 .*)\.CK\(clk\)", r"\1.CK(write)", r"CK\[0\] differs"),
        ("RAM16X4", "RAM12X4", r"no instance ram\.macro_word\w+ of RAM16X4"),
    ],
    ids=["address", "tie", "read data", "clock", "macro"],
)
def test_miswired_macro_fails(mapped, tmp_path, pattern, replacement, message):
    netlist, library = mapped
    report = check_equivalence(RTL, re.sub(pattern, replacement, netlist, count=1), library, tmp_path)
    assert re.search(message, report.failures[0])
