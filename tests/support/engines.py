"""Toy AXI4-Stream engines, elaborated once for each test process."""

from functools import cache

import dse
from dse.evaluation.elaboration import emit_hardware
from tests.support.bundles import ALL_PORTS_DESIGN, DEFENDED_DESIGN, TOY_DESIGN

STREAM = {"bus": "axi4-stream"}
FIXED_PRIVATE_KEY = 5


def _encode_fixed_key():
    curve = dse.load_design(TOY_DESIGN).hardware.curve
    return "04" + "".join(f"{number:04x}" for number in curve.multiply(FIXED_PRIVATE_KEY, curve.g))


ENGINE_DESIGNS = {
    "plain": {**TOY_DESIGN, **STREAM},
    "four cores": {**TOY_DESIGN, **STREAM, "engine.cores": 4},
    "all operations": {**ALL_PORTS_DESIGN, **STREAM, "engine.hash": True, "engine.cores": 2},
    # Each order drops a different number of bits of a digest's last byte.
    "three curves": {
        **STREAM,
        "curve": "toy-9-3mod4 + toy-16-3mod4 + toy-13-3mod4",
        "multiplier": {"architecture": "word-serial", "word": "8x8"},
        "core": {"compressed_keys": True, "implicit_keys": True},
    },
    "hedged signer": {**DEFENDED_DESIGN, **STREAM, "engine.cores": 2},
    "fixed key": {**TOY_DESIGN, **STREAM, "engine.hash": True, "core.fixed_key": _encode_fixed_key()},
}


@cache
def elaborate_engine(name, **overrides):
    """Return the hardware and the RTL of `ENGINE_DESIGNS[name]` with `overrides`."""
    hardware = dse.load_design(ENGINE_DESIGNS[name], overrides).hardware
    return hardware, emit_hardware(hardware)
