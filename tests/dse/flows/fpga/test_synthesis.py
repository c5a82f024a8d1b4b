"""Mapped netlists are simulated with Yosys's cell models and compared with Python's integer arithmetic."""

import operator
import random
import re
import shutil
import subprocess
from importlib.metadata import distribution

import pytest
from amaranth import Module, Mux, signed, unsigned
from amaranth.lib import wiring

from dse.flows.fpga import synthesis
from dse.flows.fpga.ecp5.family import ECP5
from dse.flows.target import Rtl
from dse.rtl.emit import emit

CELL_MODEL_DIRECTORY = distribution("pyosys").locate_file("pyosys/share/lattice")
LUT_MODELS = re.findall(
    r"^module (?:LUT2|LUT4|PFUMX|L6MUX21)\b.*?^endmodule\n",
    (CELL_MODEL_DIRECTORY / "common_sim.vh").read_text(),
    re.M | re.S,
)
INPUT_SHAPES = {
    "a": unsigned(41),
    "b": signed(37),
    "c": unsigned(19),
    "d": signed(6),
    "e": unsigned(2),
    "s": unsigned(1),
}

needs_icarus = pytest.mark.skipif(not shutil.which("iverilog"), reason="needs iverilog")


def format_pins(port, count):
    return ", ".join(f"{port}{index}" for index in reversed(range(count)))


A_PINS, B_PINS, P_PINS = format_pins("A", 18), format_pins("B", 18), format_pins("P", 36)
# Yosys has no model of this cell.
MULTIPLIER_MODEL = f"""
module MULT18X18D(input {A_PINS}, {B_PINS}, {format_pins("C", 18)}, SIGNEDA, SIGNEDB, SOURCEA, SOURCEB,
                  output {P_PINS});
  wire signed [35:0] a = $signed({{SIGNEDA & A17, {A_PINS}}});
  wire signed [35:0] b = $signed({{SIGNEDB & B17, {B_PINS}}});
  assign {{{P_PINS}}} = a * b;
endmodule
"""


def select_value(condition, if_true, if_false):
    return (
        (if_true if condition else if_false)
        if isinstance(condition, int)
        else Mux(condition, if_true, if_false)
    )


def truncate_value(value, width):
    return value % 2**width if isinstance(value, int) else value[:width]


def generate_formula(rng, depth):
    """Return a random expression of `depth` levels, as a function of integers or of Amaranth values."""
    if depth == 0:
        name = rng.choice("aabbcdes")
        return lambda inputs: inputs[name]
    left, right = generate_formula(rng, depth - 1), generate_formula(rng, rng.randrange(depth))
    leaf, shift = generate_formula(rng, 0), rng.randrange(1, 24)
    constant = rng.choice([3, -4, 2**21 - 1, rng.getrandbits(40)])
    compare = rng.choice([operator.lt, operator.le, operator.gt, operator.ge])
    return rng.choice(
        [
            lambda v: left(v) + right(v),
            lambda v: left(v) - right(v),
            lambda v: left(v) - (right(v) << shift),
            lambda v: (left(v) << shift) + right(v) + constant,
            lambda v: -left(v) + (right(v) >> 1),
            lambda v: truncate_value(left(v) + v["a"], shift) - right(v),
            lambda v: left(v) + leaf(v) * v["b"],
            lambda v: left(v) - leaf(v) * constant,
            lambda v: left(v) + select_value(v["s"], right(v), 0),
            lambda v: compare(left(v), right(v)) + v["c"],
        ]
    )


def build_component(formulas, width):
    ports = {name: wiring.In(shape) for name, shape in INPUT_SHAPES.items()}
    ports |= {f"y{index}": wiring.Out(width) for index in range(len(formulas))}

    class FormulaCircuit(wiring.Component):
        def elaborate(self, platform):
            m = Module()
            for index, formula in enumerate(formulas):
                m.d.comb += getattr(self, f"y{index}").eq(formula(vars(self)))
            return m

    return FormulaCircuit(ports)


def generate_stimuli(rng):
    def generate_value(shape):
        bits = rng.choice(
            [0, 1, 2**shape.width - 1, 2 ** (shape.width - 1), *[rng.getrandbits(shape.width)] * 3]
        )
        return bits - (bits >> shape.width - 1 << shape.width) * shape.signed

    return [{name: generate_value(shape) for name, shape in INPUT_SHAPES.items()} for _ in range(60)]


