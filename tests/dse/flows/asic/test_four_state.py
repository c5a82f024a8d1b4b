"""Netlists propagate no more unknowns than their RTL, in Icarus Verilog."""

import random

import pytest

from dse.flows.asic import liberty_target
from dse.rtl.source import Rtl
from tests.support.asic_bench import needs_icarus, simulate_netlist
from tests.support.bundles import export_test_bundle, run_command
from tests.support.liberty_builder import build_target, format_clock_gate, format_flop

pytestmark = needs_icarus


@pytest.mark.parametrize("seed", range(3))
def test_mapping_masks_unknowns_as_rtl_does(tmp_path, seed):
    """The logic is random and reconvergent, and its input `unknown` is never driven."""
    rng, output_count = random.Random(seed), 60
    nets = [*(f"known[{i}]" for i in range(5)), *(f"unknown[{i}]" for i in range(3))]
    outputs, wires = {f"y{i}": 1 for i in range(output_count)}, []
    for index in range(3 * output_count):
        a, b = (rng.choice(("", "~")) + rng.choice(nets) for _ in "ab")
        expression = rng.choice([f"{a} & {b}", f"{a} | {b}", f"{rng.choice(nets[:5])} ? {a} : {b}"])
        wires.append(f"wire w{index} = {expression};")
        nets.append(f"w{index}")
    verilog = f"""module top(input clk, input [4:0] known, input [2:0] unknown, output {", ".join(outputs)});
        {" ".join(wires)}
        assign {{{", ".join(outputs)}}} = {{{", ".join(nets[-output_count:])}}}; endmodule"""
    target = liberty_target("generic45")

    def simulate_module():
        cycles = [{"known": value} for value in range(32)]
        return simulate_netlist(target, tmp_path, {"known": 5, "unknown": 3}, outputs, cycles)

    (tmp_path / "netlist.v").write_text(verilog)
    expected = simulate_module()
    target.implement_rtl(Rtl("top", verilog), "small", tmp_path)
    for expected_values, values in zip(expected, simulate_module(), strict=True):
        assert {
            name: value for name, value in expected_values.items() if value is not None
        }.items() <= values.items()


def test_unknown_clock_enable_corrupts_register(tmp_path):
    verilog = """module top(input clk, load, unknown, use_unknown, input [3:0] d, output reg [3:0] q);
        always @(posedge clk) if (load | use_unknown & unknown) q <= d; endmodule"""
    target = liberty_target("generic45")
    assert target.implement_rtl(Rtl("top", verilog), "small", tmp_path).clock_gates == 1
    cycles = [{"load": 1, "use_unknown": 0, "d": 3}, {"load": 0, "use_unknown": 1, "d": 12}, {}]
    inputs = {"load": 1, "unknown": 1, "use_unknown": 1, "d": 4}
    assert [row["q"] for row in simulate_netlist(target, tmp_path, inputs, {"q": 4}, cycles)] == [
        None,
        3,
        None,
    ]


@pytest.mark.parametrize(
    "seed", [0, 3, *(pytest.param(seed, marks=pytest.mark.slow) for seed in (1, 2, *range(4, 8)))]
)
def test_core_with_ram_and_compressed_keys_passes_testbench(tmp_path, seed):
    """Odd seeds have an asynchronous reset, and every other pair of seeds has inverting flip-flops."""
    rng = random.Random(seed)
    choices = {
        "curve": ["toy-8-3mod4", "toy-12-3mod4"],
        "multiplier.architecture": ["multiply-then-reduce", "interleaved", "word-serial"],
        "multiplier.word": ["6x6", "16x16"],
        "core.method": ["wnaf", "window", "jsf", "shamir"],
        "core.forwarding": [False, True],
        "core.fused_addend": [False, True],
    }
    settings = {key: rng.choice(values) for key, values in choices.items()}
    settings |= {
        "core.storage": "ram",
        "core.compressed_keys": True,
        "reset": ("sync-high", "async-low")[seed % 2],
    }
    bundle = export_test_bundle(tmp_path / "core", {}, **settings)
    target = liberty_target("generic45")
    if seed & 2:
        cleared = format_flop("DFFR", 20, 'next_state : "D"; clear : "!RN";', "IQN", pins={"RN": ""})
        target = build_target(
            tmp_path, DFF=format_flop(function="IQN"), DFFR=cleared, ICG=format_clock_gate()
        )
    target.implement_rtl(Rtl("ecdsa_core", (bundle / "rtl/ecdsa_core.v").read_text()), "small", tmp_path)
    (tmp_path / "cells.v").write_text(target.cell_models())
    sources = ["tb/testbench.sv", tmp_path / "netlist.v", tmp_path / "cells.v"]
    assert run_command(bundle, "iverilog", "-g2012", "-s", "testbench", "-o", "bench", *sources).endswith(
        "status 0"
    )
    assert "PASSED 4 vectors" in run_command(bundle, "vvp", "-n", "bench", "+vectors=4")
