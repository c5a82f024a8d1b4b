"""Signing cores without defences on a toy curve, compiled once for all campaign tests."""

from functools import cache
from types import SimpleNamespace

import pytest
import tomli_w

from dse import load_design
from dse.evaluation.elaboration import emit_hardware
from dse.verification.campaigns.signer import build_signer

MULTIPLIERS = {
    "full-width": {"word": "16x16"},
    "word-serial": {"architecture": "word-serial", "word": "8x8"},
}


@cache
def build_toy_core(datapath):
    settings = {
        "curve": "toy-16",
        "core": {"signing": True, "nonce": "external"},
        "multiplier": MULTIPLIERS[datapath],
    }
    hardware = load_design(settings).hardware
    plan, rtl = hardware.plan, emit_hardware(hardware)
    return SimpleNamespace(
        design_text=tomli_w.dumps(settings), plan=plan, rtl=rtl, signer=build_signer(plan, rtl)
    )


@pytest.fixture(name="any_core", params=MULTIPLIERS)
def select_core(request):
    return build_toy_core(request.param)


@pytest.fixture(name="core")
def select_full_width_core():
    return build_toy_core("full-width")
