"""Predictions beside measurements, in explorations of toy cores."""

import os

import pytest

import dse
from dse.evaluation.target_loader import TargetLoader


def test_exploration_chooses_lowest_energy_and_predicts_it():
    study = {
        "curve": "toy-18-3mod4",
        "clock": "250 MHz",
        "multiplier.word": "9x9",
        "core.method": ["shamir", "wnaf"],
        "choose.minimize": "energy",
        "search": {"builds": 1, "front": 0},
    }
    results, choice = dse.explore(study)
    cores = results[results["kind"] == "core"]
    assert sorted(cores["source"]) == ["measured", "predicted"]
    assert choice.row["predicted_energy_nj"] <= cores.loc[cores["source"] == "predicted", "energy_nj"].min()
    for key in ("energy_nj", "power_mw"):
        assert choice.row[f"predicted_{key}"] == pytest.approx(choice.row[key], rel=0.15)


@pytest.mark.skipif("DSE_PDK_DIR" not in os.environ, reason="needs DSE_PDK_DIR")
def test_cores_with_and_without_macros_share_a_front():
    study = {
        "target": "nangate45",
        "multiplier.architecture": "word-serial",
        "core.storage": ["flops", "sram"],
    }
    flop_core, sram_core = dse.load_study(study).designs
    targets = TargetLoader()
    assert targets.get_fingerprint(flop_core) != targets.get_fingerprint(sram_core)
    assert targets.get_provenance(flop_core) == targets.get_provenance(sram_core)
