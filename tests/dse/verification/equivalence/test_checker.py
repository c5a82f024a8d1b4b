"""The equivalence check proves the flow's netlists, and fails on each kind of edit to them."""

import json
import random
import re

import pytest
from typer.testing import CliRunner

import dse
from dse.cli.commands import app
from dse.errors import InputError
from dse.flows.asic import liberty_target
from dse.rtl.source import Rtl
from dse.verification.equivalence.checker import check_equivalence
from tests.support.liberty_builder import build_target, format_flop

#: A wide product, a memory, an asynchronous reset, and a duplicate, a constant and an unread register.
DESIGN = Rtl(
    "top",
    """
module multiplier(input clk, input [13:0] a, b, output reg [27:0] product);
  always @(posedge clk) product <= a * b;
endmodule
module top(input clk, rst, en, input [1:0] address, input [13:0] a, b, input [47:0] key,
           output [27:0] y, output [3:0] word, output reg [3:0] count, output reg match, output [2:0] bits);
  reg [3:0] words [0:2];
  reg first, second, one, unread;
  multiplier mul(clk, a, b, y);
  always @(posedge clk, posedge rst) if (rst) count <= 5; else if (en) count <= count + 1;
  always @(posedge clk) begin
    if (en) words[address] <= a[3:0];
    match <= key == 48'h5a3c_96e1_7b2d;
    first <= a[0]; second <= a[0]; one <= 1; unread <= b[0];
  end
  assign word = words[address], bits = {first, second, one};
endmodule""",
)
COMPLEMENTS = {"NAND2": "NOR2", "NOR2": "NAND2", "XOR2": "XNOR2", "XNOR2": "XOR2", "AOI22": "OAI22"}
TOY_CORE = {"curve": "toy-8", "multiplier.word": "4x8", "target": "generic45", "clock": "100 MHz"}


@pytest.fixture(scope="module")
def netlist(tmp_path_factory):
    directory = tmp_path_factory.mktemp("flow")
    liberty_target("generic45").implement_rtl(DESIGN, "small", directory)
    return (directory / "netlist.v").read_text()


def check_netlist(netlist, directory, **options):
    return check_equivalence(
        DESIGN, netlist, liberty_target("generic45").corner_library, directory, **options
    )


def replace_once(netlist, pattern, replacement):
    edited = re.sub(pattern, replacement, netlist, count=1)
    assert edited != netlist
    return edited


def test_check_proves_all_but_wide_product(netlist, tmp_path):
    report = check_netlist(netlist, tmp_path)
    assert report.failures == ()
    assert (report.simulated, report.simulated_count) == (("mul.product[27:1]",), 27)
    # Bit 0 of the product is the same AND gate on both sides.
    scalars = [f"{name}[0]" for name in ("first", "second", "one", "match")]
    words = [f"{name}[3:0]" for name in ("count", "word", "words[0]", "words[1]", "words[2]")]
    assert sorted(report.proved) == sorted([*scalars, *words, "bits[2:0]", "y[27:0]", "mul.product[0]"])


def test_timeout_leaves_cones_unproved(netlist, tmp_path):
    report = check_netlist(netlist, tmp_path, timeout_s=0)
    assert report.passed
    assert report.simulated_count > 27


@pytest.mark.parametrize("seed", range(5))
def test_changed_gate_fails(netlist, tmp_path, seed):
    gate = random.Random(seed).choice(list(re.finditer(rf"  ({'|'.join(COMPLEMENTS)})_X1 ", netlist)))
    edited = netlist[: gate.start(1)] + COMPLEMENTS[gate[1]] + netlist[gate.end(1) :]
    assert not check_netlist(edited, tmp_path).passed


def test_changed_gate_inside_product_fails(netlist, tmp_path):
    edited = replace_once(netlist, r"(FA_X1 .*)\.S\((n\d+)\), \.CO\((n\d+)\)", r"\1.S(\3), .CO(\2)")
    failures = check_netlist(edited, tmp_path).failures
    assert failures
    assert all(failure.startswith("mul.product[") for failure in failures)


