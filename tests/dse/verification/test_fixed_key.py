"""`core.fixed_key` is a trust anchor: by default the core accepts no other key."""

import itertools

import pytest

import dse
from models.ecc import ecdsa
from models.ecc.ecdsa import VerifyRequest
from models.programs.operations import CompressedRequest

#: p = 3 mod 4, so that keys can be compressed.
CURVE_TOML = 'p = "0x13"\na = "0x0"\nb = "0xe"\ngx = "0x10"\ngy = "0x5"\nn = "0xd"\n'
WORD_SERIAL = {"multiplier.architecture": "word-serial", "multiplier.word": "5x5"}
FULL_WIDTH = {"multiplier.word": "4x8"}


def load_fixed_key_design(curve_setting, private_key, overrides):
    curve = dse.load_design({"curve": curve_setting}).hardware.curve
    key, byte_count = curve.multiply(private_key, curve.g), (curve.p.bit_length() + 7) // 8
    encoded = "04" + "".join(coordinate.to_bytes(byte_count).hex() for coordinate in key)
    design = {"curve": curve_setting, "clock": "100 MHz", "core.fixed_key": encoded, "core.teeth": 2}
    return dse.load_design(design, overrides), curve, key


@pytest.mark.parametrize("datapath", [WORD_SERIAL, FULL_WIDTH])
@pytest.mark.parametrize("private_key", [3, 10])
def test_core_accepts_only_exact_fixed_key(tmp_path, datapath, private_key):
    (tmp_path / "curve.toml").write_text(CURVE_TOML)
    overrides = {**datapath, "core.compressed_keys": True}
    design, curve, key = load_fixed_key_design(str(tmp_path / "curve.toml"), private_key, overrides)
    plan, signature = design.hardware.plan, ecdsa.sign_digest(curve, private_key, 5, 1)
    for x, y in itertools.product(range(32), repeat=2):
        request = VerifyRequest(x, y, 5, *signature)
        assert plan.run_microcode(request).verdict == ((x, y) == key)
        if y < 4:
            assert plan.run_microcode(CompressedRequest(request, y)).verdict == (
                (x, y) == (key[0], key[1] % 2)
            )


@pytest.mark.parametrize("other_keys", [False, True])
def test_other_keys_option_determines_verdict_under_another_key(other_keys):
    design, curve, _ = load_fixed_key_design("toy-12", 9, {**FULL_WIDTH, "core.other_keys": other_keys})
    request = VerifyRequest(*curve.multiply(10, curve.g), 77, *ecdsa.sign_digest(curve, 10, 77, 5))
    assert design.hardware.plan.run_microcode(request).verdict == other_keys


def test_single_key_core_is_smaller_and_profiled_on_accepted_signatures():
    one_key, any_key = (
        dse.measure(load_fixed_key_design("toy-12", 9, {**FULL_WIDTH, **overrides})[0])
        for overrides in ({}, {"core.other_keys": True})
    )
    assert (one_key["status"], any_key["status"]) == ("ok", "ok")
    assert [one_key[f"core.{name}"] for name in ("other_keys", "known_keys", "window")] == [False, None, None]
    assert one_key["area_kge"] < 0.9 * any_key["area_kge"]
    assert one_key["latency_us"] == pytest.approx(one_key["known_key_us"], rel=0.05)


def test_random_signatures_use_fixed_key():
    design, _, _ = load_fixed_key_design("toy-12", 9, FULL_WIDTH)
    (report,) = dse.check(design, random=8).values()
    assert report.passed
    assert report.longest > design.hardware.plan.cycles_worst / 3


def test_disabling_other_keys_requires_fixed_key():
    with pytest.raises(dse.InputError, match=r"core\.other_keys = false needs a key to accept"):
        dse.load_design({"core.other_keys": False})
