"""Rejects a goal on energy or power if no library of the study has power tables."""

from dse.errors import InputError
from dse.evaluation.target_loader import TargetLoader
from dse.flows.asic.target import LibertyTarget
from dse.metrics import POWER_METRICS
from dse.power.tables import load_power_library
from dse.study.goal_validation import format_removal_advice
from dse.study.study import Study

_INVERTER_TRUTH_TABLE = 0b01


def require_power_tables(targets: TargetLoader, study: Study) -> None:
    """Raise `InputError` if the goal of `study` needs power tables, and none of its libraries has them.

    Only the smallest inverter is checked. A gap among the other cells gives an `energy_note` after synthesis.
    """
    if not (metric := next((key for key in study.goal.metrics if key in POWER_METRICS), None)):
        return
    causes = []
    for design in {design.target: design for design in study.designs}.values():
        if isinstance(target := targets.load_target(design), LibertyTarget):
            library = target.library
            inverter = library.find_gate(1, _INVERTER_TRUTH_TABLE)
            assert inverter is not None
            if not (defect := load_power_library(target).defects.get(library.cells[inverter].name)):
                return
            causes.append(f"on {target.name}, {defect}")
    if causes:
        advice = format_removal_advice(study.goal, metric)
        raise InputError(f"[choose] uses {metric}, but {causes[0]}; {advice}")
