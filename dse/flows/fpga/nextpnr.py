"""Placement and routing by nextpnr."""

import fcntl
import json
import re
import sys
from pathlib import Path
from typing import NamedTuple

from dse.flows.fpga.family import FpgaDevice, FpgaResources, NextpnrBackend
from dse.flows.fpga.netlist import FpgaNetlist
from dse.runtime import subprocesses
from dse.runtime.cache import cache_root

#: nextpnr measures the criticality of a path against the worst path, so one high goal serves every clock.
GOAL_MHZ = 200

_ENTRY_POINT = "import sys, yowasp_nextpnr_{0} as tool; sys.exit(tool.run_nextpnr_{0}(sys.argv[1:]))"


class RoutingReport(NamedTuple):
    utilization: FpgaResources
    fmax_mhz: float
    #: (cell name, delay in ns) for each segment of the worst path. A wire has the name of its sink cell.
    critical_path: list[tuple[str, float]]


def place_and_route(
    netlist: FpgaNetlist, backend: NextpnrBackend, device: FpgaDevice, directory: Path
) -> RoutingReport:
    """Place and route `netlist` on `device`, leaving nextpnr.log in `directory`."""
    command = prepare_command(backend, device, directory)
    backend.constrain_placement(netlist, device, command, directory)
    netlist.write_json(directory / "harnessed.json")
    timing_options = ["--freq", str(GOAL_MHZ), "--timing-allow-fail"]
    file_options = ["--json", "harnessed.json", "--report", "report.json"]
    subprocesses.run(
        "nextpnr", [*command, *timing_options, *backend.algorithm_options, *file_options], directory
    )
    return _read_report(directory / "report.json", backend)


def prepare_command(backend: NextpnrBackend, device: FpgaDevice, directory: Path) -> list[str]:
    """Return the command that runs nextpnr for `device`, after populating YoWASP's machine code cache."""
    executable = [sys.executable, "-P", "-c", _ENTRY_POINT.format(backend.architecture)]
    cache_root().mkdir(parents=True, exist_ok=True)
    # The first run writes the cache, and not atomically.
    with (cache_root() / "nextpnr.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        subprocesses.run("nextpnr", [*executable, "--version"], directory)
    return [*executable, *device.nextpnr_options, "--speed", str(backend.speed_grade)]


def _read_report(path: Path, backend: NextpnrBackend) -> RoutingReport:
    report = json.loads(path.read_bytes())
    [clock] = report["fmax"].values()
    [segments] = [entry["path"] for entry in report["critical_paths"] if entry["from"] == entry["to"]]
    return RoutingReport(
        FpgaResources(*(report["utilization"][bel_type]["used"] for bel_type in backend.bel_types)),
        clock["achieved"],
        [
            (re.sub(backend.split_cell_suffix, "", segment["to"]["cell"]), segment["delay"])
            for segment in segments
        ],
    )