def test_difference_on_two_of_all_keys_fails(netlist, tmp_path):
    """Random patterns cannot find it, so the solver must."""
    edited = replace_once(netlist, r"\(key\[20\]\)", "(key[21])")
    assert check_netlist(edited, tmp_path).failures == ("match[0] differs from the RTL",)


@pytest.mark.parametrize(
    ("pattern", "replacement", "failure"),
    [
        (r"(count_reg\[1\] .*\.RN)\(\w+\)", r"\1(1'b1)", "count[1] differs"),
        (r"(words_reg\[1\]\[2\] .*\.CK)\(\w+\)", r"\1(clk)", "words[1][2] differs"),
        (r"(match_reg\[0\] .*\.CK)\(\w+\)", r"\1(en)", "is not clocked by `clk`"),
        (r"match_reg", "other_reg", "match[0] differs"),
        (r"register one\[0\] = 1", "register one[0] = 0", "differs"),
        (r"\nmodule", "\n// merged register unread[0] = first[0]\nmodule", "unread[0] differs"),
        (r"\nmodule", "\n// constant register key[0] = 1\nmodule", "is an input or has a flip-flop"),
        (r"  FA_X1 .*\n", "", "has no driver"),
        (r"(  FA_X1 )(\w+)(.*\n)", r"\g<0>\1twin\3", "has another driver"),
        (r"FA_X1", "FA_X9", "not a usable cell"),
        (r"input \[47:0\] key", "input [48:0] key", "ports differ from the RTL's in key[48]"),
    ],
)
def test_edited_clock_reset_or_structure_fails(netlist, tmp_path, pattern, replacement, failure):
    report = check_netlist(replace_once(netlist, pattern, replacement), tmp_path)
    assert any(failure in line for line in report.failures), report.failures


@pytest.mark.parametrize(("next_state", "function"), [("D", "IQN"), ("!D", "IQ")])
def test_check_proves_inverting_flip_flops_without_clock_gates(tmp_path, next_state, function):
    target = build_target(tmp_path, DFF=format_flop(state=f'next_state : "{next_state}";', function=function))
    target.implement_rtl(DESIGN, "small", tmp_path)
    report = check_equivalence(DESIGN, (tmp_path / "netlist.v").read_text(), target.corner_library, tmp_path)
    assert (report.failures, report.simulated) == ((), ("mul.product[27:1]",))


def test_command_proves_toy_core_and_fails_on_edited_netlist(tmp_path):
    design, path = tmp_path / "toy.toml", tmp_path / "netlist.v"
    design.write_text("".join(f'{key} = "{value}"\n' for key, value in TOY_CORE.items()))
    command = ["check", str(design), "--equivalence", "--jobs", "1"]
    result = CliRunner().invoke(app, [*command, "--json"])
    (report,) = json.loads(result.stdout)
    assert (result.exit_code, report["passed"], report["simulated"]) == (0, True, [])
    assert {"verif_result[0]", "registers.r0[7:0]"} <= set(report["proved"])

    dse.measure(design, netlist=path, jobs=1)
    path.write_text(replace_once(path.read_text(), r"(assign verif_result = )\w+", r"\1start"))
    result = CliRunner().invoke(app, [*command, "--netlist", str(path)])
    assert result.exit_code == 1
    assert "equivalence: FAILED" in result.stdout
    assert "verif_result[0] differs from the RTL" in result.stdout


@pytest.mark.parametrize(
    ("target", "options", "message"),
    [
        ("ecp5-85k", {"equivalence": True}, "not an FPGA"),
        ("generic45", {"netlist": "netlist.v"}, "give both"),
        ("generic45", {"equivalence": True, "netlist": "missing.v"}, "cannot read the netlist missing.v"),
    ],
)
def test_check_rejects_bad_arguments(target, options, message):
    with pytest.raises(InputError, match=message):
        dse.check(TOY_CORE | {"target": target}, **options)
