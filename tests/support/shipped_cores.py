"""The designs in configs/cores, elaborated once for each test process."""

from dataclasses import replace
from functools import cache
from pathlib import Path

from dse.evaluation.elaboration import emit_hardware
from dse.study.study import load_design

CORES_DIRECTORY = Path(__file__).parents[2] / "configs/cores"
#: The engines whose core is another shipped design, which is simulated in their place.
ENGINE_CORES = {"server": "fastest", "v2x-engine": "multi-curve"}


@cache
def elaborate_shipped_core(name, **overrides):
    """Return the plan and the RTL of the core of configs/cores/`name`.toml with `overrides`."""
    hardware = load_design(CORES_DIRECTORY / f"{name}.toml", overrides).hardware
    return hardware.plan, emit_hardware(replace(hardware, bus=None) if hardware.has_stream else hardware)
