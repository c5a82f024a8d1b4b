"""configs/full-space.toml. It has too many cores to elaborate, so their components are compared."""

from functools import cache
from pathlib import Path

import pytest

import dse
from dse.evaluation.elaboration import emit_hardware
from generators.core.control_store import ControlStore
from generators.core.encoding import MicrocodeEncoding


@pytest.mark.slow
def test_full_space_has_ten_thousand_distinct_cores():
    @cache
    def hash_verilog(unit):
        return hash(emit_hardware(unit).verilog)

    microcode_hashes = {}

    def hash_components(core):
        multiplier, inverter = core.list_units()
        key = multiplier.plan.interval, multiplier.plan.latency, core.core
        if key not in microcode_hashes:
            encoding = MicrocodeEncoding(core.plan.microcode)
            microcode_hashes[key] = hash(
                (*ControlStore(encoding).encode_instructions(), *encoding.table_entries)
            )
        return hash_verilog(multiplier), hash_verilog(inverter), microcode_hashes[key]

    study = dse.load_study(Path(__file__).parents[3] / "configs/full-space.toml")
    distinct = {hash_components(design.hardware) for design in study.designs}
    print(f"{len(distinct):,} of {len(study.designs):,}")
    assert len(distinct) >= 10_000
