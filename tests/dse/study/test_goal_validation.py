from pathlib import Path

import pytest

import dse
from dse.study.goal_validation import validate_goal

TOY = {"curve": "toy-8", "multiplier.word": "4x4"}
STUDY_PATHS = sorted(
    path for path in Path(__file__).parents[3].glob("configs/*.toml") if path.stem != "full-space"
)


@pytest.mark.parametrize("run_study", [dse.explore, dse.sweep])
@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"choose.max_luts": 5}, "uses luts, which this target does not have"),
        ({"choose.max_area": "9 kGE", "target": "ecp5-25k"}, "uses area_kge, which this target"),
        ({"choose.minimize": "sign"}, "uses sign_us, which needs a core with core.signing"),
        ({"choose.max_known_key": "1 ms"}, "core.known_keys or core.fixed_key; .* choose.max_known_key=none"),
        ({"choose.max_derive": "1 ms", "core.signing": True}, "core.key_derivation"),
        ({"choose.minimize": "energy", "target": "ecp5-25k"}, "energy_nj, .* power tables .*minimize=area$"),
        ({"choose.max_power": "20 mW", "target": "ecp5-25k"}, "uses power_mw, .* choose.max_power=none$"),
        ({"choose.max_sign_energy": "5 uJ"}, "uses sign_nj, which needs a core with core.signing"),
        ({"choose": {"min_leakage": "2 mW", "max_power": "1000 uW"}}, "min_leakage contradicts max_power"),
        ({"choose.max_interval": 4}, "only multipliers, inverters and hash units"),
        (
            {
                "choose": {"max_sign": "1 s", "max_known_key": "1 s"},
                "space": [{"core.signing": True}, {"core.method": "comb"}],
            },
            "uses known_key_us",
        ),
        ({"choose": {"min_area": "2 MGE", "max_area_kge": 1000}}, "min_area contradicts max_area_kge"),
        ({"choose": {"min_latency": "2 ms", "max_latency": "1 ms"}}, "min_latency contradicts max_latency"),
        ({"choose": {"min_rate": "1000/s", "min_latency": "2 ms"}}, "min_rate contradicts min_latency"),
        ({"choose": {"max_rate": "100/s", "max_mean_latency": "2 ms"}}, "max_rate contradicts max_mean"),
    ],
)
def test_unattainable_goal_is_rejected_before_any_work(run_study, settings, message, tmp_path, monkeypatch):
    monkeypatch.setenv("DSE_CACHE_DIR", str(tmp_path / "cache"))
    with pytest.raises(dse.InputError, match=message):
        run_study({**TOY, **settings}, tmp_path / "out")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("kind", "goal"),
    [
        ("inverter", {"min_rate": "5/s"}),
        ("multiplier", {"maximize": "rate"}),
        ("multiplier", {"minimize": "sign"}),
    ],
)
def test_sweep_of_units_runs_under_a_goal_for_cores(kind, goal, tmp_path):
    results = dse.sweep({**TOY, "kind": kind, "choose": goal}, tmp_path)
    assert list(results["status"]) == ["ok"]
    assert (tmp_path / "report.html").exists()


@pytest.mark.parametrize(
    "settings",
    [
        {"core.signing": [False, True], "choose.minimize": "sign"},
        {"target": ["generic45", "ecp5-25k"], "choose.max_luts": 5},
        {"kind": "multiplier", "choose": {"min_rate": "1000/s", "max_interval": 4}},
        {"kind": ["core", "inverter"], "choose.min_rate": "1000/s"},
        {"choose": {"min_clock": "0.1 GHz", "max_clock": "100 MHz"}},
        {"choose": {"min_rate": "1000/s", "min_latency": "1 ms", "max_latency": "3 ms"}},
        {"choose": {"min_worst_latency": "2 ms", "max_mean_latency": "1 ms"}},
    ],
)
def test_attainable_goal_is_accepted(settings):
    study = dse.load_study({**TOY, **settings})
    assert validate_goal(study.goal, study.designs) is None


@pytest.mark.parametrize("path", STUDY_PATHS, ids=lambda path: path.stem)
def test_shipped_study_has_attainable_goal(path):
    study = dse.load_study(path)
    assert validate_goal(study.goal, study.designs) is None
