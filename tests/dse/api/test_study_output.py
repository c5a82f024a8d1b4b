"""An output directory never holds files of two runs, and never loses a user's file."""

import pytest

import dse
from dse.api.study_output import StudyOutput
from tests.support.bundles import TOY_DESIGN, build_test_bundle, export_test_bundle
from tests.support.crashes import observe_file_operations, read_visible_files
from tests.support.results import build_synthetic_results

SWEEP_FILES = {"results.csv", "report.html", "pareto.png", "pareto.svg", "pareto.pdf"}


@pytest.fixture(name="write_run")
def create_run_writer(tmp_path):
    """Return a function that writes the output of an exploration, or of a sweep, to `tmp_path`."""

    def write_run(word, *, is_sweep=False, force=False):
        results = build_synthetic_results((word, 80, 50_000, 250))
        chosen = (
            ()
            if is_sweep
            else (dse.choose(results), build_test_bundle(TOY_DESIGN)._replace(name=f"core_{word}"))
        )
        StudyOutput(tmp_path, force).write_results(results, *chosen)

    return write_run


def test_sweep_removes_earlier_choice_and_keeps_user_files(write_run, tmp_path):
    write_run("32x32")
    write_run("64x64", is_sweep=True)
    assert {path.name for path in tmp_path.iterdir()} == {*SWEEP_FILES, ".dse-written.json"}
    write_run("32x32")
    (tmp_path / "core/rtl/soc.v").write_text("user")
    write_run("64x64", is_sweep=True)
    assert read_visible_files(tmp_path).keys() == {*SWEEP_FILES, "core/rtl/soc.v"}


@pytest.mark.parametrize("name", ["chosen.toml", "core/datasheet.md"])
def test_sweep_removes_edited_choice_only_with_force(write_run, tmp_path, name):
    write_run("32x32")
    (tmp_path / name).write_text("edited")
    before = read_visible_files(tmp_path)
    with pytest.raises(dse.InputError, match=f"{name} was changed"):
        dse.sweep({"kind": "multiplier", **TOY_DESIGN}, tmp_path)
    assert read_visible_files(tmp_path) == before
    write_run("64x64", is_sweep=True, force=True)
    assert read_visible_files(tmp_path).keys() == SWEEP_FILES


def test_sweep_keeps_user_design_and_separate_export(write_run, tmp_path):
    (tmp_path / "chosen.toml").write_text("user")
    export_test_bundle(tmp_path / "core", TOY_DESIGN)
    before = read_visible_files(tmp_path)
    write_run("64x64", is_sweep=True, force=True)
    assert before.items() < read_visible_files(tmp_path).items()


def test_kill_during_exploration_never_mixes_runs(write_run, tmp_path):
    write_run("32x32")
    old, states = read_visible_files(tmp_path), []
    observe_file_operations(lambda: write_run("64x64"), lambda: states.append(read_visible_files(tmp_path)))
    new = read_visible_files(tmp_path)
    assert any(state not in (old, new) for state in states)
    for state in states:
        assert state.items() <= old.items() or state.items() <= new.items()
        assert "core/manifest.json" not in state or state in (old, new)
