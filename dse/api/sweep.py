"""Measuring every point of a study."""

from pathlib import Path

import pandas as pd

from dse.api.inputs import list_input_files
from dse.api.study_output import StudyOutput
from dse.evaluation.evaluator import open_evaluator
from dse.evaluation.goal_prerequisites import require_power_tables
from dse.evaluation.measurement import build_impossible_records, measure_designs, require_prerequisites
from dse.results.frame import build_results_frame
from dse.results.record import ResultStatus
from dse.runtime.outputs import protect_inputs
from dse.study.goal_validation import validate_goal
from dse.study.study import Study, StudySource, ensure_study


def sweep(
    study: Study | StudySource,
    out: str | Path | None = None,
    *,
    force: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: bool = False,
) -> pd.DataFrame:
    """Return a row for each point of `study`. The directory `out`, if given, receives them with a report.

    Each point is cached as it finishes, so running an interrupted sweep again resumes it.
    """
    source, study = study, ensure_study(study)
    validate_goal(study.goal, study.designs)
    if out:
        protect_inputs(list_input_files(source, study.designs), StudyOutput(out).paths)
        StudyOutput(out, force).require_writable(for_choice=False)
    with open_evaluator(jobs, progress, scheduler) as evaluator:
        require_prerequisites(evaluator, study.designs)
        require_power_tables(evaluator.targets, study)
        records = measure_designs(evaluator, "Measuring", study.designs)
    results = build_results_frame([*records, *build_impossible_records(study)], study)
    if out:
        StudyOutput(out, force).write_results(results)
    return results


def is_sweep_successful(results: pd.DataFrame) -> bool:
    """Return whether some point is `ok` and none fails simulation. Missed clocks are expected in a sweep."""
    statuses = results["status"]
    return (
        ResultStatus.OK in set(statuses) and not statuses.str.startswith(ResultStatus.FAILS_SIMULATION).any()
    )


def list_points(study: Study) -> list[dict[str, object]]:
    """Return the settings of each point, whether it is `cached`, and the reason if it is `impossible`."""
    validate_goal(study.goal, study.designs)
    with open_evaluator() as evaluator:
        return [
            {
                **design.settings,
                "cached": design not in study.impossible and evaluator.is_cached(design),
                "impossible": study.impossible.get(design),
            }
            for design in (*study.designs, *study.impossible)
        ]
