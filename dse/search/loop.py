"""The search loop, which finds the best cores of a study while building only a few of them."""

import math
import time
from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import partial
from itertools import count

from dse.errors import ToolError
from dse.evaluation.evaluator import Evaluator
from dse.evaluation.measurement import build_error_record, measure_designs
from dse.evaluation.profiling import Profile
from dse.results.record import ResultRecord, ResultSource, ResultStatus
from dse.search.acquisition import select_for_front, select_for_goal
from dse.search.cost_model import UnitRecords, adjust_for_inverter, estimate_core, list_unit_designs
from dse.search.predictor import Predictor
from dse.study.design import Design
from dse.study.hardware import HardwareConfig, require_core
from dse.study.study import Study
from models.errors import Impossible

#: A verification's cycles vary by about 1%, so the mean over this many signatures is within a fraction of 1%.
_SIGNATURE_COUNT = 6
#: The lower confidence bound of a prediction is this many standard deviations below its mean.
_SIGMA_FACTOR = 1.5


def search_cores(evaluator: Evaluator, study: Study) -> list[ResultRecord]:
    """Return measured records for the units and the built cores, and predicted ones for the other cores."""
    deadline = time.monotonic() + 60 * (study.search.minutes or math.inf)
    units, predictor, unpredictable = build_predictor(evaluator, study)
    cores = (
        run_build_rounds(predictor, study, partial(measure_designs, evaluator), deadline) if predictor else []
    )
    return [*units, *cores, *unpredictable]


def build_predictor(
    evaluator: Evaluator, study: Study
) -> tuple[list[ResultRecord], Predictor | None, list[ResultRecord]]:
    """Return the measured units of `study`, a predictor for its cores, and the cores it cannot predict."""
    units_by_core = {core: list_unit_designs(core) for core in study.designs}
    distinct_units = list(dict.fromkeys(unit for units in units_by_core.values() for unit in units))
    unit_records = {
        record.design: record for record in measure_designs(evaluator, "Measuring units", distinct_units)
    }

    unpredictable: list[ResultRecord] = []
    cores_by_program: dict[Hashable, dict[Design, UnitRecords]] = {}
    for core, unit_designs in units_by_core.items():
        units: UnitRecords = {unit.hardware.kind: unit_records[unit] for unit in unit_designs}
        if failed_kind := next((kind for kind, unit in units.items() if not unit.metrics), None):
            reason = f"its {failed_kind} was not measured ({units[failed_kind].status_text})"
            unpredictable.append(ResultRecord(core, ResultStatus.FAILED, reason))
        else:
            program_key = require_core(core.hardware, "the search").plan.program_key
            cores_by_program.setdefault(program_key, {})[core] = units

    groups, estimates = list(cores_by_program.values()), []
    representatives = [next(iter(group)) for group in groups]
    profiles = evaluator.runner.run_tasks(
        "Compiling programs", lambda core: _try_profile(evaluator, core.hardware), representatives
    )
    for group, representative, profile in zip(groups, representatives, profiles, strict=True):
        for core, core_units in group.items():
            if isinstance(profile, Profile):
                core_profile = adjust_for_inverter(profile, group[representative], core_units)
                estimates.append(estimate_core(core, core_profile, core_units))
            else:
                unpredictable.append(build_error_record(evaluator, core, profile))
    predictor = (
        Predictor(estimates, evaluator.targets.get_provenance(study.designs[0])) if estimates else None
    )
    unpredictable = [replace(record, source=ResultSource.PREDICTED) for record in unpredictable]
    return list(unit_records.values()), predictor, unpredictable


def _try_profile(evaluator: Evaluator, hardware: HardwareConfig) -> Profile | Impossible | ToolError:
    try:
        return evaluator.profile_hardware(hardware, _SIGNATURE_COUNT)
    except (Impossible, ToolError) as error:
        return error


def run_build_rounds(
    predictor: Predictor,
    study: Study,
    build_cores: Callable[[str, list[Design]], list[ResultRecord]],
    deadline: float = math.inf,
) -> list[ResultRecord]:
    """Return the records of the cores that were built, followed by predictions for the others.

    Each round builds at most one core for the goal and one for the front, whatever the number of jobs.
    Only the first round may start after `deadline`, which is a value of `time.monotonic`.
    """
    built: dict[int, ResultRecord] = {}
    goal_budget, front_budget = study.search.builds, study.search.front
    for round_number in count(1):
        expected = predictor.predict_unbuilt(built)
        selected: dict[int, ResultRecord] = {}
        if goal_budget:
            optimistic = predictor.predict_unbuilt(built, _SIGMA_FACTOR)
            if (index := select_for_goal(study.goal, built, expected, optimistic)) is not None:
                goal_budget -= 1
                selected[index] = expected[index]
        remaining = {index: record for index, record in expected.items() if index not in selected}
        if front_budget and (index := select_for_front(study.goal, built | selected, remaining)) is not None:
            front_budget -= 1
            selected[index] = expected[index]
        if not selected or (built and time.monotonic() > deadline):
            break
        designs = [prediction.design for prediction in selected.values()]
        records = build_cores(f"Building cores, round {round_number}", designs)
        for index, record in zip(selected, records, strict=True):
            built[index] = replace(record, predicted_metrics=selected[index].metrics)
    return [*built.values(), *expected.values()]
