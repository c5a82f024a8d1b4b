"""Operation times are those of successful operations, even on a curve where many inputs are refused."""

import pytest

import dse
from dse.evaluation.profiling import profile_other_operations
from generators.plan.core_plan import CorePlan
from models.ecc import ecdsa
from models.programs.operations import SignRequest

#: With n = 13, about one random request in five is refused.
CURVE_FILE = "p = 19\na = 0\nb = 14\ngx = 16\ngy = 5\nn = 13\n"
SIGNER = {"core.method": "shamir", "core.signing": True, "core.nonce": "external", "core.sign_window": 1}


@pytest.fixture
def build_plan(tmp_path):
    (tmp_path / "curve.toml").write_text(CURVE_FILE)
    return lambda settings: dse.load_design({"curve": str(tmp_path / "curve.toml"), **settings}).hardware.plan


def test_signing_time_is_that_of_a_successful_signing(build_plan):
    plan = build_plan(SIGNER)
    assert ecdsa.sign_digest(plan.curve, 1, 2, 1)
    run = plan.run_microcode(SignRequest(1, 1, 2))
    assert profile_other_operations(plan, 200) == {
        "sign_us": run.cycles,
        "sign_after_hash_us": run.cycles_after_input["msg_hash"],
    }


@pytest.mark.parametrize(
    ("settings", "metric_key"),
    [
        ({**SIGNER, "core.key_derivation": True}, "derive_us"),
        ({"core.compressed_keys": True, "core.implicit_keys": True}, "reconstruct_us"),
        ({"core.fixed_key": "041005"}, "known_key_us"),
        ({"core.method": "comb", "core.known_keys": 4}, "known_key_us"),
    ],
    ids=["derivation", "reconstruction", "fixed key", "key cache"],
)
def test_every_profiled_operation_succeeds(build_plan, monkeypatch, settings, metric_key):
    plan = build_plan(
        {"core.window": 2, "core.base_window": 2, "core.teeth": 2, "core.base_teeth": 2, **settings}
    )
    verdicts, run_request = [], CorePlan.run_microcode

    def record_verdict(*arguments):
        run = run_request(*arguments)
        verdicts.append(run.verdict)
        return run

    monkeypatch.setattr(CorePlan, "run_microcode", record_verdict)
    assert metric_key in profile_other_operations(plan, 400)
    assert set(verdicts) == {True}
