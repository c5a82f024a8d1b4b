"""How the resistance of a wire changes a gate's delay and slew (Dartu, Menezes and Pileggi, 1996).

As in OpenSTA, the gate is a ramp behind a resistor, fitted to its tables at the lower slew threshold and at
the delay threshold. That waveform has an exponential tail, so its slew exceeds the table's, while the wire's
resistance shields part of the load. Both effects depend on two ratios, so they are solved once on a grid.
Times in this module are in units of the table's slew, unless they are arguments of `WaveformModel.apply`.
"""

from collections.abc import Callable
from functools import cache
from math import log
from typing import NamedTuple

import numpy as np

from dse.flows.asic.arrays import DelaySlew, Floats, Ints, Mask
from dse.flows.asic.liberty.header import Thresholds

#: OpenSTA 2.0 takes the driver's resistance to be the slope of the delay at this fraction of the load.
RESISTANCE_LOAD_FRACTION = 0.79
#: Later versions multiply the slope by this factor, which gives shorter slews. The model is the slower one.
_LATER_RESISTANCE_FACTOR = log(2)
#: The load is a lumped capacitor if the wire's resistance is below this fraction of the driver's.
_MIN_RESISTANCE_RATIO = 1e-3
#: Up to this shielded fraction of the load, the effective capacitance changes both ratios negligibly.
_MAX_UNREFINED_SHIELDING = 0.08
#: A ramp that is nearly a step has no effective capacitance above this fraction of the load.
_MIN_EFFECTIVE_FRACTION = 0.1
#: Added to the delay and the slew of a wire, in Elmore delays. It covers the grid's rounding, and the arcs on
#: which OpenSTA's iteration does not converge and falls back on the whole Elmore delay.
_WIRE_MARGIN = 0.04
#: The grid: the driver's time constant on a linear axis, the wire's over the driver's on a logarithmic one.
_TIME_CONSTANT_COUNT, _RATIO_COUNT = 192, 120
_MIN_LOG_RATIO, _RATIOS_PER_OCTAVE = -11, 8


class DriverResponse(NamedTuple):
    delay: Floats
    #: At the sinks, where it is largest.
    slew: Floats
    #: The delay from the driver to a sink, divided by the Elmore delay.
    wire_delay_factor: Floats


class WaveformModel:
    """The corrections for a library with the given `thresholds`, by edge."""

    def __init__(self, thresholds: tuple[Thresholds, ...]) -> None:
        grids = [_solve_grid(edge, has_near_load) for edge in thresholds for has_near_load in (False, True)]
        self._corrections = np.concatenate(grids).astype(np.float32)
        self._rows_per_time_constant = np.array(
            [(_TIME_CONSTANT_COUNT - 1) / _compute_grid_end(edge) / edge.slew_derate for edge in thresholds],
            np.float32,
        )
        #: By edge: the delay and slew at a sink of an ideal step, in Elmore delays.
        self.step_delay = np.array([-log(1 - edge.delay) for edge in thresholds], np.float32)
        self.step_slew = np.array(
            [log((1 - edge.lower) / (1 - edge.upper)) / edge.slew_derate for edge in thresholds], np.float32
        )

    def select_grids(self, edge: Ints, has_near_load: Mask) -> tuple[Ints, Floats]:
        """Return the start and the row scale of the grid for each load.

        `has_near_load` tells whether the load's π model has capacitance on the driver's side of its resistor.
        """
        start = (2 * edge + has_near_load) * (_TIME_CONSTANT_COUNT * _RATIO_COUNT)
        return start.astype(np.int32), self._rows_per_time_constant[edge]

    def apply(
        self,
        table: DelaySlew,
        load_slope: DelaySlew,
        driver_resistance: Floats,
        grid_start: Ints,
        parasitics: Floats,
    ) -> DriverResponse:
        """Correct the `table` values of some arcs, whose derivatives by the load are `load_slope`.

        `parasitics` has a row for each arc: the load, the resistance of its π model, the resistance that
        gives the whole load the same Elmore delay, and the row scale of `select_grids`, in fF and ns/fF.
        """
        load, pi_resistance, wire_resistance, row_scale = parasitics.T
        driver_resistance = np.maximum(driver_resistance, np.float32(1e-12))
        threshold = _MIN_RESISTANCE_RATIO * driver_resistance
        factor = np.where(pi_resistance >= threshold, np.float32(1), np.float32(_LATER_RESISTANCE_FACTOR))
        factor *= pi_resistance >= _LATER_RESISTANCE_FACTOR * threshold
        column = np.log2(np.maximum(wire_resistance / driver_resistance, np.float32(2.0**_MIN_LOG_RATIO)))
        column = np.minimum((column - _MIN_LOG_RATIO) * _RATIOS_PER_OCTAVE + 0.5, _RATIO_COUNT - 1)
        first_row = grid_start + column.astype(np.int32)
        time_constant = factor * driver_resistance * load * row_scale
        corrections = self._look_up(first_row, time_constant, table.imag)
        if len(arcs := np.flatnonzero(corrections[:, 0] > _MAX_UNREFINED_SHIELDING)):
            corrections[arcs] = self._refine_shielding(
                first_row[arcs], time_constant[arcs], table.imag[arcs], load_slope.imag[arcs] * load[arcs]
            )
        shielded_fraction, delay_shift, slew_ratio, wire_delay_factor = corrections.T
        effective = table - load_slope * (shielded_fraction * load)
        slew = np.maximum(effective.imag, 0)
        return DriverResponse(effective.real + delay_shift * slew, slew * slew_ratio, wire_delay_factor)

    def _look_up(self, first_row: Ints, time_constant: Floats, slew: Floats) -> Floats:
        row = np.minimum(time_constant / np.maximum(slew, np.float32(1e-9)) + 0.5, _TIME_CONSTANT_COUNT - 1)
        return self._corrections.take(first_row + row.astype(np.int32) * _RATIO_COUNT, axis=0)

    def _refine_shielding(
        self, first_row: Ints, time_constant: Floats, slew: Floats, load_slew: Floats
    ) -> Floats:
        """Bisect for the effective capacitance, at which the grid must be read instead of at the whole load.

        `load_slew` is the part of `slew` that is proportional to the load.
        """

        def look_up_at(fraction: Floats) -> Floats:
            return self._look_up(first_row, fraction * time_constant, slew - (1 - fraction) * load_slew)

        fraction = np.zeros_like(slew)
        for step in 0.5 ** np.arange(1, 7, dtype=np.float32):
            fraction += step * (1 - look_up_at(fraction + step)[:, 0] >= fraction + step)
        return look_up_at(fraction)


