"""The jobs that run in worker processes. The first argument of each is a directory for its files."""

import random
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import cast

from dse.evaluation.elaboration import emit_hardware, get_top_module_name
from dse.evaluation.profiling import Profile, profile_plan
from dse.evaluation.stream_rates import measure_request_cycles
from dse.flows.asic.target import LibertyTarget
from dse.flows.target import Implementation, Target
from dse.rtl.emit import get_reset_port_name
from dse.rtl.source import CORE_MODULE, Rtl
from dse.runtime.cache import compute_digest
from dse.study.curves import format_curve_label
from dse.study.hardware import CoreHardware, HardwareConfig, UnitHardware
from dse.verification.checks import CheckReport, check_core, check_hash_unit, check_unit
from dse.verification.equivalence.checker import EquivalenceReport, check_equivalence
from dse.verification.simulation.build import SimulatorName
from dse.verification.simulation.bus import check_bus_wrapper
from dse.verification.simulation.run import run_unit
from dse.verification.simulation.testbench_vectors import format_testbench_vectors
from dse.verification.stream_checks import check_stream_engine
from dse.verification.vectors.bus_cases import build_bus_cases
from dse.verification.vectors.signatures import Vector
from generators.plan.engine_plan import HashPlan
from generators.plan.unit_plan import UnitPlan

_RTL_FILE = "design.v"


def write_rtl(directory: Path, hardware: HardwareConfig) -> str:
    """Write the Verilog of `hardware` to `directory`, and return its hash."""
    rtl = emit_hardware(hardware)
    (directory / _RTL_FILE).write_text(rtl.verilog, encoding="utf-8")
    return compute_digest(rtl)


def read_rtl(rtl_directory: Path, hardware: HardwareConfig) -> Rtl:
    verilog = (rtl_directory / _RTL_FILE).read_text(encoding="utf-8")
    return Rtl(get_top_module_name(hardware), verilog, get_reset_port_name(hardware.reset))


def synthesize_rtl(
    directory: Path, hardware: HardwareConfig, rtl_directory: Path, target: Target, recipe: str
) -> Implementation:
    return target.implement_rtl(read_rtl(rtl_directory, hardware), recipe, directory)


def check_netlist(
    directory: Path, hardware: HardwareConfig, rtl_directory: Path, target: LibertyTarget, netlist: str
) -> EquivalenceReport:
    """Compare the Verilog text `netlist` with the RTL of `hardware`."""
    return check_equivalence(read_rtl(rtl_directory, hardware), netlist, target.corner_library, directory)


def simulate_rtl(
    directory: Path,
    hardware: HardwareConfig,
    rtl_directory: Path,
    simulator: SimulatorName,
    vectors: Sequence[Vector] | None = None,
) -> CheckReport:
    """Check `hardware` on `vectors`. By default it gets the built-in ones, and its bus wrapper a sample."""
    rtl = read_rtl(rtl_directory, hardware)
    if isinstance(hardware, UnitHardware):
        if isinstance(unit_plan := hardware.plan, HashPlan):
            return check_hash_unit(unit_plan.config, rtl, simulator)
        return check_unit(unit_plan, rtl, simulator=simulator)
    if hardware.has_stream and vectors is not None:
        return check_stream_engine(hardware, rtl, vectors, simulator=simulator)
    plan = hardware.plan
    report = check_core(plan, replace(rtl, top=CORE_MODULE), vectors, simulator=simulator)
    if not hardware.bus or vectors is not None:
        return report
    if hardware.has_stream:
        stream_report = check_stream_engine(hardware, rtl, simulator=simulator)
        failures = (*report.failures, *stream_report.failures)
        return replace(report, simulated=report.simulated + stream_report.simulated, failures=failures)
    config = hardware.register_config
    bus_failures = check_bus_wrapper(
        rtl, plan, config, hardware.bus, build_bus_cases(plan, config), simulator
    )
    return replace(report, failures=(*report.failures, *bus_failures))


def generate_testbench_vectors(directory: Path, hardware: CoreHardware) -> str:
    return format_testbench_vectors(hardware)


def profile_core(directory: Path, hardware: CoreHardware, signature_count: int) -> Profile:
    """Return the cycles of `hardware` over `signature_count` seeded signatures, from its microcode."""
    return profile_plan(hardware.plan, list(map(format_curve_label, hardware.curves)), signature_count)


def profile_stream(directory: Path, hardware: CoreHardware, rtl_directory: Path, profile: Profile) -> Profile:
    """Return `profile`, which is that of one core, with the sustained cycles of the engine in its RTL."""
    rtl = read_rtl(rtl_directory, hardware)
    cycles = [measure_request_cycles(hardware, rtl, *item) for item in enumerate(profile.curve_means)]
    return replace(profile, request_cycles=cycles)


def profile_inverter(
    directory: Path, hardware: UnitHardware, rtl_directory: Path, division_count: int
) -> Profile:
    """Return the cycles of `hardware` over seeded divisions in its RTL, as they depend on the operands."""
    plan, rng = cast(UnitPlan, hardware.plan), random.Random(0)
    operands = [(rng.randrange(plan.modulus), rng.randrange(1, plan.modulus)) for _ in range(division_count)]
    width, rtl = plan.operand_bound.bit_length(), read_rtl(rtl_directory, hardware)
    runs = run_unit(rtl, operands, bits=width, interval=None, max_cycles=plan.latency)
    return Profile(fmean(run.cycles for run in runs), plan.latency)
