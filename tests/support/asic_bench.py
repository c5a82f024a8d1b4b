"""Helpers for the tests of the Liberty flow: targets, and the external tools that check a netlist."""

import json
import os
import random
import re
import shutil
import subprocess
from collections import Counter
from typing import NamedTuple

import pytest

from dse.flows.asic import liberty_target
from dse.rtl.source import Rtl
from dse.runtime.subprocesses import run_yosys

needs_icarus = pytest.mark.skipif(not shutil.which("iverilog"), reason="needs Icarus Verilog")
needs_opensta = pytest.mark.skipif(not shutil.which("sta"), reason="needs OpenSTA")

#: A small datapath with a product, a sum, a comparison, a memory, and gated and reset registers.
DATAPATH = """
module multiplier(input clk, input en, input [15:0] a, b, input [31:0] c, output reg [32:0] y);
  always @(posedge clk) if (en) y <= a * b + c;
endmodule
module store(input clk, input we, input [2:0] wa, ra, input [31:0] d, output [31:0] q);
  reg [31:0] words [0:5];
  always @(posedge clk) if (we) words[wa] <= d;
  assign q = words[ra];
endmodule
module top(input clk, rst, en, we, input [2:0] wa, ra, input [15:0] a, b, output [32:0] y, output reg below);
  reg [15:0] left, right;
  reg [2:0] address;
  wire [31:0] c;
  always @(posedge clk, posedge rst) if (rst) address <= 5; else address <= ra;
  always @(posedge clk) begin left <= a; right <= b; below <= y < 33'h1_2345_6789; end
  multiplier mul(clk, en, left, right, c, y);
  store file(clk, we, wa, address, y[31:0], c);
endmodule
"""


def load_target(name):
    if name != "generic45" and "DSE_PDK_DIR" not in os.environ:
        pytest.skip("needs DSE_PDK_DIR")
    return liberty_target(name)


def get_liberty_texts(target, corner=""):
    return [file.text for file in (*dict(target.corners)[corner], *dict(target.macro_files).get(corner, ()))]


def split_cells(text):
    """Return a Liberty file's header and its cells by name, found without the parser under test."""
    header, *cells = re.split(r"(?m)^(?=\s*cell\s*\()", text[: text.rindex("}")])
    return header, {match[1]: cell for cell in cells if (match := re.match(r'\s*cell\s*\("?(\w+)', cell))}


def simulate_netlist(target, directory, inputs, outputs, cycles):
    """Run `directory/netlist.v` in Icarus. Each cycle's outputs are read just before its clock edge.

    `inputs` and `outputs` give the ports' widths, and `cycles` the inputs' values. An unknown output is None.
    """
    ports = [f".{name}({name})" for name in ("clk", *inputs, *outputs)]
    lines = ["module bench; reg clk = 0;"]
    lines += [f"reg [{width - 1}:0] {name};" for name, width in inputs.items()]
    lines += [f"wire [{width - 1}:0] {name};" for name, width in outputs.items()]
    lines += [f"top dut({', '.join(ports)});", "initial begin"]
    show = f'$display("{" %h" * len(outputs)}", {", ".join(outputs)});'
    for values in cycles:
        lines += [f"{name} = {inputs[name]}'h{value:x};" for name, value in values.items()]
        lines.append(f"#1 {show} clk = 1; #1 clk = 0; #1;")
    (directory / "bench.v").write_text("\n".join([*lines, "end endmodule", target.cell_models()]))
    subprocess.run(
        ["iverilog", "-s", "bench", "-o", "bench", "bench.v", "netlist.v"], cwd=directory, check=True
    )
    output = subprocess.run(
        ["vvp", "bench"], cwd=directory, check=True, capture_output=True, text=True
    ).stdout
    return [
        {
            name: None if "x" in word.lower() else int(word, 16)
            for name, word in zip(outputs, line.split(), strict=True)
        }
        for line in output.splitlines()
    ]


def sum_cell_areas(target, directory):
    """Return the total area of the cells in the text of `directory/netlist.v`."""
    cells = {name: cell for text in get_liberty_texts(target) for name, cell in split_cells(text)[1].items()}
    instances = Counter(re.findall(r"(?m)^  (\w+) \S+ +\(", (directory / "netlist.v").read_text()))
    return sum(
        float(re.search(r"\barea\s*:\s*\"?([\d.]+)", cells[name])[1]) * n for name, n in instances.items()
    )


def flatten_netlist(directory, output_directory):
    """Flatten `directory/netlist.v` in Yosys, and write and return its cells, one on each line.

    `sum_cell_areas` and `count_sinks` can read the result. Nets are `n<number>`, except for input ports.
    """
    script = f"read_verilog {directory}/netlist.v; proc; flatten -noscopeinfo; write_json flat.json"
    run_yosys("flatten", script, output_directory)
    top = json.loads((output_directory / "flat.json").read_text())["modules"]["top"]
    ports = {
        bit: name
        for name, port in top["ports"].items()
        if port["direction"] == "input"
        for bit in port["bits"]
    }

    def format_pins(cell):
        return ", ".join(
            f".{pin}({ports.get(bit, f'n{bit}' if isinstance(bit, int) else bit)})"
            for pin, bits in cell["connections"].items()
            for bit in bits
        )

    text = "".join(f"  {cell['type']} {name} ({format_pins(cell)});\n" for name, cell in top["cells"].items())
    (output_directory / "netlist.v").write_text(text)
    return text


