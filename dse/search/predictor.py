"""Predicts unbuilt cores: their estimates, corrected with the measurements of the built ones."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from dse.evaluation.measurement import build_timed_record
from dse.metrics import ENERGY, METRICS, OPERATION_ENERGY_METRICS
from dse.results.frame import build_metrics_frame
from dse.results.record import Provenance, ResultRecord, ResultSource
from dse.search.cost_model import CoreEstimate
from dse.search.gaussian_process import GaussianProcess, encode_categories, encode_one_hot
from dse.study.hardware import require_core
from dse.study.schema import KINDS

#: Standard deviations of an estimate's relative error: common to all cores, to the cores of one
#: multiplier architecture, and to each part of the area.
_COMMON_SIGMA, _ARCHITECTURE_SIGMA, _PART_SIGMA = 0.05, 0.05, 0.2
_LOCAL_AREA_SIGMA, _LOCAL_PERIOD_SIGMA, _LOCAL_ENERGY_SIGMA = 0.02, 0.06, 0.04
#: The same for the energy of a measured unit, and for that of each other part, whose toggles are assumed.
_UNIT_ENERGY_SIGMA, _PART_ENERGY_SIGMA = 0.1, 0.4
#: A core whose predicted period exceeds its clock period by less than this factor is assumed to close timing.
_CLOSURE_TOLERANCE = 1.02


class Predictor:
    """Cores are identified by their index in `estimates`. Each prediction carries `provenance`."""

    def __init__(self, estimates: Sequence[CoreEstimate], provenance: Provenance | None = None) -> None:
        self.estimates = estimates
        self._provenance = provenance
        self._estimated = pd.DataFrame([estimate.metrics for estimate in estimates])
        settings = pd.DataFrame([estimate.design.settings for estimate in estimates]).astype(str)
        area_shares = _compute_shares([estimate.area_by_part for estimate in estimates])
        energy_shares = _compute_shares([estimate.energy_by_part for estimate in estimates])
        energy_sigmas = np.where(energy_shares.columns.isin(KINDS), _UNIT_ENERGY_SIGMA, _PART_ENERGY_SIGMA)
        shared_features = np.column_stack(
            [
                np.full(len(estimates), _COMMON_SIGMA),
                _ARCHITECTURE_SIGMA * encode_one_hot(settings["multiplier.architecture"]),
            ]
        )
        area_features = np.hstack([shared_features, _PART_SIGMA * area_shares.to_numpy()])
        energy_features = np.hstack([shared_features, energy_sigmas * energy_shares.to_numpy()])
        parameter_codes = encode_categories(settings)
        self._area_model = GaussianProcess(area_features, parameter_codes, _LOCAL_AREA_SIGMA)
        self._period_model = GaussianProcess(shared_features, parameter_codes, _LOCAL_PERIOD_SIGMA)
        self._energy_model = GaussianProcess(energy_features, parameter_codes, _LOCAL_ENERGY_SIGMA)

    def predict_unbuilt(
        self, built: Mapping[int, ResultRecord], sigma_factor: float = 0
    ) -> dict[int, ResultRecord]:
        """Return a record for each core not in `built`, with metrics lowered by `sigma_factor` deviations."""
        measured = build_metrics_frame(built).reindex_like(self._estimated)
        corrected = {}
        for key in map(str, self._estimated):
            # A count can be zero, so its relative error is taken on the count plus one.
            offset = int(METRICS[key].is_integer)
            model = self._period_model if key == "min_period_ns" else self._area_model
            values = model.correct_estimates(
                self._estimated[key] + offset, measured[key] + offset, sigma_factor
            )
            corrected[key] = values - offset
        periods = self._predict_periods(
            corrected.pop("min_period_ns"), measured["min_period_ns"], sigma_factor
        )
        dynamic_energies = self._predict_dynamic_energies(built, sigma_factor)
        records = {}
        for index, estimate in enumerate(self.estimates):
            if index not in built:
                metrics = {
                    key: _round_metric(key, corrected[key][index])
                    for key in estimate.metrics
                    if key in corrected
                }
                metrics["min_period_ns"] = periods[index]
                if estimate.macro_area_um2:
                    metrics["macro_area_um2"] = _round_metric("macro_area_um2", estimate.macro_area_um2)
                leakage_mw = metrics.pop("leakage_mw", None)
                record = build_timed_record(estimate.design, metrics, estimate.profile)
                if record.is_ok and leakage_mw is not None:
                    dynamic_nj = {key: values[index] for key, values in dynamic_energies.items()}
                    record = _add_energy_metrics(record, dynamic_nj, leakage_mw)
                records[index] = replace(record, source=ResultSource.PREDICTED, provenance=self._provenance)
        return records

    def _predict_dynamic_energies(
        self, built: Mapping[int, ResultRecord], sigma_factor: float
    ) -> dict[str, np.ndarray]:
        """Return each core's dynamic nJ by energy metric, with NaN for an operation that it lacks.

        Another operation is estimated at the corrected energy per cycle of a verification.
        """

        def correct_energies(key: str, estimated: pd.Series, factor: float) -> np.ndarray:
            measured = {index: _extract_dynamic_energy(record, key) for index, record in built.items()}
            return self._energy_model.correct_estimates(estimated, pd.Series(measured, dtype=float), factor)

        profiles = [estimate.profile for estimate in self.estimates]
        estimated = pd.Series(
            [sum(estimate.energy_by_part.values()) or np.nan for estimate in self.estimates]
        )
        energies = {ENERGY: correct_energies(ENERGY, estimated, sigma_factor)}
        verification_nj = correct_energies(ENERGY, estimated, 0) if sigma_factor else energies[ENERGY]
        for latency_key, key in OPERATION_ENERGY_METRICS.items():
            ratios = pd.Series(
                [each.other_cycles.get(latency_key, np.nan) / each.cycles_mean for each in profiles]
            )
            if ratios.notna().any():
                energies[key] = correct_energies(key, ratios * verification_nj, sigma_factor)
        return energies

    def _predict_periods(
        self, regressed: np.ndarray, measured: pd.Series, sigma_factor: float
    ) -> list[float]:
        """Return each core's minimum period in ns, from the `regressed` and the `measured` periods.

        The flow stops optimizing once it meets the clock, so only a miss reveals the minimum period. A core
        is therefore predicted to meet its clock unless its units, or similar cores, missed theirs.
        """
        clock_periods = pd.Series([estimate.design.period_ns for estimate in self.estimates], dtype=float)
        unit_periods = pd.Series([estimate.unit_period_ns for estimate in self.estimates])
        censored = measured.clip(lower=clock_periods).where(clock_periods.notna())
        achievable = self._period_model.correct_estimates(
            unit_periods.clip(lower=clock_periods), censored, sigma_factor
        ).round(3)
        misses_clock = achievable > _CLOSURE_TOLERANCE * clock_periods
        # `fmin` ignores the NaN that stands for the period of `clock = "max"`.
        return np.where(misses_clock, achievable, np.fmin(regressed.round(3), clock_periods)).tolist()


def _compute_shares(amounts_by_core: Sequence[Mapping[str, float]]) -> pd.DataFrame:
    """Return, for each core and part, the fraction of the core's total that the part has."""
    amounts = pd.DataFrame(list(map(dict, amounts_by_core)), dtype=float)
    return amounts.div(amounts.sum(axis=1), axis=0).fillna(0)


