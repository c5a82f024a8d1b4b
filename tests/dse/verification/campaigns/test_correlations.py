"""The leakage campaign, on a core without blinding and on modelled digits of blinded P-256 scalars."""

import random
from dataclasses import replace

import numpy as np
import pytest

from dse import ToolError
from dse.verification.campaigns.correlations import analyze_traces
from dse.verification.campaigns.traces import TraceBatch, record_traces
from models.ecc.recoding import RegularRecoding
from models.ecc.standard_curves import get_curve

pytestmark = pytest.mark.xdist_group("campaigns")


def model_blinded_traces(mask_bits, has_sign):
    """Return 2,000 traces of the 6-bit digits of k + m·n on P-256, where m has `mask_bits` bits."""
    n, rng = get_curve("P-256").n, random.Random(mask_bits)
    recoding, batch = RegularRecoding(257 + mask_bits, 6), TraceBatch([], [], [], ["digit"], 1)
    for _ in range(2000):
        k = rng.randrange(1, n)
        scalar = (k + 2**recoding.span - 1) * pow(2, -1, n) % n + rng.getrandbits(mask_bits) * n
        values = [
            digit.entry | (has_sign and digit.negative) << 5 for digit in recoding.recode_scalars(scalar)
        ]
        batch.secrets.append((k, rng.randrange(1, n)))
        batch.toggles.append(np.zeros(1, np.int32))
        batch.events.append(np.array([(cycle, 0, value) for cycle, value in enumerate(values)], np.uint32))
    return batch


def test_core_without_blinding_fails(any_core):
    report = analyze_traces([record_traces(any_core.signer, 400, "test")], 16)
    signals = {leak.signal for leak in report.address_leaks}
    assert signals & set(any_core.signer.digit_signals)
    assert signals & set(any_core.signer.address_signals)
    assert all(leak.secret.startswith("k[") for leak in report.address_leaks)
    assert report.toggle_leaks
    assert not report.passed


def test_traces_do_not_correlate_with_the_secrets_of_other_signings(core):
    batch = record_traces(core.signer, 400, "test")
    for seed in range(10):
        random.Random(seed).shuffle(batch.secrets)
        report = analyze_traces([batch], 16)
        assert report.address_leaks == report.toggle_leaks == ()


@pytest.mark.parametrize("has_sign", [True, False], ids=["digits", "table indices"])
@pytest.mark.parametrize("mask_bits", [0, 32, 48, 64])
def test_short_multiple_of_n_is_detected(mask_bits, has_sign):
    assert not analyze_traces([model_blinded_traces(mask_bits, has_sign)], 256).passed


def test_long_multiple_of_n_passes():
    assert analyze_traces([model_blinded_traces(128, has_sign=True)], 256).passed


@pytest.mark.parametrize("field", ["address_signals", "digit_signals"])
def test_missing_signal_is_an_error(core, field):
    signer = replace(core.signer, **{field: (*getattr(core.signer, field), "unit.absent")})
    with pytest.raises(ToolError, match="unit absent is an observed signal, but the RTL has no such signal"):
        record_traces(signer, 1, "test")


def test_constant_signals_are_an_error(core):
    signer = replace(core.signer, address_signals=core.signer.address_signals[:1], digit_signals=())
    with pytest.raises(ToolError, match="the test would be vacuous"):
        analyze_traces([record_traces(signer, 100, "test")], 16)
