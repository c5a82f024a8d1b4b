"""Cycle counts of a core's successful operations, from its microcode."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean

from dse.evaluation.activity import Activity, count_activity
from dse.evaluation.operation_requests import generate_operation_requests
from dse.verification.vectors.nonce_rejections import NO_REJECTION, ONE_OUT_OF_RANGE, find_signing
from dse.verification.vectors.signatures import generate_valid_signatures
from generators.plan.core_plan import CorePlan
from models.compiler.emulator import EmulationResult
from models.ir.interface import OperationRequest
from models.ir.interpreter import KeyCacheState
from models.programs.operations import (
    MSG_HASH,
    SIGN,
)

#: These counts vary little, so their means use one sample for this many of `cycles_mean`.
_SUBSAMPLING_FACTOR = 10


@dataclass(frozen=True)
class Profile:
    """What is known of hardware without synthesis. A multiplier or an inverter has only its cycles."""

    cycles_mean: float
    cycles_worst: int
    cycles_by_phase: Mapping[str, float] = field(default_factory=dict)
    #: The resource counts for the search's area model.
    inventory: Mapping[str, float] = field(default_factory=dict)
    #: The mean cycles of a core's other operations, by the metric that each gives.
    other_cycles: Mapping[str, float] = field(default_factory=dict)
    #: For each division of a verification, the cycles that it can take without stalling the core.
    division_slacks: Sequence[int] = ()
    #: For each curve, the cycles between two responses of a stream at full rate, if it was simulated.
    request_cycles: Sequence[float] = ()
    #: With several curves, the mean cycles of a verification on each, by name and in the order of selection.
    cycles_by_curve: Mapping[str, float] = field(default_factory=dict)
    #: The slowest curve, which the other means describe.
    curve_index: int = 0
    #: The counts for the search's energy model.
    activity: Activity = field(default_factory=Activity)

    @property
    def curve_means(self) -> list[float]:
        """The mean cycles of a verification on each curve, also if there is only one."""
        return list(self.cycles_by_curve.values()) or [self.cycles_mean]


def profile_plan(plan: CorePlan, curve_names: Sequence[str], signature_count: int) -> Profile:
    """Return the cycles of `plan` over `signature_count` seeded signatures on each of its curves."""
    runs_by_curve = [
        [
            _run_on_curve(plan, index, request)
            for request in generate_valid_signatures(
                curve, signature_count, key=plan.program_config.required_key
            )
        ]
        for index, curve in enumerate(plan.curves)
    ]
    means = [fmean(run.cycles for run in runs) for runs in runs_by_curve]
    slowest_index = means.index(max(means))
    runs = runs_by_curve[slowest_index]
    phases = dict.fromkeys(phase for run in runs for phase in run.cycles_by_phase)
    return Profile(
        means[slowest_index],
        plan.cycles_worst,
        {phase: fmean(run.cycles_by_phase.get(phase, 0) for run in runs) for phase in phases},
        plan.inventory,
        profile_other_operations(plan, signature_count, slowest_index),
        runs[0].division_slacks,
        cycles_by_curve=dict(zip(curve_names, means, strict=True)) if len(means) > 1 else {},
        curve_index=slowest_index,
        activity=count_activity(plan.microcode, runs),
    )


def profile_other_operations(plan: CorePlan, signature_count: int, curve_index: int = 0) -> dict[str, float]:
    """Return the mean cycles of each further operation of `plan` on one curve, by the key of its time metric.

    `signature_count` is the sample size of `cycles_mean`.
    """
    sample_count = -(-signature_count // _SUBSAMPLING_FACTOR)
    cycles = _profile_signing(plan, curve_index) if SIGN.name in plan.program_config.modes else {}
    for metric_key, (measured, warm_up) in generate_operation_requests(plan, curve_index, sample_count):
        key_cache = KeyCacheState()
        for request in warm_up:
            plan.run_microcode(request, key_cache)
        # Key derivation takes constant time, so one sample is enough.
        requests = measured[:1] if metric_key == "derive_us" else measured
        mean = fmean(
            plan.run_microcode(request, key_cache if warm_up else None).cycles for request in requests
        )
        cycles[metric_key] = max(mean, cycles.get(metric_key, 0))
    return cycles


def _run_on_curve(plan: CorePlan, curve_index: int, request: OperationRequest) -> EmulationResult:
    return plan.run_microcode(plan.select_curve(request, curve_index))


def _profile_signing(plan: CorePlan, curve_index: int) -> dict[str, float]:
    """Return the mean cycles of a signing. They depend only on how many candidates for k are rejected."""
    curve = plan.curves[curve_index]
    requests = (
        find_signing(curve, plan.program_config.nonce, each) for each in (NO_REJECTION, ONE_OUT_OF_RANGE)
    )
    run, *retried = (_run_on_curve(plan, curve_index, request) for request in requests if request)
    mean_rejections = 2 ** curve.n.bit_length() / (curve.n - 1) - 1
    delay = sum(mean_rejections * (other.cycles - run.cycles) for other in retried)
    return {"sign_us": run.cycles + delay, "sign_after_hash_us": run.cycles_after_input[MSG_HASH] + delay}
