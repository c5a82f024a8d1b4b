"""Stratified cluster sampling of a run's cycles: by phase, with one replicate for each group of lanes."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from dse.flows.asic.arrays import expand_rows
from dse.power.simulator import GROUP_COUNT, LANES_PER_GROUP, WindowBatch
from dse.verification.simulation.recording import Cycles

#: Disjoint ranges of cycles in order, as rows of a first cycle and the cycle after the last.
type Intervals = NDArray[np.int64]
#: The cycles of each phase in one replicate, such as one verification.
type Replicate = Mapping[str, Intervals]

#: The gate evaluations that one operation may take in each lane, which is about half a second.
EVALUATION_BUDGET = 4e7
_MIN_WINDOW_CYCLES = 4
#: The 97.5th percentile of Student's t distribution with `GROUP_COUNT` - 1 degrees of freedom.
_T_QUANTILE = 2.365


def plan_windows(
    replicates: Sequence[Replicate], run_cycles: int, gate_count: int, budget: float
) -> dict[str, WindowBatch]:
    """Return the windows of each phase of `replicates`, in a run of `run_cycles` cycles.

    A phase is simulated whole if that fits its share of `budget`, for a circuit of `gate_count` gates.
    Otherwise it is cut into windows, and each lane draws one from its own stretch of them.
    """
    phases = dict.fromkeys(phase for replicate in replicates for phase in replicate)
    max_length = max(_MIN_WINDOW_CYCLES, int(min(budget / gate_count / len(phases), run_cycles)))
    rng, no_cycles = np.random.default_rng(0), np.zeros((0, 2), np.int64)
    return {
        phase: _plan_phase([each.get(phase, no_cycles) for each in replicates], run_cycles, max_length, rng)
        for phase in phases
    }


def compute_error_bound(replicate_values: NDArray[np.float64]) -> float:
    """Return the half-width of the 95% confidence interval of the mean, relative to the mean."""
    standard_error = replicate_values.std(ddof=1) / math.sqrt(GROUP_COUNT)
    return float(_T_QUANTILE * standard_error / replicate_values.mean())


def count_cycles(intervals: Intervals) -> int:
    return int(np.diff(intervals).sum())


def _plan_phase(
    groups: Sequence[Intervals], run_cycles: int, max_length: int, rng: np.random.Generator
) -> WindowBatch:
    length = min(max_length, math.ceil(max(map(count_cycles, groups)) / LANES_PER_GROUP))
    while length < max_length and any(len(_list_windows(g, length)) > LANES_PER_GROUP for g in groups):
        length = min(max_length, math.ceil(1.25 * length))
    starts = np.ones((GROUP_COUNT, LANES_PER_GROUP), np.int64)
    is_counted = np.zeros((length + 1, GROUP_COUNT, LANES_PER_GROUP), bool)
    for group, intervals in enumerate(groups):
        firsts = _list_windows(intervals, length)
        if len(firsts) > LANES_PER_GROUP:
            fractions = (np.arange(LANES_PER_GROUP) + rng.random(LANES_PER_GROUP)) / LANES_PER_GROUP
            firsts = firsts[(fractions * len(firsts)).astype(int)]
        # A window that would pass the end of the run starts earlier, and counts the same cycles.
        own_starts = np.minimum(firsts - 1, run_cycles - 1 - length)
        cycles = own_starts + np.arange(length + 1)[:, None]
        is_in_phase = np.searchsorted(intervals.ravel(), cycles, "right") % 2 == 1
        is_counted[:, group, : len(firsts)] = is_in_phase & (cycles >= firsts)
        starts[group, : len(firsts)] = own_starts
    # An idle lane repeats a window, so that it starts from a state that the operation reaches.
    is_used = is_counted.any(axis=0)
    starts[~is_used] = starts[is_used][0]
    return WindowBatch(starts.ravel(), is_counted.reshape(length + 1, -1))


def _list_windows(intervals: Intervals, length: int) -> Cycles:
    """Return the first cycle of each cell that overlaps `intervals`, on a grid of `length` cycles."""
    if not len(intervals):
        return np.zeros(0, np.int64)
    origin = intervals[0, 0]
    first_cells, last_cells = ((intervals - [origin, origin + 1]) // length).T
    index, offset = expand_rows(last_cells - first_cells + 1)
    return origin + length * np.unique(first_cells[index] + offset)