@cache
def get_waveform_model(thresholds: tuple[Thresholds, ...]) -> WaveformModel:
    return WaveformModel(thresholds)


def _compute_max_time_constant(edge: Thresholds) -> float:
    """Return the driver's time constant at which a step is as slow as the table. No ramp fits above it."""
    return (edge.delay - edge.lower) / (edge.upper - edge.lower) / log((1 - edge.lower) / (1 - edge.delay))


def _compute_grid_end(edge: Thresholds) -> float:
    return 1.01 * _compute_max_time_constant(edge) / _LATER_RESISTANCE_FACTOR


@cache
def _solve_grid(edge: Thresholds, has_near_load: bool) -> Floats:
    """Return the shielded fraction of the load, the delay shift, the slew ratio and the wire delay factor."""
    limit = _compute_max_time_constant(edge)
    nominal = np.linspace(0, _compute_grid_end(edge), _TIME_CONSTANT_COUNT)[:, None]
    # Where no ramp fits, OpenSTA 2.0 falls back on the tables, and later versions are the slower.
    factor = np.where(nominal < limit, 1, _LATER_RESISTANCE_FACTOR)
    is_lumped = (nominal == 0) | (nominal * factor >= limit)
    driver = np.where(is_lumped, limit / 2, nominal * factor)
    ratio = 2 ** (np.arange(_RATIO_COUNT) / _RATIOS_PER_OCTAVE + _MIN_LOG_RATIO) / factor
    swing = edge.upper - edge.lower

    def find_crossing(level: float, ramp: Floats, *poles: tuple[Floats, Floats]) -> Floats:
        """Return when a ramp of duration `ramp` crosses `level` after these (weight, RC) `poles`."""

        def integrate_step(time: Floats) -> Floats:
            return time + sum(weight * np.expm1(-time / constant) for weight, constant in poles)

        def compute_voltage(time: Floats) -> Floats:
            return (integrate_step(time) - integrate_step(np.maximum(time - ramp, 0))) / ramp

        return _solve_increasing(compute_voltage, level, ramp + 6 * sum(constant for _, constant in poles))

    def compute_lower_half(ramp: Floats) -> Floats:
        return find_crossing(edge.delay, ramp, (driver, driver)) - find_crossing(
            edge.lower, ramp, (driver, driver)
        )

    ramp = _solve_increasing(
        compute_lower_half, (edge.delay - edge.lower) / swing, np.full_like(driver, 1 / swing)
    )

    # The effective capacitance draws the same charge as the whole load during the transition.
    window = np.minimum(1 / swing, 1.4 * ramp)

    def compute_charge_ratio(fraction: Floats) -> Floats:
        whole = driver * (1 + ratio) / fraction
        return (
            fraction
            * (window + driver * np.expm1(-window / driver))
            / (window + whole * np.expm1(-window / whole))
        )

    fraction = np.ones_like(ratio)
    if has_near_load:
        fraction = np.maximum(_solve_increasing(compute_charge_ratio, 1, fraction), _MIN_EFFECTIVE_FRACTION)
    source, wire = driver / fraction, driver * ratio / fraction
    pole = source + wire
    driver_crossing = find_crossing(edge.delay, ramp, (source, pole))
    # The wire's pole cancels the zero of the driver's waveform, which leaves one pole at the sinks.
    lower, sink_crossing, upper = (find_crossing(level, ramp, (pole, pole)) for level in edge[:3])
    shift = (driver_crossing - find_crossing(edge.delay, ramp, (driver, driver))) * edge.slew_derate
    corrections = [
        1 - fraction,
        shift * (not has_near_load),
        upper - lower + _WIRE_MARGIN * wire,
        (sink_crossing - driver_crossing) / wire + _WIRE_MARGIN,
    ]
    return np.where(is_lumped[..., None], [0, 0, 1, 1], np.stack(corrections, axis=-1)).reshape(-1, 4)


def _solve_increasing(function: Callable[[Floats], Floats], value: float, upper_bound: Floats) -> Floats:
    """Return the argument between 0 and `upper_bound` at which an increasing `function` equals `value`."""
    argument = step = upper_bound / 2
    for _ in range(24):
        step = step / 2
        argument = argument + np.where(function(argument) < value, step, -step)
    return argument
