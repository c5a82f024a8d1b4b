"""The accuracy of the energy figures: against OpenSTA, against whole runs, and against gates with delays.

    python -m benchmarks.energy opensta|sampling|glitches [--sta EXECUTABLE]

Each comparison writes results/energy/<comparison>.csv. OpenSTA must be recent enough to read SAIF.
"""

import argparse
import math
import re
import tempfile
from collections.abc import Iterator, Mapping
from itertools import count, product
from pathlib import Path

import numpy as np
import pandas as pd

import dse
from benchmarks.catalog import ROOT
from dse.flows.asic.annotations import CellAnnotations
from dse.flows.asic.liberty.corners import PRIMARY_CORNER
from dse.metrics import ENERGY
from dse.power.model import NetActivity
from dse.runtime.files import write_atomically
from dse.study.design import Design
from dse.verification.simulation.recording import RtlRecorder
from tests.support.power import MeasuredNetlist, measure_netlist, measure_opensta_power, replay_in_icarus

RESULTS_DIRECTORY = ROOT / "results/energy"
CORES = ("smallest", "paper-mtr-64x64")
MULTIPLIERS: Mapping[str, Mapping[str, object]] = {
    "word-serial 33x33": {"multiplier.architecture": "word-serial", "multiplier.word": "33x33"},
    "multiply-then-reduce 64x64": {
        "multiplier.architecture": "multiply-then-reduce",
        "multiplier.word": "64x64",
    },
}
#: The settings that differ in each library.
LIBRARIES = {"nangate45": {}, "ihp-sg13g2": {"clock": "10 MHz"}}
#: The simulation with delays measures whole operations for at least this many cycles, after two others.
_GLITCH_CYCLES = 150

type Row = dict[str, object]


def load_design(name: str, library: str = "nangate45") -> Design:
    overrides = {"target": library, **LIBRARIES[library]}
    if name in MULTIPLIERS:
        return dse.load_design({"kind": "multiplier", "clock": "330 MHz", **MULTIPLIERS[name], **overrides})
    if (name, library) == ("paper-mtr-64x64", "ihp-sg13g2"):
        # The model that the library selects for this area exceeds the library's own limits.
        overrides["target.wire_load"] = "10k"
    return dse.load_design(ROOT / f"configs/cores/{name}.toml", overrides)


def compare_with_opensta(executable: str) -> Iterator[Row]:
    for name, library in product((*list(MULTIPLIERS)[1:], *CORES), LIBRARIES):
        with tempfile.TemporaryDirectory() as directory:
            row, power_mw = measure_opensta_power(load_design(name, library), Path(directory), executable)
        figures = {key: row[key] for key in ("clock_mhz", ENERGY, "power_mw")}
        yield {"design": name, "target": library, **figures, "opensta_mw": round(power_mw, 5)}


def compare_with_whole_runs() -> Iterator[Row]:
    for name in CORES:
        measured = measure_netlist(load_design(name))
        whole, _ = measured.estimator.measure_workload(measured.workloads[ENERGY], budget=math.inf)
        whole_nj = round(whole.compute_nj(measured.row["clock_mhz"]), 2)
        yield {
            "design": name,
            **{key: measured.row[key] for key in (ENERGY, "energy_error")},
            "whole_nj": whole_nj,
        }


def measure_glitches() -> Iterator[Row]:
    """Yield each multiplier's energy for the same operands, with and without the delays of its gates."""
    for name in MULTIPLIERS:
        measured = measure_netlist(load_design(name))
        row, estimator, workload = measured.row, measured.estimator, measured.workloads[ENERGY]
        _, activity = estimator.measure_workload(workload)
        workload.run_testbench(recorder := RtlRecorder())
        operation_count = math.ceil(_GLITCH_CYCLES / workload.cycles)
        first, end = recorder.find_high_cycles("start")[[2, 2 + operation_count]] + 1
        energies, toggles = [], []
        for has_delays in (False, True):
            with tempfile.TemporaryDirectory() as directory:
                # Half of the period lets all paths settle, so the gated clocks need no balancing.
                arguments = recorder, end, round(2e6 / row["clock_mhz"]), Path(directory)
                trace = replay_in_icarus(measured, emit_timed_netlist(measured, has_delays), *arguments)
            is_traced = ~trace.is_unknown[first:end].any(axis=0)
            assert is_traced.sum() > 0.99 * len(estimator.netlist.top.nets), "the netlist has unknown values"
            # An unconnected output has no net in the VCD. It is a flip-flop's, and so has no glitches.
            rate = np.where(is_traced, trace.toggles[first:end].mean(axis=0), activity.toggle_rate)
            analysis = estimator.model.analyze_activity(NetActivity(rate, activity.duty))
            cycle_nj = analysis.cycle_energy.sum() / 1e6 + analysis.leakage.sum() / row["clock_mhz"]
            energies.append(round(cycle_nj * workload.cycles, 5))
            toggles.append(rate.sum())
        yield {
            "design": name,
            ENERGY: row[ENERGY],
            "zero_delay_nj": energies[0],
            "with_delays_nj": energies[1],
            "toggle_ratio": round(toggles[1] / toggles[0], 3),
        }


