"""Checks of the studies and cores that reproduce the paper, which need no synthesis."""

from pathlib import Path
from statistics import fmean

import pytest

from benchmarks.published import PAPER_CYCLES
from dse.study.study import load_design, load_study
from dse.verification.vectors.signatures import generate_valid_signatures

CONFIGS_DIRECTORY = Path(__file__).parents[2] / "configs"


@pytest.mark.parametrize("name", PAPER_CYCLES)
def test_core_is_in_study_and_within_published_cycles(name):
    design = load_design(CONFIGS_DIRECTORY / f"cores/{name}.toml")
    assert design in load_study(CONFIGS_DIRECTORY / "paper-cores.toml").designs
    runs = [
        design.hardware.plan.run_microcode(request)
        for request in generate_valid_signatures(design.hardware.curve, 3)
    ]
    assert all(run.verdict for run in runs)
    assert fmean(run.cycles for run in runs) <= PAPER_CYCLES[name]


def test_multiplier_study_spans_architectures_words_and_clocks():
    study = load_study(CONFIGS_DIRECTORY / "paper-multipliers.toml")
    assert (len(study.designs), len(study.impossible)) == (33 * 5, 3 * 5)
