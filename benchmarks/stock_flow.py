"""The Liberty flow against Yosys's stock script, on the same RTL in nangate45. OpenSTA times every netlist.

    python -m benchmarks.stock_flow [DESIGN ...]

Each design replaces its own rows of results/stock-flow.csv. The stock script takes minutes for each.
"""

import argparse
import re
import resource
import shutil
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import pandas as pd

import dse
from dse.errors import InputError
from dse.evaluation.elaboration import emit_hardware
from dse.flows.asic import liberty_target
from dse.flows.asic.recipes import FAST, SMALL
from dse.flows.asic.target import LibertyTarget
from dse.flows.target import Implementation
from dse.rtl.source import Rtl
from dse.runtime import subprocesses
from dse.runtime.files import write_atomically
from tests.support.asic_bench import get_liberty_texts, measure_opensta_period

ROOT = Path(__file__).parents[1]
RESULTS_PATH = ROOT / "results/stock-flow.csv"
LIBRARY = "nangate45"
TOOLKIT_FLOW, STOCK_FLOW, TUNED_FLOW = "ecdsa-dse", "stock Yosys", "Yosys tuned for delay"

MULTIPLIER_DESIGN, MULTIPLIER_PERIOD_NS = "multiplier-64x64", 2.0
DESIGNS = ("smallest", "paper-mtr-64x64", MULTIPLIER_DESIGN)
MULTIPLIER_VERILOG = """
module top(input clk, input [63:0] a, b, output reg [127:0] y);
  reg [63:0] left, right;
  always @(posedge clk) begin left <= a; right <= b; y <= left * right; end
endmodule
"""

#: With `-constr`, the default script of `abc` ends with buffering, upsizing and downsizing.
STOCK_SCRIPT = """
read_verilog rtl.v
synth -flatten -noabc -top {top}
clockgate -liberty cells.lib -min_net_size 4
dfflibmap -liberty cells.lib
abc -liberty cells.lib -constr abc.constr -D {period_ps} {abc_options}
splitnets
opt_clean -purge
select -assert-none t:$*
stat -liberty cells.lib
write_verilog -noattr -noexpr -simple-lhs netlist.v
"""

#: The default script restructures for area, which can turn a wide prefix adder into a ripple-carry chain.
#: This one maps the logic as it is. `-p` buffers flip-flop outputs too, and `-c` applies the wire-load model.
TUNED_ABC_SCRIPT = """
strash; &get -n; &nf -D {period_ps}; &put
buffer -p -c; topo; upsize -c -D {period_ps}; dnsize -c -D {period_ps}; stime -p -c
"""

#: Writes `netlist.v` to a directory, and returns its cell area in µm².
type SynthesisFlow = Callable[[Path], float]


class FlowMeasurement(NamedTuple):
    design: str
    flow: str
    area_um2: float
    area_kge: float
    period_ns: float
    cpu_seconds: float


def run_stock_script(
    target: LibertyTarget, rtl: Rtl, period_ns: float, is_tuned: bool, directory: Path
) -> float:
    library, period_ps = target.library, round(1000 * period_ns)
    (directory / "rtl.v").write_text(rtl.verilog)
    (directory / "cells.lib").write_text(*get_liberty_texts(target))
    (directory / "abc.constr").write_text(
        f"set_driving_cell {library.cells[library.buffers[0]].name}\nset_load {library.pin_load}\n"
    )
    (directory / "tuned.abc").write_text(TUNED_ABC_SCRIPT.format(period_ps=period_ps))
    abc_options = "-script tuned.abc" if is_tuned else ""
    script = STOCK_SCRIPT.format(top=rtl.top, period_ps=period_ps, abc_options=abc_options)
    return float(re.findall(r"Chip area.*: (\S+)", subprocesses.run_yosys("stock", script, directory))[-1])


def run_recipe(target: LibertyTarget, rtl: Rtl, recipe: str, directory: Path) -> float:
    return target.implement_rtl(rtl, recipe, directory).area_um2 or 0


def run_recipes_for_period(target: LibertyTarget, rtl: Rtl, period_ns: float, directory: Path) -> float:
    """Run the recipes that `dse measure` runs for `period_ns`. The last one must meet that period."""
    tried: list[Implementation] = []
    while recipe := target.choose_next_recipe(period_ns, tried):
        tried.append(target.implement_rtl(rtl, recipe, directory))
    assert tried[-1].min_period_ns <= period_ns, f"{rtl.top} misses its period of {period_ns:g} ns"
    return tried[-1].area_um2 or 0


def build_flows(target: LibertyTarget, design_name: str) -> tuple[Rtl, dict[str, SynthesisFlow]]:
    """Return the RTL of `design_name`, and the flows to compare on it by name."""
    flows: dict[str, SynthesisFlow]
    if design_name == MULTIPLIER_DESIGN:
        rtl, period_ns = Rtl("top", MULTIPLIER_VERILOG), MULTIPLIER_PERIOD_NS
        flows = {
            f"{TOOLKIT_FLOW} {recipe}": partial(run_recipe, target, rtl, recipe) for recipe in (SMALL, FAST)
        }
    else:
        design = dse.load_design(ROOT / f"configs/cores/{design_name}.toml")
        assert design.period_ns, f"{design_name} has no numeric clock"
        rtl, period_ns = emit_hardware(design.hardware), design.period_ns
        flows = {TOOLKIT_FLOW: partial(run_recipes_for_period, target, rtl, period_ns)}
    for name in (STOCK_FLOW, TUNED_FLOW):
        flows[name] = partial(run_stock_script, target, rtl, period_ns, name == TUNED_FLOW)
    return rtl, flows


def get_cpu_seconds() -> float:
    return sum(sum(resource.getrusage(who)[:2]) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))


def measure_flows(target: LibertyTarget, design_name: str) -> Iterator[FlowMeasurement]:
    """Yield a measurement for each flow. Its CPU time excludes elaboration and OpenSTA."""
    rtl, flows = build_flows(target, design_name)
    for flow_name, run_flow in flows.items():
        with tempfile.TemporaryDirectory() as directory:
            start_seconds = get_cpu_seconds()
            area_um2 = run_flow(Path(directory))
            cpu_seconds = get_cpu_seconds() - start_seconds
            period_ns = measure_opensta_period(target, Path(directory), rtl.top)
        area_kge = area_um2 / target.library.nand2_area / 1000
        measurement = FlowMeasurement(
            design_name,
            flow_name,
            round(area_um2, 1),
            round(area_kge, 2),
            round(period_ns, 3),
            round(cpu_seconds, 1),
        )
        print(*measurement, sep=",", flush=True)
        yield measurement


def update_results(path: Path, measurements: list[FlowMeasurement]) -> None:
    """Replace the rows of the designs of `measurements` in the CSV file `path`, and keep its other rows."""
    table = pd.DataFrame(measurements)
    if path.exists():
        previous = pd.read_csv(path)
        table = pd.concat([previous[~previous["design"].isin(table["design"])], table])
    table = table.sort_values("design", key=lambda names: names.map(DESIGNS.index), kind="stable")
    write_atomically(path, table.to_csv(index=False))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("designs", nargs="*", choices=DESIGNS, help="all of them by default")
    arguments = parser.parse_args()
    if not shutil.which("sta"):
        parser.error("OpenSTA's `sta` is not on PATH")
    try:
        target = liberty_target(LIBRARY)
    except InputError as error:
        parser.error(str(error))
    print(*FlowMeasurement._fields, sep=",")
    for design_name in arguments.designs or DESIGNS:
        update_results(RESULTS_PATH, list(measure_flows(target, design_name)))


if __name__ == "__main__":
    main()
