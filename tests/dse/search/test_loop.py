"""Explorations that select no design. The evaluator is stubbed, so no tool runs."""

import pytest

import dse
from dse.errors import ToolError
from dse.evaluation.energy import EnergyReport
from dse.evaluation.evaluator import Evaluator
from dse.evaluation.profiling import Profile
from dse.flows.target import Implementation
from dse.verification.checks import CheckReport

STUDY = {
    "curve": "toy-8",
    "clock": "250 MHz",
    "multiplier.word": "4x4",
    "core.signing": [False, True],
    "core.nonce": "external",
}
STUB_RESULTS = {
    Evaluator.elaborate_hardware: None,
    Evaluator.check_hardware: CheckReport(1, ()),
    Evaluator.profile_hardware: Profile(100, 200),
    Evaluator.estimate_energy: EnergyReport(missing_data="no power tables"),
    Evaluator.run_recipes: [Implementation("small", min_period_ns=1.0, area_um2=800.0, area_kge=1.0)],
}


@pytest.mark.parametrize(
    ("failing_step", "is_affected", "error", "reason"),
    [
        (
            Evaluator.profile_hardware,
            lambda hardware: hardware.kind == "core",
            dse.Impossible("no schedule"),
            "no schedule",
        ),
        (Evaluator.check_hardware, lambda hardware: True, ToolError("out of memory"), "out of memory"),
        (
            Evaluator.check_hardware,
            lambda hardware: hardware.kind == "core",
            ToolError("out of memory"),
            "out of memory",
        ),
        (
            Evaluator.profile_hardware,
            lambda hardware: "core.signing" in hardware.options,
            ToolError("timeout"),
            "for sign_us",
        ),
    ],
)
def test_exploration_without_choice_writes_results_and_reasons(
    monkeypatch, tmp_path, failing_step, is_affected, error, reason
):
    def build_stub(step):
        def run_step(evaluator, hardware, *_):
            if step is failing_step and is_affected(hardware):
                raise error
            return STUB_RESULTS[step]

        return run_step

    for step in STUB_RESULTS:
        monkeypatch.setattr(Evaluator, step.__name__, build_stub(step))
    results, choice = dse.explore({**STUDY, "choose.minimize": "sign"}, tmp_path)
    assert choice.design is None
    assert reason in " ".join(choice.reasons)
    assert list(dse.read_results(tmp_path)["status"]) == list(results["status"])
    page = (tmp_path / "report.html").read_text()
    assert reason in page
    assert str(error) in page
    assert not (tmp_path / "chosen.toml").exists()
