"""Measuring designs: simulation, synthesis and energy, combined into result records."""

from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from dse.errors import InputError, ToolError
from dse.evaluation.energy import add_energy_figures
from dse.evaluation.evaluator import Evaluator
from dse.evaluation.profiling import Profile
from dse.evaluation.stream_rates import list_request_cycles
from dse.flows.target import Implementation
from dse.metrics import ENERGY, METRICS
from dse.results.budget import count_budgeted_products
from dse.results.record import ResultRecord, ResultStatus
from dse.study.design import Design
from dse.study.hardware import CoreHardware, HardwareConfig, UnitHardware
from dse.study.study import Study
from dse.verification.checks import CheckReport
from dse.verification.simulation.build import require_compiler
from generators.plan.engine_plan import HashPlan
from models.errors import Impossible

#: The number of signatures over which `cycles_mean` is averaged.
SIGNATURE_COUNT = 200


def require_prerequisites(evaluator: Evaluator, designs: Iterable[Design]) -> None:
    """Raise `InputError` if the C++ compiler or the library of one of `designs` is missing."""
    require_compiler()
    for design in designs:
        evaluator.targets.load_target(design)


def measure_single_design(evaluator: Evaluator, design: Design) -> ResultRecord:
    """Return the record of a `design` that was requested alone, so that an impossible one is bad input."""
    require_prerequisites(evaluator, [design])
    (record,) = measure_designs(evaluator, f"Measuring the {design.hardware.kind}", [design])
    if record.status is ResultStatus.IMPOSSIBLE:
        raise InputError(record.status_text)
    return record


def measure_designs(evaluator: Evaluator, title: str, designs: Sequence[Design]) -> list[ResultRecord]:
    """Return a record for each of `designs`, in order. `title` labels the progress bar."""
    # Designs with the same hardware share netlists, so they form one task.
    groups: dict[HardwareConfig, list[Design]] = {}
    for design in designs:
        groups.setdefault(design.hardware, []).append(design)
    records_by_group = evaluator.runner.run_tasks(
        title, lambda group: [_evaluate_design(evaluator, design) for design in group], list(groups.values())
    )
    records = {record.design: record for group in records_by_group for record in group}
    return [records[design] for design in designs]


def build_impossible_records(study: Study) -> list[ResultRecord]:
    return [
        ResultRecord(design, ResultStatus.IMPOSSIBLE, reason) for design, reason in study.impossible.items()
    ]


def build_error_record(evaluator: Evaluator, design: Design, error: Impossible | ToolError) -> ResultRecord:
    # Some combinations of options are found to be impossible only when their program is compiled.
    if isinstance(error, Impossible):
        return ResultRecord(design, ResultStatus.IMPOSSIBLE, str(error))
    provenance = evaluator.targets.get_provenance(design)
    return ResultRecord(design, ResultStatus.FAILED, str(error), provenance=provenance, log=error.log)


def build_timed_record(
    design: Design, netlist_metrics: Mapping[str, float], profile: Profile
) -> ResultRecord:
    """Return a record with the status and the timing metrics of `design` at its clock.

    `netlist_metrics` are measured or predicted, and include `min_period_ns`. `profile` gives the cycles.
    """
    metrics = {**netlist_metrics, "cycles_mean": profile.cycles_mean, "cycles_worst": profile.cycles_worst}
    max_clock_mhz = 1000 / metrics["min_period_ns"]
    if design.period_ns and metrics["min_period_ns"] > design.period_ns:
        reason = f"it reaches {max_clock_mhz:.4g} MHz"
        return ResultRecord(design, ResultStatus.MISSES_CLOCK, reason, metrics=metrics)
    clock_mhz = design.clock_mhz or max_clock_mhz
    cycles = {
        "latency_us": profile.cycles_mean,
        "latency_worst_us": profile.cycles_worst,
        **profile.other_cycles,
    }
    timing = {"clock_mhz": clock_mhz, **{key: count / clock_mhz for key, count in cycles.items()}}
    rates = []
    if isinstance(design.hardware, CoreHardware):
        rates = [1e6 * clock_mhz / count for count in list_request_cycles(design.hardware, profile)]
        timing["rate_per_s"] = min(rates)
    if "area_kge" in metrics:
        timing["area_time_sge"] = metrics["area_kge"] * timing["latency_us"] / 1000
    return ResultRecord(
        design,
        metrics=metrics | {key: float(f"{value:.9g}") for key, value in timing.items()},
        rate_by_curve=dict(zip(profile.cycles_by_curve, rates, strict=False)),
    )