def synthesize_rtl(rtl, directory):
    return synthesis.map_logic(synthesis.map_hard_blocks(rtl, ECP5, directory), ECP5, directory)


def assert_netlist_matches(formulas, width, directory):
    synthesize_rtl(emit(build_component(formulas, width), "top"), directory)
    cases, outputs = generate_stimuli(random.Random(0)), [f"y{index}" for index in range(len(formulas))]
    statements = [
        "".join(
            f"{name} = {INPUT_SHAPES[name].width}'d{value % 2 ** INPUT_SHAPES[name].width}; "
            for name, value in case.items()
        )
        + f'#1 $display("{"%0d " * len(outputs)}", {", ".join(outputs)});'
        for case in cases
    ]
    registers = "".join(f"reg [{shape.width - 1}:0] {name};" for name, shape in INPUT_SHAPES.items())
    (directory / "testbench.v").write_text(
        f"{MULTIPLIER_MODEL} module testbench; {registers}"
        f"wire [{width - 1}:0] {', '.join(outputs)};"
        f"top dut({', '.join(f'.{name}({name})' for name in [*INPUT_SHAPES, *outputs])});"
        f"initial begin {' '.join(statements)} end endmodule"
    )
    (directory / "luts.v").write_text("".join(LUT_MODELS))
    sources = ["testbench.v", "netlist.v", "luts.v", CELL_MODEL_DIRECTORY / "ccu2c_sim.vh"]
    subprocess.run(["iverilog", "-g2012", *sources], cwd=directory, check=True)
    lines = subprocess.run(["vvp", "a.out"], cwd=directory, check=True, capture_output=True, text=True).stdout
    for case, line in zip(cases, lines.splitlines(), strict=True):
        assert list(map(int, line.split())) == [formula(case) % 2**width for formula in formulas], case


@needs_icarus
@pytest.mark.parametrize(
    ("seed", "width"),
    [
        (0, 100),
        (1, 30),
        *(pytest.param(seed, 11 * seed % 97 + 5, marks=pytest.mark.slow) for seed in range(2, 23)),
    ],
)
def test_random_arithmetic_matches_integer_model(tmp_path, seed, width):
    rng = random.Random(seed)
    assert_netlist_matches([generate_formula(rng, depth) for depth in (1, 2, 3, 4) * 3], width, tmp_path)


@needs_icarus
def test_shared_and_repeated_operands_match_integer_model(tmp_path):
    formulas = [
        lambda v: v["a"] + v["b"],
        lambda v: v["a"] + v["b"] - v["c"],
        lambda v: v["a"] - v["a"] + v["d"] + v["d"] + v["d"],
        lambda v: v["b"] * v["b"],
        lambda v: v["e"] * v["b"] - v["d"] * v["a"],
        lambda v: v["a"] >= v["b"],
        lambda v: v["a"] + 1 > v["a"],
    ]
    assert_netlist_matches(formulas, 80, tmp_path)


def count_expression_resources(directory, ports, expression):
    rtl = Rtl("top", f"module top({ports}); assign y = {expression}; endmodule")
    return ECP5.primitives.count_resources(synthesize_rtl(rtl, directory))


@pytest.mark.parametrize(
    ("ports", "expression", "expected_dsps"),
    [
        ("input signed [33:0] a, b, output [67:0] y", "a * b", 4),
        ("input [35:0] a, b, output [35:0] y", "a * b", 3),
        ("input [19:0] a, b, output [39:0] y", "a * b", 1),
        ("input [31:0] a, output [63:0] y", "a * 32'hffff0001", 0),
    ],
)
def test_product_uses_expected_dsp_count(tmp_path, ports, expression, expected_dsps):
    assert count_expression_resources(tmp_path, ports, expression).dsps == expected_dsps


def test_conditional_subtraction_uses_one_lut_per_bit(tmp_path):
    usage = count_expression_resources(
        tmp_path, "input [63:0] a, b, input s, output [63:0] y", "a + (b ^ {64{s}}) + s"
    )
    assert usage.luts == 64
