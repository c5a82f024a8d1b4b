"""The defaults of the keys of signing."""

import pytest

from dse import load_design
from models.errors import Impossible

WORD_SERIAL = {"multiplier.architecture": "word-serial", "multiplier.word": "33x33"}
KEYS = ("nonce", "blinding", "verify_after_sign", "sign_window", "sign_teeth", "sign_formulas")


def load_hardware(settings):
    return load_design({"curve": "P-256", "core.signing": True} | settings).hardware


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, ("hedged", True, True, 2, None, None)),
        ({"core.nonce": "deterministic"}, ("deterministic", True, True, 2, None, None)),
        ({"core.nonce": "external"}, ("external", False, False, 2, None, "chudnovsky")),
        ({"core.nonce": "external", "core.blinding": True}, ("external", True, False, 2, None, None)),
        ({"core.blinding": False}, ("hedged", False, True, 2, None, "chudnovsky")),
        (WORD_SERIAL, ("hedged", True, True, None, 5, None)),
        (WORD_SERIAL | {"core.sign_window": 3}, ("hedged", True, True, 3, None, None)),
        (WORD_SERIAL | {"core.nonce": "external"}, ("external", False, False, 2, None, "chudnovsky")),
        ({"core.signing": False, "core.blinding": True, "core.sign_teeth": 4}, (None,) * 6),
    ],
)
def test_defaults_are_safe_and_resolve_to_themselves(settings, expected):
    hardware = load_hardware(settings)
    assert tuple(getattr(hardware.core, key) for key in KEYS) == expected
    assert hardware.resolve_options() == hardware


def test_hash_architecture_applies_only_to_a_core_with_a_generator():
    assert load_hardware({}).plan.hash_config.architecture == "pipelined"
    assert load_hardware({"hash.architecture": "serial"}).plan.hash_config.architecture == "serial"
    plain = load_hardware({"hash.architecture": "serial", "core.nonce": "external"})
    assert (plain.plan.hash_config, plain.hash.architecture) == (None, None)


def test_comb_with_an_entry_at_infinity_is_impossible():
    with pytest.raises(
        Impossible, match=r"core\.sign_teeth = 8, a table entry on .* is the point at infinity"
    ):
        _ = load_hardware({"curve": "toy-5", "multiplier.word": "5x5", "core.sign_teeth": 8}).plan.microcode
