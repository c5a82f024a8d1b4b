import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psutil
import pytest

from dse.errors import ToolError
from dse.runtime import subprocesses
from dse.runtime.local_executor import JOB_MEMORY_BYTES, LocalExecutor
from tests.support.processes import wait_until

SLEEPING_PARENT = """
import signal, sys
from pathlib import Path
from subprocess import check_call
from dse.runtime.executor import TaskRunner
from dse.runtime.local_executor import LocalExecutor

signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background jobs ignore it
directory, executor = Path(sys.argv[1]), LocalExecutor(2)
runner = TaskRunner(executor, 2)
runner.run_tasks(None, lambda _: executor.run_job(directory, check_call, ["sleep", "600"]), "abc")
"""


@pytest.fixture(name="executor")
def start_executor():
    with closing(LocalExecutor(1)) as executor:
        yield executor


def test_worker_process_is_reused(executor, tmp_path):
    assert executor.run_job(tmp_path, os.getpid) == executor.run_job(tmp_path, os.getpid) != os.getpid()


def test_tool_error_propagates_with_log(executor, tmp_path):
    with pytest.raises(ToolError, match="tool failed: error 7") as caught:
        executor.run_job(
            tmp_path, subprocesses.run_tool, "tool", ["sh", "-c", "echo error 7; exit 1"], tmp_path
        )
    assert caught.value.log.read_text() == "error 7\n"


def test_job_exception_logs_traceback(executor, tmp_path):
    with pytest.raises(ToolError, match="ZeroDivisionError") as caught:
        executor.run_job(tmp_path, divmod, 1, 0)
    assert "Traceback" in caught.value.log.read_text()


def test_killed_worker_fails_only_its_job(executor, tmp_path):
    with pytest.raises(ToolError, match="killed"):
        executor.run_job(tmp_path, signal.raise_signal, signal.SIGKILL)
    assert executor.run_job(tmp_path, divmod, 7, 2) == (3, 1)


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGKILL])
def test_no_process_outlives_its_parent(tmp_path, signal_number):
    parent = psutil.Popen([sys.executable, "-c", SLEEPING_PARENT, tmp_path], stderr=subprocess.DEVNULL)
    wait_until(lambda: [child.name() for child in parent.children(recursive=True)].count("sleep") == 2)
    descendants = parent.children(recursive=True)
    parent.send_signal(signal_number)
    parent.wait(60)
    assert wait_until(lambda: not any(map(is_alive, descendants)))


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_concurrency_is_limited_by_memory(monkeypatch, tmp_path):
    free_bytes = [5 * JOB_MEMORY_BYTES // 2]
    monkeypatch.setattr("dse.runtime.local_executor.measure_available_memory", lambda: free_bytes[0])
    with closing(LocalExecutor(8)) as executor, ThreadPoolExecutor(2) as threads:
        assert executor.worker_count == 2
        free_bytes[0] = 0
        first = threads.submit(
            executor.run_job, tmp_path, os.system, f"touch {tmp_path}/a; sleep 1; rm {tmp_path}/a"
        )
        wait_until((tmp_path / "a").exists)
        assert executor.run_job(tmp_path, os.listdir, tmp_path) == []
        assert first.result() == 0
