"""Exploration: from a study to a chosen, verified and exported core."""

from pathlib import Path
from typing import NamedTuple

import pandas as pd

from dse.api.export import build_bundle, has_netlist
from dse.api.inputs import list_input_files
from dse.api.study_output import CORE_DIRECTORY, StudyOutput
from dse.errors import InputError
from dse.evaluation.evaluator import open_evaluator
from dse.evaluation.goal_prerequisites import require_power_tables
from dse.evaluation.measurement import build_impossible_records, require_prerequisites
from dse.export.bundle import require_writable_bundle
from dse.results.frame import build_results_frame
from dse.results.selection import Choice, select_design
from dse.runtime.outputs import protect_inputs
from dse.search.loop import search_cores
from dse.study.goal_validation import validate_goal
from dse.study.hardware import UnitHardware
from dse.study.study import Study, StudySource, ensure_study, load_design
from generators.bus.wrapper import BUSES


class Exploration(NamedTuple):
    results: pd.DataFrame
    choice: Choice


def explore(
    study: Study | StudySource,
    out: str | Path | None = None,
    *,
    force: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: bool = False,
) -> Exploration:
    """Measure the units of `study`, predict its cores, build the best ones and choose among those.

    The directory `out`, if given, receives `results.csv`, the report and plots, `chosen.toml` and `core/`.
    """
    source, study = study, ensure_study(study)
    _validate_study(study)
    validate_goal(study.goal, study.designs)
    if out:
        protect_inputs(list_input_files(source, study.designs), StudyOutput(out).paths)
        StudyOutput(out, force).require_writable(for_choice=True)
        require_writable_bundle(
            Path(out, CORE_DIRECTORY),
            force,
            has_bus=any(design.hardware.bus in BUSES for design in study.designs),
            has_netlist=any(map(has_netlist, study.designs)),
        )
    with open_evaluator(jobs, progress, scheduler) as evaluator:
        require_prerequisites(evaluator, study.designs)
        require_power_tables(evaluator.targets, study)
        results = build_results_frame(
            [*search_cores(evaluator, study), *build_impossible_records(study)], study
        )
        choice = select_design(results, study.goal)
        if out:
            design, row = choice.design, choice.row
            bundle = build_bundle(evaluator, load_design(design), row) if design and row else None
            StudyOutput(out, force).write_results(results, choice, bundle)
    return Exploration(results, choice)


def _validate_study(study: Study) -> None:
    """Raise an `InputError` unless `study` has only cores, one curve and one target."""
    if any(isinstance(design.hardware, UnitHardware) for design in study.designs):
        raise InputError("`dse explore` chooses a core; measure multipliers or inverters with `dse sweep`")
    for key in ("curve", "target"):
        if len({str(design.settings[key]) for design in study.designs}) > 1:
            raise InputError(
                f"`dse explore` chooses for one {key}; select it with --set {key}=..., or use `dse sweep`"
            )