def emit_timed_netlist(measured: MeasuredNetlist, has_delays: bool) -> str:
    """Return the netlist and its cell models. With `has_delays`, each output has inertial delays in ps."""
    text = (measured.directory / "netlist.v").read_text()
    models = measured.target.cell_models(text)
    if not has_delays:
        return text + models

    def add_parameters(module: re.Match[str]) -> str:
        header, body = module[0].split("\n", 1)
        pins = re.findall(r"output (\w+)", header)
        parameters = "".join(f"  parameter {pin}_rise = 0, {pin}_fall = 0;\n" for pin in pins)
        return f"{header}\n{parameters}" + re.sub(r"assign (\w+)", r"assign #(\1_rise, \1_fall) \1", body)

    overrides, instances = compute_delays(measured), count()
    text = re.sub(
        r"(?m)^(  \w+ )(?=\S+ +\(\.)", lambda cell: cell[1] + overrides.get(next(instances), ""), text
    )
    return text + re.sub(r"(?s)module .*?endmodule", add_parameters, models)


def compute_delays(measured: MeasuredNetlist) -> dict[int, str]:
    """Return the parameters of each instance outside the clock: the mean arc delay of each output edge."""
    netlist, annotations = measured.estimator.netlist, CellAnnotations.read_from(measured.directory)
    corner = measured.target.corner_library.corners[PRIMARY_CORNER]
    numbers, tables = {cell.name: number for number, cell in enumerate(corner.cells)}, corner.tables
    groups = [(group, numbers[group.cell]) for group in netlist.groups if group.cell in numbers]
    slews, overrides = measured.estimator.model.slews, dict[int, str]()
    for group, number in groups:
        cell = corner.cells[number]
        pins = [*cell.interface.inputs, *cell.interface.outputs]
        delays: dict[str, list[np.ndarray]] = {}
        for index, arc in enumerate(cell.timing.arcs, tables.first_arc[number]):
            load = annotations.load[group.instances, arc.output, arc.output_edge]
            slew = slews[group.nets[pins[arc.pin]], arc.input_edge]
            name = f"{cell.interface.outputs[arc.output]}_{('rise', 'fall')[arc.output_edge]}"
            delays.setdefault(name, []).append(
                tables.evaluate_arcs(np.full(len(load), index), load, slew).real
            )
        picoseconds = {name: np.maximum(1000 * np.mean(arcs, axis=0), 1) for name, arcs in delays.items()}
        is_clock = measured.estimator.circuit.is_clock_net[group.nets[cell.interface.outputs[0]]]
        for row in np.flatnonzero(~is_clock):
            values = ", ".join(f".{name}({times[row]:.0f})" for name, times in picoseconds.items())
            overrides[int(group.instances[row])] = f"#({values}) "
    return overrides


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("comparison", choices=("opensta", "sampling", "glitches"))
    parser.add_argument("--sta", default="sta", metavar="EXECUTABLE")
    arguments = parser.parse_args()
    rows = {
        "opensta": compare_with_opensta(arguments.sta),
        "sampling": compare_with_whole_runs(),
        "glitches": measure_glitches(),
    }[arguments.comparison]
    finished = []
    for row in rows:
        print(row, flush=True)
        finished.append(row)
        text = pd.DataFrame(finished).to_csv(index=False)
        write_atomically(RESULTS_DIRECTORY / f"{arguments.comparison}.csv", text.encode())


if __name__ == "__main__":
    main()
