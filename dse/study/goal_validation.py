"""Rejects a goal that no design of a study can meet, whatever its measurement gives."""

from collections.abc import Iterator, Sequence
from itertools import product

from dse.errors import InputError
from dse.metrics import AREA, OPERATION_ENERGY_METRICS, OPERATION_METRICS, POWER_METRICS
from dse.study.design import Design
from dse.study.goal import Constraint, Goal
from dse.study.schema import KINDS

#: Pairs of different metrics of which the first never exceeds the second.
_ORDERED_METRICS = (
    ("latency_us", "latency_worst_us"),
    ("cycles_mean", "cycles_worst"),
    ("leakage_mw", "power_mw"),
)
#: By the latency or the energy of an optional operation, the options of which any one enables it.
_ENABLING_OPTIONS = OPERATION_METRICS | {
    energy: OPERATION_METRICS[latency] for latency, energy in OPERATION_ENERGY_METRICS.items()
}
#: Unit conversions round, so limits within this relative difference are equal.
_TOLERANCE = 1e-9


def validate_goal(goal: Goal, designs: Sequence[Design]) -> None:
    """Raise `InputError` if `goal` contradicts itself, or none of `designs` has all of its metrics.

    As in `choose`, the goal applies to the cores among `designs` if there are any. A study of only
    units may keep its goal for cores, so that `--set kind=...` measures the units of any study.
    """
    for first, second in product(goal.constraints, repeat=2):
        if _are_contradictory(first, second, designs):
            raise InputError(
                f"[choose]: {first.key} contradicts {second.key}; no design has both {first} and {second}"
            )
    kind = min((design.hardware.kind for design in designs), key=list(KINDS).index)
    missing_by_design = [
        dict(_find_missing_metrics(goal, design)) for design in designs if design.hardware.kind == kind
    ]
    if missing := min(missing_by_design, key=len):
        metric, cause = next(iter(missing.items()))
        raise InputError(f"[choose] uses {metric}, {cause}; {format_removal_advice(goal, metric)}")


def format_removal_advice(goal: Goal, metric: str) -> str:
    """Return the advice to remove `metric` from `goal`, with the flags that do so."""
    flags = [f"--set choose.{limit.key}=none" for limit in goal.constraints if limit.metric == metric]
    flags += [f"--set choose.minimize={AREA}"] * (goal.objective == metric)
    return f"remove it from the goal, as with {' '.join(flags)}"


def _are_contradictory(first: Constraint, second: Constraint, designs: Sequence[Design]) -> bool:
    """Return whether `first` and `second` exclude each other in `designs`. The caller tries both orders."""
    if (first.metric, second.metric) == ("rate_per_s", "latency_us"):
        # rate_per_s × latency_us is 10⁶ without a stream. With one it is at most that times `engine.cores`,
        # and has no lower bound, since the parser or the hash can limit the rate.
        stream_cores = [count for design in designs if (count := design.hardware.options.get("engine.cores"))]
        concurrency = first.limit * second.limit / 1e6
        if first.is_upper_bound:
            return second.is_upper_bound and not stream_cores and concurrency < 1 - _TOLERANCE
        max_concurrency = max((int(str(count)) for count in stream_cores), default=1)
        return not second.is_upper_bound and concurrency > max_concurrency * (1 + _TOLERANCE)
    is_ordered = first.metric == second.metric or (first.metric, second.metric) in _ORDERED_METRICS
    is_interval = second.is_upper_bound and not first.is_upper_bound
    return is_ordered and is_interval and first.limit > second.limit * (1 + _TOLERANCE)


def _find_missing_metrics(goal: Goal, design: Design) -> Iterator[tuple[str, str]]:
    """Yield each metric of `goal` that a measurement of `design` cannot have, with the cause."""
    kind = design.hardware.kind
    for metric in goal.metrics:
        enabling_options = _ENABLING_OPTIONS.get(metric, ())
        if metric in design.target.unsupported_metrics:
            source = ": it comes from the power tables of a cell library" * (metric in POWER_METRICS)
            yield metric, f"which this target does not have{source}"
        elif metric == "interval" and kind == "core":
            yield metric, "which only multipliers, inverters and hash units have"
        elif (
            enabling_options
            and kind == "core"
            and not any(map(design.hardware.options.get, enabling_options))
        ):
            yield metric, f"which needs a core with {' or '.join(enabling_options)}"
