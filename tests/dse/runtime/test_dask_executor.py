"""A sweep on a Dask cluster whose worker has its own cache directory."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import tomli_w
from distributed import LocalCluster

import dse
from dse.errors import ToolError
from dse.runtime import dask_executor, subprocesses
from dse.runtime.local_executor import LocalExecutor
from tests.support.extensions import isolate_variants, write_extension  # noqa: F401
from tests.support.processes import wait_until

STUDY = {"kind": "multiplier", "curve": "toy-9", "clock": "250 MHz", "multiplier.word": ["3x9", "9x9"]}


@pytest.fixture(name="address", scope="module")
def start_cluster(tmp_path_factory):
    cache = {"DSE_CACHE_DIR": str(tmp_path_factory.mktemp("worker-cache"))}
    with LocalCluster(n_workers=1, threads_per_worker=2, dashboard_address=None, env=cache) as local:
        yield local.scheduler_address


def test_cluster_sweep_matches_local_sweep_and_fills_client_cache(address, tmp_path, monkeypatch):
    local = dse.sweep(STUDY)
    monkeypatch.setenv("DSE_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(LocalExecutor, "run_job", lambda *_: pytest.fail("a job ran on the client"))
    pd.testing.assert_frame_equal(dse.sweep(STUDY, scheduler=address), local)
    pd.testing.assert_frame_equal(dse.sweep(STUDY), local)
    assert set(local["status"]) == {"ok"}
    assert len(list(tmp_path.glob("netlists/*/netlist.v"))) >= 2
    assert not (tmp_path / "simulators").exists()


def test_failure_log_is_returned_to_client(address, tmp_path):
    executor = dask_executor.DaskExecutor(address)
    with pytest.raises(ToolError, match="error 7") as caught:
        executor.run_job(
            tmp_path, subprocesses.run_tool, "tool", ["sh", "-c", "echo error 7 in $PWD; exit 1"], tmp_path
        )
    executor.close()
    assert caught.value.log.parent == tmp_path
    assert "worker-cache" in caught.value.log.read_text()


def test_worker_with_other_toolkit_version_is_rejected(address, tmp_path, monkeypatch):
    monkeypatch.setenv("DSE_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(dask_executor, "_compute_toolkit_digest", lambda: "older")
    with pytest.raises(dse.InputError, match="another version of ecdsa-dse"):
        dse.sweep(STUDY, scheduler=address)


def test_invalid_address_is_input_error():
    with pytest.raises(dse.InputError, match="no Dask scheduler answers"):
        dse.sweep(STUDY, scheduler="nonsense://here")


def test_extension_modules_reach_a_worker_without_the_files(address, tmp_path, monkeypatch):
    monkeypatch.setenv("DSE_CACHE_DIR", str(tmp_path / "cache"))
    studies = [
        dse.load_study(write_extension(tmp_path / "source", operator=operator)) for operator in ("-", "+")
    ]
    shutil.rmtree(tmp_path / "source")
    statuses = [dse.sweep(study, scheduler=address)["status"][0] for study in studies]
    assert [status.partition(":")[0] for status in statuses] == ["ok", "fails simulation"]


def test_lost_scheduler_is_one_line_error_and_sweep_resumes(address, tmp_path):
    def start_process(*command, **options):
        return subprocess.Popen([sys.executable, *command], cwd=tmp_path, text=True, **options)

    def start_sweep(scheduler_address):
        command = [Path(sys.executable).with_name("dse"), "sweep", "study.toml", "--jobs", "1"]
        environment = {**os.environ, "DSE_CACHE_DIR": str(tmp_path / "cache")}
        return start_process(
            *command, "--scheduler", scheduler_address, env=environment, stderr=subprocess.PIPE
        )

    def list_finished_jobs():
        return {path: path.stat().st_mtime_ns for path in tmp_path.glob("cache/*/*/result.json")}

    (tmp_path / "study.toml").write_text(tomli_w.dumps(STUDY))
    script = (
        "import sys; from distributed import LocalCluster\n"
        "cluster = LocalCluster(n_workers=1, processes=False, protocol='tcp', host='127.0.0.1',"
        " dashboard_address='127.0.0.1:0', scheduler_kwargs={'dashboard': False})\n"
        "print(cluster.scheduler_address, flush=True); sys.stdin.read()"
    )
    with start_process("-c", script, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as cluster:
        try:
            sweep = start_sweep(cluster.stdout.readline().strip())
            wait_until(list_finished_jobs)
        finally:
            cluster.kill()
    stderr = sweep.communicate(timeout=120)[1]
    lines = [line for line in stderr.splitlines() if not line.startswith("Measuring")]
    assert len(lines) == 1, stderr
    assert lines[0].startswith("error: lost the connection to the Dask scheduler at tcp://127.0.0.1")
    assert sweep.returncode == 2

    finished = list_finished_jobs()
    start_sweep(address).communicate()
    assert list(dse.read_results(tmp_path / "out")["status"]) == ["ok", "ok"]
    assert finished.items() < list_finished_jobs().items()
