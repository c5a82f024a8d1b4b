"""Gaussian-process regression on the logarithm of measured over estimated values."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

#: The standard deviation of the relative noise of synthesis, which even equal designs would show.
_NOISE_SIGMA = 0.01
#: The number of differing parameters at which the local kernel has decayed to 1/e.
_LENGTH_SCALE = 4


@dataclass(frozen=True)
class GaussianProcess:
    """The prior on the relative errors of one metric's estimates.

    Its kernel is linear in `features`, plus a local term that decays exponentially with the Hamming
    distance between two designs' `parameter_codes`.
    """

    #: Per design and independent error source, the relative error from one standard deviation of it.
    features: np.ndarray
    #: Per design and parameter, an integer that is equal for equal values.
    parameter_codes: np.ndarray
    #: The standard deviation of the local term.
    local_sigma: float

    def correct_estimates(
        self, estimated: pd.Series, measured: pd.Series, sigma_factor: float = 0
    ) -> np.ndarray:
        """Return each design's posterior mean, lowered by `sigma_factor` standard deviations.

        `estimated` and `measured` are indexed by design, and `measured` has values only for built ones.
        """
        ratios = (measured / estimated).dropna()
        built = ratios.index.to_numpy(int)
        distances = (self.parameter_codes[:, None] != self.parameter_codes[built]).sum(axis=2)
        local_covariance = self.local_sigma**2 * np.exp(-distances / _LENGTH_SCALE)
        covariance = self.features @ self.features[built].T + local_covariance
        weights = np.linalg.solve(covariance[built] + _NOISE_SIGMA**2 * np.eye(len(built)), covariance.T).T
        variance = (self.features**2).sum(axis=1) + self.local_sigma**2 - (weights * covariance).sum(axis=1)
        log_error = weights @ np.log(ratios.to_numpy(float)) - sigma_factor * np.sqrt(np.maximum(variance, 0))
        return estimated.to_numpy(float) * np.exp(log_error)


def encode_categories(table: pd.DataFrame) -> np.ndarray:
    """Return `table` with the distinct values of each column replaced by integers."""
    return np.column_stack([pd.factorize(table[column])[0] for column in table])


def encode_one_hot(values: pd.Series) -> np.ndarray:
    return pd.get_dummies(values.astype(str)).to_numpy(float)
