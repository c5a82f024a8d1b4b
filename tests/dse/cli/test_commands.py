"""The commands as a user runs them, on a toy curve, through the real tools."""

import json
import os
import subprocess
import sys

import pytest

import dse
from dse.cli import main
from dse.metrics import METRICS
from dse.results.csv_file import format_csv
from tests.support.results import build_synthetic_results

STUDY = """
curve = "toy-8"
clock = "250 MHz"
multiplier.word = ["2x4", "4x4", "8x8"]

[choose]
min_rate = "1000/s"

[search]
builds = 1
front = 0
"""
MULTIPLIER = ("study.toml", "--set", "kind=multiplier", "--set", "multiplier.word=4x4")


@pytest.fixture(name="run_dse")
def create_command_runner(tmp_path, monkeypatch, capsys):
    """Return a function that runs `dse` beside the study, asserts its `status` and returns its output."""
    (tmp_path / "study.toml").write_text(STUDY)
    monkeypatch.chdir(tmp_path)

    def run_dse(*arguments, status=0):
        monkeypatch.setattr(sys, "argv", ["dse", *arguments])
        with pytest.raises(SystemExit) as exit_info:
            main()
        out, err = capsys.readouterr()
        assert exit_info.value.code == status, out + err
        return err if status == 2 else json.loads(out) if "--json" in arguments else out

    return run_dse


def test_explore_output_feeds_every_other_command(run_dse, tmp_path):
    assert "model library" in run_dse("explore", "study.toml", "--out", "out")
    results = dse.read_results("out")
    cores = results[results["kind"] == "core"]
    assert sorted(cores["source"]) == ["measured", "predicted", "predicted"]
    assert (results["kind"] == "multiplier").sum() == 3
    assert {"pareto.png", "report.html"} < {path.name for path in (tmp_path / "out").iterdir()}

    row = run_dse("measure", "out/chosen.toml", "--json", "--netlist", "netlist.v")
    assert row["area_kge"] == cores[cores["source"] == "measured"]["area_kge"].item()
    assert row["latency_us"] == pytest.approx(row["cycles_mean"] / 250)
    assert row["area_time_sge"] == pytest.approx(row["area_kge"] * row["latency_us"] / 1000)
    assert row["cycles_mean"] < row["cycles_worst"]
    assert "module ecdsa_core" in (tmp_path / "netlist.v").read_text()
    assert "Cycles by phase" in run_dse("measure", "out/chosen.toml")

    (report,) = run_dse("check", "out/chosen.toml", "--random", "50", "--json")
    assert (report["passed"], report["simulated"]) == (True, 50)

    run_dse("export", "out/chosen.toml", "--out", "ip")
    verilog = "rtl/ecdsa_core.v"
    assert (tmp_path / "ip" / verilog).read_text() == (tmp_path / "out" / "core" / verilog).read_text()
    netlist = (tmp_path / "out/core/netlist/ecdsa_core.v").read_text()
    assert netlist.endswith((tmp_path / "netlist.v").read_text())

    run_dse("choose", "out/results.csv", "--out", "again.toml")
    assert dse.load_design("again.toml") == dse.load_design("out/chosen.toml")
    assert "area ≤ 0.001 kGE binds" in run_dse("choose", "out", "--max-area", "1GE", status=1)
    assert "report.html" in run_dse("report", "out")

    (tmp_path / "out" / "chosen.toml").write_text("# my notes")
    assert "--force" in run_dse("explore", "study.toml", "--out", "out", status=2)
    assert (tmp_path / "out" / "chosen.toml").read_text() == "# my notes"


def read_tree(directory):
    return {path: path.read_bytes() for path in directory.rglob("*") if path.is_file()}


def test_netlist_replaces_user_file_only_with_force(run_dse, tmp_path):
    command, netlist = ("measure", *MULTIPLIER, "--netlist", "netlist.v"), tmp_path / "netlist.v"
    run_dse(*command)
    run_dse(*command)
    netlist.write_text("// edited")
    assert "--force" in run_dse(*command, status=2)
    assert netlist.read_text() == "// edited"
    run_dse(*command, "--force")
    assert "module multiplier" in netlist.read_text()


