"""Simulating a design against vectors, faults and leakage tests, and proving its netlist equal to its RTL."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import cast, get_args

from dse.errors import InputError, ToolError, resolve_name
from dse.evaluation.campaigns import run_campaigns
from dse.evaluation.evaluator import Evaluator, open_evaluator
from dse.evaluation.jobs import simulate_rtl
from dse.evaluation.measurement import measure_single_design
from dse.flows.asic.target import LibertyTarget
from dse.study.design import Design
from dse.study.hardware import HardwareConfig, require_core
from dse.study.study import StudySource, load_design
from dse.verification.campaigns.correlations import MAX_SIGNINGS, MIN_SIGNINGS, LeakageReport
from dse.verification.campaigns.faults import FaultReport
from dse.verification.checks import CheckReport
from dse.verification.equivalence.checker import EquivalenceReport
from dse.verification.simulation.build import SimulatorName, require_compiler
from dse.verification.vectors.curve_sets import generate_interleaved_random_vectors
from dse.verification.vectors.files import VectorFile, read_vector_files
from dse.verification.vectors.signatures import Vector

#: Vectors per job: enough to amortize its startup, and few enough for the progress bar to advance.
_MAX_BATCH_SIZE = 500

type AnyReport = CheckReport | EquivalenceReport | FaultReport | LeakageReport


def check(
    design: Design | StudySource,
    *,
    vectors: Iterable[str | Path] = (),
    random: int = 0,
    simulator: str = "cxxrtl",
    equivalence: bool = False,
    netlist: str | Path | None = None,
    faults: int = 0,
    leakage: int = 0,
    seed: int = 0,
    jobs: int | None = None,
    progress: bool = False,
) -> dict[str, AnyReport]:
    """Simulate `design`, and return a report for each file in `vectors` and for `random` signatures.

    Half of the random signatures are corrupted. With `equivalence`, the report "equivalence" compares the
    RTL with the measured netlist, or with the file `netlist`. The reports "faults" and "leakage" are
    campaigns of `faults` and `leakage` signings, drawn from `seed`. With none of these, the built-in vectors
    are simulated.
    """
    design = load_design(design)
    hardware = design.hardware
    if netlist is not None and not equivalence:
        raise InputError("--netlist names the netlist for --equivalence; give both")
    if equivalence and not issubclass(design.target.target_class, LibertyTarget):
        raise InputError(
            "--equivalence needs a cell library as the target, not an FPGA; try --set target=nangate45"
        )
    netlist_text = None if netlist is None else _read_netlist(Path(netlist))
    simulator_name = cast(SimulatorName, resolve_name("simulator", simulator, get_args(SimulatorName)))
    _validate_campaigns(hardware, faults, leakage, simulator_name)
    files = list(vectors)
    if files:
        require_core(hardware, "--vectors")
    require_compiler()
    names = {Path(file): str(file) for file in files}
    suites = {names[path]: suite for path, suite in read_vector_files(names, hardware.curves).items()}
    if random:
        key = require_core(hardware, "--random").plan.program_config.required_key
        signatures = generate_interleaved_random_vectors(hardware.curves, random, key=key)
        suites["random signatures"] = VectorFile(signatures, {})
    with open_evaluator(jobs, progress) as evaluator:
        if not (suites or equivalence or faults or leakage):
            check_hardware = partial(evaluator.check_hardware, simulator=simulator_name)
            (report,) = evaluator.runner.run_tasks("Simulating", check_hardware, [hardware])
            return {"built-in vectors": report}
        reports: dict[str, AnyReport] = {
            name: replace(
                _check_suite(evaluator, hardware, simulator_name, suite.vectors), skipped=suite.skipped
            )
            for name, suite in suites.items()
        }
        if faults or leakage:
            reports |= run_campaigns(evaluator, require_core(hardware, "--faults"), faults, leakage, seed)
        if equivalence:
            if netlist_text is None:
                netlist_text = _load_measured_netlist(evaluator, design)
            check_netlist = partial(evaluator.check_netlist, design)
            (reports["equivalence"],) = evaluator.runner.run_tasks("Proving", check_netlist, [netlist_text])
        return reports


def _validate_campaigns(
    hardware: HardwareConfig, faults: int, leakage: int, simulator: SimulatorName
) -> None:
    """Raise an `InputError` unless campaigns of `faults` and `leakage` signings can run on `hardware`."""
    if faults < 0:
        raise InputError(f"--faults must be at least 0, not {faults}")
    if leakage and not MIN_SIGNINGS <= leakage <= MAX_SIGNINGS:
        raise InputError(f"--leakage needs {MIN_SIGNINGS} to {MAX_SIGNINGS:,} signings, not {leakage:,}")
    if not (faults or leakage):
        return
    flag = "--faults" if faults else "--leakage"
    if not require_core(hardware, flag).plan.config.signing:
        raise InputError(f"{flag} needs a core that signs; try --set core.signing=true")
    if simulator != "cxxrtl":
        raise InputError(f"{flag} needs the simulator cxxrtl, not {simulator}")


def _read_netlist(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise InputError(f"cannot read the netlist {path}: {error.strerror}") from None


def _load_measured_netlist(evaluator: Evaluator, design: Design) -> str:
    record = measure_single_design(evaluator, design)
    if not record.recipe:
        raise ToolError(f"the design has no netlist to check; its status is {record.status_text}", record.log)
    return _read_netlist(evaluator.make_netlist_entry(design, record.recipe).directory / "netlist.v")


def _check_suite(
    evaluator: Evaluator, hardware: HardwareConfig, simulator: SimulatorName, suite: Sequence[Vector]
) -> CheckReport:
    def check_batch(batch: Sequence[Vector]) -> CheckReport:
        directory, executor = evaluator.elaborate_hardware(hardware), evaluator.runner.executor
        return executor.run_job(directory, simulate_rtl, directory, hardware, directory, simulator, batch)

    batch_size = min(_MAX_BATCH_SIZE, math.ceil(len(suite) / evaluator.runner.thread_count))
    batches = [suite[start : start + batch_size] for start in range(0, len(suite), batch_size)]
    title = f"Simulating {len(suite):,} case{'s' * (len(suite) > 1)}"
    reports = evaluator.runner.run_tasks(title, check_batch, batches)
    return CheckReport(
        simulated=sum(report.simulated for report in reports),
        failures=tuple(failure for report in reports for failure in report.failures),
        rejected_by_host=sum(report.rejected_by_host for report in reports),
        longest=max(report.longest for report in reports),
    )
