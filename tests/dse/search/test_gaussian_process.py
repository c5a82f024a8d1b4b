import numpy as np
import pandas as pd
import pytest

from dse.search.gaussian_process import GaussianProcess, encode_categories, encode_one_hot

DESIGNS = pd.DataFrame({"family": ["wide", "wide", "narrow"], "word": [32, 64, 32]})
MODEL = GaussianProcess(0.1 * encode_one_hot(DESIGNS["family"]), encode_categories(DESIGNS), local_sigma=0.02)
ESTIMATED = pd.Series([100.0, 200.0, 50.0])


def test_prior_mean_equals_estimates():
    no_measurements = pd.Series(dtype=float)
    assert list(MODEL.correct_estimates(ESTIMATED, no_measurements)) == [100, 200, 50]
    lower_bound = MODEL.correct_estimates(ESTIMATED, no_measurements, sigma_factor=1)
    assert np.log(ESTIMATED / lower_bound).tolist() == pytest.approx([np.hypot(0.1, 0.02)] * 3)


def test_measurement_shifts_mean_and_reduces_variance_within_family():
    expected, lower_bound = (
        MODEL.correct_estimates(ESTIMATED, pd.Series({0: 120.0}), sigma_factor) for sigma_factor in (0, 1)
    )
    assert expected == pytest.approx([120, 240, 50], rel=0.01)
    built, same_family, other_family = np.log(expected / lower_bound)
    assert built < same_family < 0.03 < other_family