def split_without_full_adders(target, directory):
    """Write the library as one file of flip-flops and one of the other cells but full adders."""
    header, cells = split_cells(*get_liberty_texts(target))
    files = [directory / "gates; [x].lib", directory / "flip flops.lib"]
    for path, flops in zip(files, (False, True), strict=True):
        selected = [
            text for cell, text in cells.items() if ("DFF" in cell) == flops and not cell.startswith("FA_")
        ]
        path.write_text(re.sub(r"library\s*\(\w+", f"library (part{flops}", header) + "".join(selected) + "}")
    return files


class TimingReport(NamedTuple):
    period_ns: float
    #: OpenSTA's lines for violated limits. Version 2.0 checks slews, pulse widths and periods only.
    violations: list[str]
    #: How far above `period_ns` the flow's period may be, as a ratio.
    max_ratio: float


def run_opensta(target, directory, top="top", sdc=None, corner="", netlist="netlist.v", area=None):
    """Return OpenSTA's report on `directory/netlist` at one `corner`.

    Without the path of an `sdc`, the constraints are a clock of 1,000 time units and the wire load for
    `area`, which defaults to that of the flat netlist.
    """
    script = []
    for index, text in enumerate(get_liberty_texts(target, corner)):
        (directory / f"{index}.lib").write_text(text)
        script.append(f"read_liberty {index}.lib")
    script.append(f"read_verilog {netlist}; link_design {top}")
    if sdc:
        script.append(f"read_sdc {sdc}")
    else:
        script += [
            "create_clock -name clk -period 1000 clk",
            "set_input_delay 0 -clock clk [delete_from_list [all_inputs] [get_ports clk]]",
            "set_output_delay 0 -clock clk [all_outputs]",
        ]
        if model := target.get_library_constraints(area or sum_cell_areas(target, directory)).wire_load:
            script.append(f"set_wire_load_model -name {model}")
    # The period and the slack are in seconds, whatever the library's units.
    script += [
        'puts "period [[lindex [all_clocks] 0] period] [sta::worst_slack_cmd max]"',
        "if {[string match 2.0.* [sta::version]]} {",
        "  puts legacy_version",
        "  report_check_types -all_violators -max_transition -min_pulse_width -min_period",
        "} else {",
        "  report_check_types -violators -max_slew -max_capacitance -max_fanout -min_pulse_width -min_period",
        "}",
        "exit",
    ]
    (directory / "sta.tcl").write_text("\n".join(script))
    command = ["sta", "-no_splash", "sta.tcl"]
    output = subprocess.check_output(
        command, cwd=directory, stdin=subprocess.DEVNULL, stderr=subprocess.STDOUT, text=True
    )
    assert "Error" not in output, output
    period, slack = map(float, re.search(r"(?m)^period (\S+) (\S+)", output).groups())
    # On resistive wires, later versions are faster than version 2.0, which the flow follows.
    constraints = (directory / (sdc or "sta.tcl")).read_text()
    is_model_exact = "legacy_version" in output or "set_wire_load_model" not in constraints
    violations = [line for line in output.splitlines() if "VIOLATED" in line]
    return TimingReport((period - slack) * 1e9, violations, 1.03 if is_model_exact else 1.25)


def measure_opensta_period(target, directory, top="top"):
    """Return the shortest period of `directory/netlist.v` at its worst corner, in ns."""
    return max(run_opensta(target, directory, top, corner=corner).period_ns for corner, _ in target.corners)


def assert_reports_confirm(reports, period_ns):
    """Assert that no corner's report has a violation, and that the worst corner's period is `period_ns`."""
    assert [report.violations for report in reports] == [[]] * len(reports)
    worst = max(reports, key=lambda report: report.period_ns)
    assert 0.995 < period_ns / worst.period_ns < worst.max_ratio


def count_sinks(directory, output_pins=("Y", "Q", "GCK")):
    """Return the number of cell inputs on each net of `directory/netlist.v` that a cell drives."""
    connections = re.findall(r"\.(\w+)\((n\d+)\)", (directory / "netlist.v").read_text())
    return Counter(net for pin, net in connections if pin not in output_pins)


def implement_datapath(target, directory, recipe="small"):
    """Map `DATAPATH`, and check the result's period and limits in OpenSTA."""
    result = target.implement_rtl(Rtl("top", DATAPATH), recipe, directory)
    reports = [run_opensta(target, directory, corner=corner) for corner, _ in target.corners]
    assert_reports_confirm(reports, result.min_period_ns)
    return result


def implement_accumulator(target, directory):
    """Map an accumulator with an enable and a reset value of mixed bits, and check it by simulation."""
    verilog = """module top(input clk, rst, en, input [7:0] a, b, output reg [7:0] total, last);
        always @(posedge clk, posedge rst) if (rst) total <= 8'h5a; else if (en) total <= total + a + b;
        always @(posedge clk) last <= a; endmodule"""
    result = target.implement_rtl(Rtl("top", verilog), "small", directory)
    rng, total, last = random.Random(0), None, None
    cycles, expected = [], []
    for cycle in range(40):
        rst, en, a, b = int(cycle % 16 == 0), rng.getrandbits(1), rng.getrandbits(8), rng.getrandbits(8)
        total = 0x5A if rst else total
        cycles.append({"rst": rst, "en": en, "a": a, "b": b})
        expected.append({"total": total, "last": last})
        total, last = (total + a + b) % 256 if en and not rst else total, a
    inputs = {"rst": 1, "en": 1, "a": 8, "b": 8}
    assert simulate_netlist(target, directory, inputs, {"total": 8, "last": 8}, cycles) == expected
    assert 0.995 < result.min_period_ns / measure_opensta_period(target, directory) < 1.03
    return (directory / "netlist.v").read_text()