def _compute_intervals_us(record: ResultRecord) -> dict[str, float]:
    """Return, by energy metric, the time for which each operation of `record` is charged with leakage."""
    core_count = require_core(record.design.hardware, "the search").core_count
    return {ENERGY: 1e6 / record.metrics["rate_per_s"]} | {
        key: record.metrics[latency_key] / core_count
        for latency_key, key in OPERATION_ENERGY_METRICS.items()
        if latency_key in record.metrics
    }


def _extract_dynamic_energy(record: ResultRecord, key: str) -> float:
    """Return the energy metric `key` of `record` without its leakage, or NaN if it was not measured."""
    if key not in record.metrics:
        return np.nan
    return record.metrics[key] - record.metrics["leakage_mw"] * _compute_intervals_us(record)[key]


def _add_energy_metrics(
    record: ResultRecord, dynamic_nj: Mapping[str, float], leakage_mw: float
) -> ResultRecord:
    intervals_us = _compute_intervals_us(record)
    metrics = {key: dynamic_nj[key] + leakage_mw * interval for key, interval in intervals_us.items()}
    metrics |= {"power_mw": metrics[ENERGY] / intervals_us[ENERGY], "leakage_mw": leakage_mw}
    rounded = {key: _round_metric(key, value) for key, value in metrics.items()}
    return replace(record, metrics={**record.metrics, **rounded})


def _round_metric(key: str, value: float) -> float:
    return max(0, round(value)) if METRICS[key].is_integer else float(f"{value:.4g}")
