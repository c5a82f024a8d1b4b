"""Names and comments from generators, including a user's, reach the Verilog and leave it legal."""

import re
from pathlib import Path

import pytest
from amaranth import ClockDomain, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from dse import Impossible, load_design
from dse.evaluation.elaboration import emit_hardware
from dse.rtl.emit import emit_verilog
from generators.lib.naming import add_comment, define_constant, define_sequential_enum, name_value
from tests.support.bundles import require_programs, run_command
from tests.support.equivalence import prove_emitted_verilog
from tests.support.lint import list_lint_warnings, list_slang_diagnostics

EXAMPLE_VARIANTS = Path(__file__).parents[3] / "examples/variants.py"


class CustomLogic(wiring.Component):
    """Has the logic that `build` adds."""

    operand: In(4)
    mode: In(define_sequential_enum("mode", ["hold", "double", "clear"]))
    result: Out(4)

    def __init__(self, build):
        self._build = build
        super().__init__()

    def elaborate(self, platform):
        m = Module()
        self._build(m, self)
        return m


def add_register_chain(m, ports, signals):
    value = ports.operand ^ ports.mode
    for signal in signals:
        m.d.sync += signal.eq(value)
        value = signal + 1
    m.d.comb += ports.result.eq(value)


def assert_tools_accept(component, directory):
    """Return the Verilog of `component`, which four tools must read, and Yosys prove equivalent."""
    verilog = prove_emitted_verilog(component, directory)
    assert list_lint_warnings(verilog, directory) == []
    assert list_slang_diagnostics(verilog) == []
    assert run_command(directory, "iverilog", "-g2005", "design.v") == "\nstatus 0"
    return verilog


def test_named_values_constants_and_comments_appear_in_the_verilog(tmp_path):
    def build(m, ports):
        offset = define_constant("offset", 5, 4)
        selected = name_value("selected", Mux(ports.mode == 1, ports.operand[1:], offset), "The next value.")
        held = add_comment(Signal(4, name="held"), "The last value.")
        m.d.sync += held.eq(selected ^ ports.operand)
        m.d.comb += ports.result.eq(held)

    verilog = prove_emitted_verilog(CustomLogic(build), tmp_path)
    assert verilog.startswith("/// Has the logic that `build` adds.\nmodule ")
    assert "localparam [1:0] MODE_DOUBLE = 2'd1;\n  localparam [3:0] OFFSET = 4'd5;" in verilog
    assert (
        "/// The next value.\n  wire [3:0] selected = (mode == MODE_DOUBLE) ? {1'b0, operand[3:1]} : OFFSET;"
        in verilog
    )
    assert "/// The last value.\n  output reg  [3:0] result" in verilog


@require_programs("verilator", "iverilog")
def test_comments_are_not_read_as_directives(tmp_path):
    lines = [
        "verilator lint_off WIDTH",
        "synopsys translate_off",
        "/* synthesis translate_off */",
        "*/ assign result = 0; /*",
        "`define result operand",
        '`include "missing.v"',
        "A path that ends in a backslash: C:\\cores\\",
        "Two lines\rwith a carriage return, a tab\t and Grüße",
    ]

    def build(m, ports):
        add_register_chain(m, ports, [add_comment(Signal(4, name="stage"), line) for line in lines])

    component = CustomLogic(build)
    component.__doc__ = "\n".join(lines)
    verilog = assert_tools_accept(component, tmp_path)
    assert verilog.count("`define result operand") == verilog.count("Grüße") == 2


@require_programs("verilator", "iverilog")
def test_keywords_and_illegal_names_become_identifiers(tmp_path):
    names = ["always", "logic", "table", "1st", "a.b", "größe", "clk", "operand", "x1", "x1"]
    component = CustomLogic(lambda m, ports: add_register_chain(m, ports, [Signal(4, name=n) for n in names]))
    declared = re.findall(r"(?m)^  reg \[3:0\] (\w+);", assert_tools_accept(component, tmp_path))
    assert declared[:3] == ["always_value", "logic_value", "table_value"]
    assert len(set(declared)) == len(names)


def add_second_clock_domain(m, ports):
    m.domains.fast = ClockDomain()
    m.d.fast += ports.result.eq(ports.operand)


def add_signed_division(m, ports):
    m.d.comb += ports.result.eq(ports.operand.as_signed() // ports.mode)


@pytest.mark.parametrize(
    ("build", "message"),
    [(add_second_clock_domain, "clock domain fast"), (add_signed_division, "not supported on signed values")],
)
def test_unsupported_construct_is_rejected(build, message):
    with pytest.raises(Impossible, match=message):
        emit_verilog(CustomLogic(build), "top")


@require_programs("verilator")
def test_user_multiplier_has_its_docstring_and_passes_lint(tmp_path):
    design = {
        "curve": "toy-10",
        "extensions": str(EXAMPLE_VARIANTS),
        "multiplier.architecture": "quarter-square",
        "multiplier.word": "10x10",
    }
    verilog = emit_hardware(load_design(design).hardware).verilog
    header = re.search(r"(?m)((?:^///.*\n)+)module ecdsa_core__multiplier ", verilog)[1]
    assert header.startswith("/// QuarterSquare.\n/// a*b = ((a + b)^2 - (a - b)^2) / 4, in one step.\n")
    assert list_lint_warnings(verilog, tmp_path) == []
