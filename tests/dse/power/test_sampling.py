"""Which cycles the windows count."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dse.power.sampling import compute_error_bound, plan_windows

run_lengths = st.lists(st.tuples(st.sampled_from("abc"), st.integers(1, 300)), min_size=1, max_size=12)


def build_replicates(runs_by_replicate):
    """Return consecutive replicates with the given (phase, length) runs, and the cycles of the whole run."""
    replicates, cycle = [], 1
    for runs in runs_by_replicate:
        intervals = {}
        for phase, length in runs:
            intervals.setdefault(phase, []).append((cycle, cycle := cycle + length))
        replicates.append({phase: np.array(rows) for phase, rows in intervals.items()})
    return replicates, cycle


@settings(max_examples=40)
@given(st.lists(run_lengths, min_size=8, max_size=8), st.sampled_from([0, 20, math.inf]))
def test_windows_count_cycles_of_their_phase_once(runs_by_replicate, budget):
    replicates, run_cycles = build_replicates(runs_by_replicate)
    for phase, batch in plan_windows(replicates, run_cycles, 1, budget).items():
        assert batch.starts.min() >= 0
        assert batch.ends.max() < run_cycles
        steps, lanes = np.nonzero(batch.is_counted)
        assert steps.min() > 0
        for group, replicate in enumerate(replicates):
            counted = sorted((batch.starts[lanes] + steps)[lanes // 64 == group].tolist())
            expected = [cycle for first, end in replicate.get(phase, ()) for cycle in range(first, end)]
            if budget == math.inf:
                assert counted == expected
            else:
                assert set(counted) <= set(expected)
                assert len(counted) >= min(len(expected), 64)


def test_samples_spread_evenly_over_a_long_phase():
    replicates, run_cycles = build_replicates([[("a", 64_000)]] * 8)
    (batch,) = plan_windows(replicates, run_cycles, 100, 1000).values()
    assert (batch.starts // 1000).tolist() == list(range(512))
    assert len(set(batch.starts % 1000)) > 50


def test_error_bound_is_students_interval():
    # The standard deviation is √6, and t is 2.365 for 7 degrees of freedom.
    assert compute_error_bound(np.arange(1.0, 9.0)) == pytest.approx(2.365 * math.sqrt(6 / 8) / 4.5)
