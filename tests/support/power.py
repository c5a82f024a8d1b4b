"""The references for the energy figures: gate-level VCD from Icarus Verilog, and OpenSTA's `report_power`."""

import re
import subprocess
from pathlib import Path
from typing import NamedTuple

import numpy as np

import dse
from dse.evaluation.elaboration import get_top_module_name
from dse.evaluation.evaluator import open_evaluator
from dse.evaluation.measurement import SIGNATURE_COUNT
from dse.evaluation.workloads import list_workloads
from dse.flows.asic.target import LibertyTarget
from dse.power.estimate import EnergyEstimator, Workload
from dse.results.row import ResultRow
from tests.support.asic_bench import get_liberty_texts


class MeasuredNetlist(NamedTuple):
    row: ResultRow
    top: str
    target: LibertyTarget
    directory: Path
    estimator: EnergyEstimator
    workloads: dict[str, Workload]


class ToggleTrace(NamedTuple):
    """By cycle and net. A cycle starts with a rising edge of the clock."""

    toggles: np.ndarray
    #: Whether the net is X or Z at any time.
    is_unknown: np.ndarray


def measure_netlist(source):
    """Measure the design `source`, and return its netlist with the workloads behind its energy."""
    design = dse.load_design(source)
    row = dse.measure(design, jobs=1)
    assert row["status"] == "ok", row["status"]
    with open_evaluator(1) as evaluator:
        target, rtl = evaluator.targets.load_target(design), evaluator.load_rtl(design.hardware)
        directory = evaluator.make_netlist_entry(design, row["recipe"]).directory
        profile = evaluator.profile_hardware(design.hardware, SIGNATURE_COUNT)
    workloads = list_workloads(design.hardware, rtl, profile)
    return MeasuredNetlist(row, rtl.top, target, directory, EnergyEstimator(directory, target), workloads)


def replay_in_icarus(measured, verilog, recorder, cycle_count, period, directory):
    """Simulate `verilog`, a netlist and its cells, from power-up on the inputs that `recorder` has logged.

    `period` is the clock's, in the unit of the delays. Return the `ToggleTrace` of `cycle_count` cycles.
    """
    netlist = measured.estimator.netlist
    bits = [name for name in netlist.top.inputs if name != "clk[0]"]
    positions = [recorder.layout.ports.positions[name] for name in bits]
    stimulus = recorder.ports.extract_bits(positions, recorder.ports.find_records(np.arange(cycle_count)))
    np.savetxt(directory / "stimulus", stimulus[:, ::-1], "%d", delimiter="")
    ports = {}
    for index, name in enumerate(bits):
        ports.setdefault(name.partition("[")[0], []).append(index)
    connections = "".join(f", .{name}(inputs[{max(own)}:{min(own)}])" for name, own in ports.items())
    (directory / "bench.v").write_text(f"""{verilog}
        module bench;
          reg clk = 0;
          reg [{len(bits) - 1}:0] inputs, stimulus [0:{cycle_count - 1}];
          integer cycle;
          {measured.top} dut(.clk(clk){connections});
          initial begin
            $readmemb("stimulus", stimulus); $dumpfile("dump.vcd"); $dumpvars(1, dut);
            for (cycle = 0; cycle < {cycle_count}; cycle = cycle + 1) begin
              clk = cycle != 0; inputs <= stimulus[cycle];
              #{period // 2} clk = 0; #{period - period // 2};
            end
          end
        endmodule""")
    for command in (["iverilog", "-s", "bench", "-o", "bench", "bench.v"], ["vvp", "bench"]):
        subprocess.run(command, cwd=directory, check=True, capture_output=True)
    return read_vcd(directory / "dump.vcd", netlist, cycle_count, period)


def read_vcd(path, netlist, cycle_count, period):
    """Return the `ToggleTrace` of the nets of `netlist` in the VCD at `path`."""
    trace = ToggleTrace(*(np.zeros((cycle_count + 1, netlist.net_count), kind) for kind in (np.int16, bool)))
    nets_by_code, values, cycle = {}, ["x"] * netlist.net_count, 0
    with path.open() as lines:
        for line in lines:
            if line.startswith("$enddefinitions"):
                break
            if line.startswith("$var"):
                _, _, width, code, name, *_ = line.split()
                names = [f"{name}[{index}]" for index in range(int(width))] if width != "1" else [name]
                nets_by_code.setdefault(code, []).extend(enumerate(map(netlist.top.nets.get, names)))
        unknown_since = [0] * netlist.net_count
        for line in lines:
            if line[0] == "#":
                cycle = int(line[1:]) // period
            elif line[0] != "$":
                digits, code = line[1:].split() if line[0] == "b" else (line[0], line[1:-1])
                extension = digits[0] if digits[0] in "xz" else "0"
                for index, net in nets_by_code[code]:
                    value = digits[~index] if index < len(digits) else extension
                    if net is not None and value != values[net]:
                        trace.toggles[cycle, net] += 1
                        if values[net] in "xz":
                            trace.is_unknown[unknown_since[net] : cycle + 1, net] = True
                        values[net], unknown_since[net] = value, cycle
    for net, value in enumerate(values):
        trace.is_unknown[unknown_since[net] :, net] |= value in "xz"
    return trace


def supports_saif(executable):
    """Return whether `executable` is an OpenSTA that can read SAIF, which those before version 2.6 cannot."""
    version = subprocess.run([executable, "-version"], capture_output=True, text=True, check=True).stdout
    return tuple(map(int, re.findall(r"\d+", version)[:2])) >= (2, 6)


def measure_opensta_power(source, directory, executable="sta"):
    """Return the row of the design `source`, and OpenSTA's power in mW for its netlist and SAIF."""
    design = dse.load_design(source)
    row = dse.measure(design, netlist=directory / "netlist.v", saif=directory / "activity.saif", jobs=1)
    assert row["status"] == "ok", row["status"]
    with open_evaluator(1) as evaluator:
        target = evaluator.targets.load_target(design)
    script = []
    for index, text in enumerate(get_liberty_texts(target)):
        (directory / f"{index}.lib").write_text(text)
        script.append(f"read_liberty {index}.lib")
    constraints = target.get_library_constraints(row["area_um2"])
    script += [
        f"read_verilog netlist.v; link_design {get_top_module_name(design.hardware)}",
        f"create_clock -name clk -period {1000 / row['clock_mhz'] / constraints.time_unit_ns} clk",
        *([f"set_wire_load_model -name {constraints.wire_load}"] if constraints.wire_load else []),
        "read_saif -scope dut activity.saif; report_activity_annotation; report_power -digits 6; exit",
    ]
    (directory / "power.tcl").write_text("\n".join(script))
    report = subprocess.run(
        [executable, "-no_splash", "power.tcl"], cwd=directory, capture_output=True, text=True, check=True
    ).stdout
    assert re.search(r"^unannotated +0$", report, re.MULTILINE), report
    return row, 1000 * float(re.search(r"^Total(?: +\S+){3} +(\S+)", report, re.MULTILINE)[1])
