"""Interval arithmetic on integers."""

from collections.abc import Sequence
from typing import NamedTuple


class Interval(NamedTuple):
    """The closed interval of integers from `low` to `high`."""

    low: int
    high: int

    def compute_hull(self, *others: Interval) -> Interval:
        """Return the smallest interval that contains this one and all `others`."""
        lows, highs = zip(self, *others, strict=True)
        return Interval(min(lows), max(highs))

    def contains_interval(self, other: Interval) -> bool:
        return self.low <= other.low and other.high <= self.high

    @classmethod
    def bound_sum(cls, coefficients: Sequence[int], intervals: Sequence[Interval]) -> Interval:
        """Return the range of Σ coefficient·x, where each x varies independently over its interval."""
        endpoints = [(k * low, k * high) for k, (low, high) in zip(coefficients, intervals, strict=True)]
        return cls(sum(map(min, endpoints)), sum(map(max, endpoints)))