def test_force_never_replaces_input_or_file_of_other_kind(run_dse, tmp_path):
    run_dse("sweep", *MULTIPLIER)
    run_dse("choose", "out", "--out", "out/chosen.toml")
    (tmp_path / "link.v").symlink_to("study.toml")
    (tmp_path / "link.toml").symlink_to("out/report.html")
    (tmp_path / "hard-link.v").hardlink_to(tmp_path / "study.toml")
    (tmp_path / "ip").mkdir()
    (tmp_path / "ip/Makefile").write_text('curve = "toy-8"')
    before = read_tree(tmp_path)
    for arguments, message in [
        (("choose", "out", "--out", "out/results.csv"), "is an input"),
        (("choose", "out", "--out", "out/report.html"), "is a report file"),
        (("choose", "out", "--out", "link.toml"), "is a report file"),
        (("choose", "out", "--out", "out/.dse-written.json"), "is reserved"),
        (("choose", "out", "--out", "out"), "not a regular file"),
        (("measure", *MULTIPLIER, "--netlist", "study.toml"), "is an input"),
        (("measure", *MULTIPLIER, "--netlist", "link.v"), "is an input"),
        (("measure", *MULTIPLIER, "--netlist", "hard-link.v"), "is an input"),
        (("measure", *MULTIPLIER, "--netlist", "out/chosen.toml"), "is a design file"),
        (("measure", *MULTIPLIER, "--netlist", "out/results.csv"), "is a results file"),
        (("sweep", "out/chosen.toml"), "is an input"),
        (("explore", "out/chosen.toml"), "is an input"),
        (("export", "ip/Makefile", "--out", "ip"), "is an input"),
        (("init", "out/results.csv"), "is a results file"),
        (("init", "link.toml"), "is a report file"),
    ]:
        assert message in run_dse(*arguments, "--force", status=2), arguments
    with pytest.raises(dse.InputError, match="is an input"):
        dse.sweep("out/chosen.toml", "out", force=True)
    assert read_tree(tmp_path) == before


def test_measure_json_is_flat_with_every_metric(run_dse):
    row = run_dse("measure", *MULTIPLIER, "--json")
    assert set(METRICS) < set(row)
    assert not any(isinstance(value, dict | list) for value in row.values())
    assert (row["status"], row["source"], row["clock_mhz"], row["luts"]) == ("ok", "measured", 250, None)


def test_clock_max_uses_minimum_period_and_faster_clock_fails(run_dse):
    fastest = run_dse("measure", *MULTIPLIER, "--set", "clock=max", "--json")
    assert fastest["clock_mhz"] == pytest.approx(1000 / fastest["min_period_ns"])
    missed = run_dse("measure", *MULTIPLIER, "--set", "clock=50GHz", "--json", status=1)
    assert missed["status"].startswith("misses its clock")
    assert missed["latency_us"] is None


def test_dry_run_reports_cached_points(run_dse, tmp_path):
    sweep = ("sweep", *MULTIPLIER, "--set", "multiplier.word=[3x5, 5x3]", "--json")
    assert [point["cached"] for point in run_dse(*sweep, "--dry-run")] == [False, False]
    assert [row["multiplier.word"] for row in run_dse(*sweep)] == ["3x5", "5x3"]
    assert [point["cached"] for point in run_dse(*sweep, "--dry-run")] == [True, True]
    assert list(dse.read_results("out")["status"]) == ["ok", "ok"]


def test_init_writes_default_study_without_overwriting(run_dse):
    assert "exists" in run_dse("init", status=2)
    run_dse("init", "new.toml")
    study = dse.load_study("new.toml")
    assert str(study.goal) == "lowest area, rate ≥ 1,000/s"
    assert len(dse.load_study("new.toml", {"kind": "multiplier"}).designs) >= 12


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("measure", "absent.toml"), "cannot read absent.toml"),
        (("measure", "study.toml"), "one value for each of multiplier.word"),
        (("sweep", "study.toml", "--set", "clock"), "KEY=VALUE"),
        (("sweep", "study.toml", "--set", "clock=250"), "no unit"),
        (("sweep", "study.toml", "--out", "study.toml"), "as an output directory"),
        (("explore", "study.toml", "--set", "kind=inverter"), "dse sweep"),
        (("explore", "study.toml", "--set", "curve=[toy-8, toy-9]"), "one curve"),
        (("explore", "study.toml", "--set", "choose.max_dsps=4"), "this target does not have"),
        (("check", *MULTIPLIER, "--simulator", "verilater"), "did you mean 'verilator'"),
        (("check", *MULTIPLIER, "--random", "5"), '--random needs kind = "core"'),
        (("export", *MULTIPLIER), 'an export needs kind = "core"'),
        (("choose", "study.toml"), "results.csv"),
    ],
)
def test_invalid_input_is_one_line_error(run_dse, arguments, message):
    (line,) = run_dse(*arguments, status=2).splitlines()
    assert message in line


def test_missing_compiler_is_detected_before_any_job(run_dse, tmp_path, monkeypatch):
    monkeypatch.setenv("CXX", "no-such-compiler")
    monkeypatch.setenv("DSE_CACHE_DIR", str(tmp_path / "cache"))
    assert "C++ compiler" in run_dse("explore", "study.toml", status=2)
    assert not (tmp_path / "cache" / "rtl").exists()


def test_cli_import_loads_no_large_library():
    script = "import sys, dse.cli; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert not {"amaranth", "pandas", "matplotlib", "pydantic"} & set(loaded.split())


def test_output_degrades_on_ascii_terminal(tmp_path):
    (tmp_path / "results.csv").write_text(
        format_csv(build_synthetic_results(("32x32", 80, 50_000, 250))), "utf-8"
    )
    command = [sys.executable, "-c", "from dse.cli import main; main()", "choose", tmp_path]
    stdout = subprocess.check_output(
        command, cwd=tmp_path, env={**os.environ, "PYTHONIOENCODING": "ascii"}, text=True
    )
    assert "200 ?s" in stdout
