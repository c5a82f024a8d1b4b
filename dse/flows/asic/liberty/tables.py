"""Bilinear interpolation in the timing tables of many cells at once, on each cell's own indices."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dse.flows.asic.arrays import DelaySlew, Floats, Ints
from dse.flows.asic.liberty.cells import MAX_INPUTS, CellTiming

#: A value finds its table segment through logarithmic buckets, which cover 2^-14 to 2^18 ns or fF.
_BUCKETS_PER_OCTAVE, _MIN_OCTAVE, _BUCKET_COUNT = 48, -14, 32 * 48


class _AxisIndex:
    """Finds the segment of a cell's axis that holds a value, in constant time.

    A value within 1% of an index may get the adjacent segment, which changes the result only in second order.
    """

    def __init__(self, axes: Sequence[tuple[float, ...]]) -> None:
        distinct = {axis: number for number, axis in enumerate(dict.fromkeys(axes))}
        #: By cell.
        self.first_bucket = np.array([distinct[axis] * _BUCKET_COUNT for axis in axes], np.int32)
        centers = 2 ** ((np.arange(_BUCKET_COUNT) + 0.5) / _BUCKETS_PER_OCTAVE + _MIN_OCTAVE)
        segments = [np.searchsorted(axis[1:-1], centers) for axis in distinct]
        pairs = list(zip(map(np.array, distinct), segments, strict=True))
        #: By bucket: the segment's number, its lower index and the reciprocal of its width.
        self.segment = np.concatenate(segments).astype(np.int32)
        self.origin = np.concatenate([axis[segment] for axis, segment in pairs]).astype(np.float32)
        self.scale = np.concatenate([1 / np.diff(axis)[segment] for axis, segment in pairs]).astype(
            np.float32
        )

    def find_buckets(self, first_bucket: Ints, values: Floats) -> Ints:
        octaves = np.log2(np.maximum(values, np.float32(2.0**_MIN_OCTAVE))) - _MIN_OCTAVE
        return first_bucket + np.minimum((octaves * _BUCKETS_PER_OCTAVE).astype(np.int32), _BUCKET_COUNT - 1)


class LoadPosition(NamedTuple):
    """Where each of some arcs' tables is read for its load."""

    #: The flat index of the table's row below the load, and the load's excess over that row's, in fF.
    row_start: Ints
    excess_load: Floats
    #: The first bucket of the table's slew axis.
    first_slew_bucket: Ints


class SlewPosition(NamedTuple):
    """The column below each of some slews, the fraction toward the next, and that fraction per ns."""

    column: Ints
    fraction: Floats
    scale: Floats


class TimingTables:
    """The arcs and checks of a list of cells. Arcs are numbered consecutively, cell by cell."""

    def __init__(self, timings: Sequence[CellTiming]) -> None:
        self._loads = _AxisIndex([timing.loads for timing in timings])
        self._slews = _AxisIndex([timing.slews for timing in timings])
        #: By cell.
        self.arc_count = np.array([len(timing.arcs) for timing in timings], np.int32)
        self.first_arc = (np.cumsum(self.arc_count) - self.arc_count).astype(np.int32)
        #: By cell and the fields of a `TimingArc`.
        self.arc_number = np.zeros((len(timings), MAX_INPUTS, 2, 2, 2), np.int32)
        #: By cell, input and edge: where its check starts in `_checks`, or -1 if it has none.
        self.check_start = np.full((len(timings), MAX_INPUTS, 2), -1, np.int32)
        checks: list[float] = []
        for cell, timing in enumerate(timings):
            for offset, arc in enumerate(timing.arcs):
                self.arc_number[cell][arc] = self.first_arc[cell] + offset
            for key, times in timing.checks.items():
                self.check_start[cell][key] = len(checks)
                checks += times.tolist()
        self._checks = np.array(checks, np.float32)

        #: By arc.
        self.arc_cell = np.repeat(np.arange(len(timings), dtype=np.int32), self.arc_count)
        arcs = np.array([arc for timing in timings for arc in timing.arcs], np.int32)
        self.arc_pin, self.arc_input_edge, self.arc_output, self.arc_output_edge = arcs.T.copy()
        tables = [(table, timing.loads) for timing in timings for table in timing.arcs.values()]
        sizes = np.array([table[:-1].size for table, _ in tables], np.int32)
        self._table_start = (np.cumsum(sizes) - sizes).astype(np.int32)
        self._row_length = np.array([table.shape[1] for table, _ in tables], np.int32)
        self._first_load_bucket = self._loads.first_bucket[self.arc_cell]
        self._first_slew_bucket = self._slews.first_bucket[self.arc_cell]
        self._values = np.concatenate([table[:-1].ravel() for table, _ in tables])
        slopes = [np.diff(table, axis=0) / np.diff(loads)[:, None] for table, loads in tables]
        self._load_slopes = np.concatenate([slope.ravel() for slope in slopes]).astype(np.complex64)

    def locate_load(self, arc: Ints, load: Floats) -> LoadPosition:
        bucket = self._loads.find_buckets(self._first_load_bucket.take(arc), load)
        row_start = self._table_start.take(arc) + self._loads.segment.take(bucket) * self._row_length.take(
            arc
        )
        return LoadPosition(
            row_start, load - self._loads.origin.take(bucket), self._first_slew_bucket.take(arc)
        )

    def locate_slew(self, first_bucket: Ints, slew: Floats) -> SlewPosition:
        slews, bucket = self._slews, self._slews.find_buckets(first_bucket, slew)
        scale = slews.scale.take(bucket)
        return SlewPosition(slews.segment.take(bucket), (slew - slews.origin.take(bucket)) * scale, scale)

    def interpolate_arcs(
        self, row_start: Ints, excess_load: Floats, slew: SlewPosition
    ) -> tuple[DelaySlew, DelaySlew, DelaySlew]:
        """Return delay + j·slew, and its derivatives with respect to the input slew and to the load."""
        index = row_start + slew.column
        low_slope = self._load_slopes.take(index)
        low = self._values.take(index) + low_slope * excess_load
        index += 1
        high_slope = self._load_slopes.take(index)
        step = self._values.take(index) + high_slope * excess_load - low
        return (
            low + step * slew.fraction,
            step * slew.scale,
            low_slope + (high_slope - low_slope) * slew.fraction,
        )

    def interpolate_resistance(self, row_start: Ints, slew: SlewPosition) -> Floats:
        """Return the magnitude of the delay's derivative with respect to the load, in ns/fF."""
        index = row_start + slew.column
        low, high = self._load_slopes.take(index).real, self._load_slopes.take(index + 1).real
        return np.abs(low + (high - low) * slew.fraction)

    def evaluate_arcs(self, arc: Ints, load: Floats, slew: Floats) -> DelaySlew:
        """Return delay + j·slew of each `arc` for its `load` and its input `slew`."""
        row_start, excess_load, first_bucket = self.locate_load(arc, load)
        return self.interpolate_arcs(row_start, excess_load, self.locate_slew(first_bucket, slew))[0]

    def evaluate_checks(self, cell: Ints, pin: Ints, edge: Ints, slew: Floats) -> Floats:
        """Return the time of each check, which must exist, for the `slew` at its pin."""
        column, fraction, _ = self.locate_slew(self._slews.first_bucket[cell], slew)
        low, high = (self._checks[self.check_start[cell, pin, edge] + column + step] for step in (0, 1))
        return low + (high - low) * fraction