def _evaluate_design(evaluator: Evaluator, design: Design) -> ResultRecord:
    try:
        return _measure_design(evaluator, design)
    except (Impossible, ToolError) as error:
        return build_error_record(evaluator, design, error)


def _measure_design(evaluator: Evaluator, design: Design) -> ResultRecord:
    report, profile, implementations = _simulate_and_synthesize(evaluator, design)
    provenance = evaluator.targets.get_provenance(design)
    if not report.passed:
        return ResultRecord(design, ResultStatus.FAILS_SIMULATION, report.failures[0], provenance=provenance)
    implementation = _select_implementation(implementations, design)
    record = replace(
        build_timed_record(design, _extract_netlist_metrics(implementation), profile),
        provenance=provenance,
        area_by_unit=implementation.area_by_unit,
        cycles_by_phase=profile.cycles_by_phase,
        critical_path=implementation.critical_path,
        vectors_passed=report.simulated,
        recipe=implementation.recipe,
        conditions=implementation.conditions,
    )
    if isinstance(design.hardware, UnitHardware):
        record = _add_unit_properties(record, design.hardware)
    if record.is_ok and ENERGY not in design.target.unsupported_metrics:
        record = add_energy_figures(record, evaluator.estimate_energy(design, implementation.recipe, profile))
    return record


def _add_unit_properties(record: ResultRecord, hardware: UnitHardware) -> ResultRecord:
    plan, is_multiplier = hardware.plan, hardware.kind == "multiplier"
    record = replace(record, metrics={**record.metrics, "interval": plan.interval})
    if isinstance(plan, HashPlan):
        return record
    bound_ratio = -(-1000 * plan.bound // plan.modulus) / 1000
    return replace(
        record,
        domain=plan.domain,
        result_range="below p" if plan.bound <= plan.modulus else f"below {bound_ratio:g} p",
        verification_products=count_budgeted_products(hardware.curve) if is_multiplier else None,
    )


def _simulate_and_synthesize(
    evaluator: Evaluator, design: Design
) -> tuple[CheckReport, Profile, list[Implementation]]:
    """Run simulation and synthesis concurrently. No further recipe starts once simulation has failed."""

    def simulate_design() -> tuple[CheckReport, Profile]:
        report = evaluator.check_hardware(design.hardware)
        if not report.passed:
            return report, Profile(0, 0)
        profile = evaluator.profile_hardware(design.hardware, SIGNATURE_COUNT)
        if isinstance(design.hardware, CoreHardware) and design.hardware.has_stream:
            profile = evaluator.profile_stream(design.hardware, profile)
        return report, profile

    def run_recipe(recipe: str) -> Implementation | None:
        has_failed = simulation.done() and not simulation.result()[0].passed
        return None if has_failed else evaluator.synthesize_design(design, recipe)

    evaluator.elaborate_hardware(design.hardware)
    with ThreadPoolExecutor(1) as executor:
        simulation = executor.submit(simulate_design)
        implementations = [result for result in evaluator.run_recipes(design, run_recipe) if result]
        return (*simulation.result(), implementations)


def _select_implementation(implementations: Sequence[Implementation], design: Design) -> Implementation:
    """Return the smallest of `implementations` that meets the clock of `design`, or else the fastest."""
    period_ns, area_metric = design.period_ns, design.target.target_class.area_metric
    if on_time := [result for result in implementations if period_ns and result.min_period_ns <= period_ns]:
        return min(on_time, key=lambda implementation: _extract_netlist_metrics(implementation)[area_metric])
    return min(implementations, key=lambda implementation: implementation.min_period_ns)


def _extract_netlist_metrics(implementation: Implementation) -> dict[str, float]:
    return {key: value for key, value in vars(implementation).items() if key in METRICS and value is not None}
