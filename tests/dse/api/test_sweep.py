"""Sweeps that are killed, run side by side, or run out of disk give the metrics of an undisturbed one."""

import json
import os
import random
import resource
import subprocess
import sys
import time
from pathlib import Path

import pytest

import dse
from dse.results.frame import convert_to_rows

DSE = Path(sys.executable).with_name("dse")
STUDY = """
kind = "multiplier"
curve = "toy-10"
clock = "250 MHz"
multiplier.word = ["2x5", "5x5", "10x10"]
"""


@pytest.fixture(name="start_sweep")
def create_sweep_launcher(tmp_path):
    """Return a function that starts `dse sweep` on an initially empty cache."""
    (tmp_path / "study.toml").write_text(STUDY)
    environment = {**os.environ, "DSE_CACHE_DIR": str(tmp_path / "cache")}

    def start_sweep(out="out", **options):
        command = [DSE, "sweep", "study.toml", "--json", "--jobs", "2", "--out", out]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(command, cwd=tmp_path, env=environment, text=True, **pipes, **options)

    return start_sweep


@pytest.fixture(name="expected_rows")
def run_undisturbed_sweep(start_sweep, tmp_path):
    rows = convert_to_rows(dse.sweep(tmp_path / "study.toml"))
    assert [row["status"] for row in rows] == ["ok"] * 3
    return rows


def test_sweep_survives_random_kills_and_shares_cache(start_sweep, tmp_path, expected_rows):
    def list_finished_jobs():
        return set(tmp_path.glob("cache/*/*/result.json"))

    rng = random.Random(0)
    for _ in range(3):
        before, sweep = list_finished_jobs(), start_sweep()
        while len(list_finished_jobs()) == len(before) and sweep.poll() is None:
            time.sleep(0.02)
        time.sleep(rng.random())
        sweep.kill()
        sweep.communicate()
        assert list_finished_jobs() >= before
    for sweep in [start_sweep("one"), start_sweep("other")]:
        assert json.loads(sweep.communicate()[0]) == expected_rows


def test_sweep_resumes_after_write_failure(start_sweep, expected_rows):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    sweep = start_sweep(preexec_fn=limit_file_size)
    _, stderr = sweep.communicate()
    assert sweep.returncode
    assert "File too large" in stderr
    assert "Traceback" not in stderr
    assert json.loads(start_sweep().communicate()[0]) == expected_rows
