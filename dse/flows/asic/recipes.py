"""The recipes: `small`, `fast`, and a target period, such as `1.25ns`."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import floor

from dse.errors import InputError
from dse.flows.target import Implementation

SMALL, FAST = "small", "fast"

#: In `CellLibrary.tau`, the period that `small` may take. A longer one saves almost no area.
SMALL_RECIPE_GATE_DELAYS = 115
#: Logic is structured for this fraction of the period, since estimates omit some load and the slower edges.
STRUCTURE_PERIOD_FRACTION = 0.88
#: A period within this factor of the shortest leaves no time to map for area alone.
CRITICAL_PERIOD_RATIO = 1.1


@dataclass(frozen=True)
class TimingTarget:
    #: The period to structure the logic for, and the one to size it for (0 is as short as is economical).
    structure_period: float
    sizing_period: float
    #: Whether to map for delay, and not for area alone.
    is_critical: bool


def resolve_recipe(recipe: str, min_period: float, tau: float) -> TimingTarget:
    """Return what `recipe` means for a design whose shortest period is estimated at `min_period`."""
    if recipe == FAST:
        return TimingTarget(min_period, 0.0, is_critical=True)
    period = max(SMALL_RECIPE_GATE_DELAYS * tau, 2 * min_period) if recipe == SMALL else _parse_period(recipe)
    return TimingTarget(
        max(min_period, STRUCTURE_PERIOD_FRACTION * period),
        period,
        is_critical=period < CRITICAL_PERIOD_RATIO * min_period,
    )


def choose_next_recipe(period: float | None, tried: Sequence[Implementation], tau: float) -> str | None:
    """Return the next recipe for `period`. One run of `small` serves all slow clocks."""
    if period is None:
        candidates = [FAST]
    elif any(result.min_period_ns <= period for result in tried):
        return None
    else:
        candidates = [SMALL] * (period >= SMALL_RECIPE_GATE_DELAYS * tau) + [
            f"{floor(period * 1000 + 1e-6) / 1000:g}ns"
        ]
        # A run that missed its period by over 10% has already used the fastest structures and full effort.
        if all(result.min_period_ns < 1.1 * period for result in tried if result.recipe == candidates[-1]):
            candidates.append(FAST)
    completed = {result.recipe for result in tried}
    return next((recipe for recipe in candidates if recipe not in completed), None)


def _parse_period(recipe: str) -> float:
    try:
        return float(recipe.removesuffix("ns"))
    except ValueError:
        raise InputError(
            f"unknown recipe {recipe!r}; use {SMALL}, {FAST} or a period such as 1.5ns"
        ) from None
