"""An executor of local worker processes, which never outlive their parent.

Each worker leads a process group that contains the tools that it runs. It kills that group when its standard
input closes, which happens however the parent exits. Unlike in a `ProcessPoolExecutor`, a worker that dies
fails only its own job, and a user's script needs no `__main__` guard.
"""

import contextlib
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import time
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

from dse.errors import ToolError
from dse.runtime.executor import JOB_ERRORS, ExecutorClosedError
from dse.runtime.resources import count_available_cpus, measure_available_memory

#: The memory budget of one job. Synthesis of a 1,000 kGE core comes close to it.
JOB_MEMORY_BYTES = 3 * 2**30

#: The arguments of `run_job`: a directory, a function and its arguments.
type _JobRequest = tuple[Path, Callable[..., object], tuple[object, ...]]


class LocalExecutor:
    """An `Executor` of at most `max_workers` processes, by default one per available CPU, started on demand.

    Each worker needs `JOB_MEMORY_BYTES`. While less than that is available, jobs run one at a time.
    """

    def __init__(self, max_workers: int | None = None) -> None:
        memory_limit = measure_available_memory() // JOB_MEMORY_BYTES
        self.worker_count = max(1, min(max_workers or count_available_cpus(), memory_limit))
        self._slots = threading.Semaphore(self.worker_count)
        self._lock = threading.Lock()
        self._idle_workers: list[subprocess.Popen[bytes]] = []
        self._workers: set[subprocess.Popen[bytes]] = set()
        self._is_closed = False

    def run_job[T](self, directory: Path, function: Callable[..., T], *arguments: object) -> T:
        with self._slots:
            worker = self._acquire_worker()
            assert worker.stdin and worker.stdout
            try:
                pickle.dump((directory, function, arguments), worker.stdin)
                worker.stdin.flush()
                error, result = pickle.load(worker.stdout)
            except EOFError, BrokenPipeError, pickle.UnpicklingError:
                self._terminate_worker(worker)
                if self._is_closed:
                    raise ExecutorClosedError from None
                reason = f"the worker process was killed (exit status {worker.returncode})"
                raise ToolError(reason, directory) from None
            with self._lock:
                self._idle_workers.append(worker)
        if error:
            raise error
        return result

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            for worker in self._workers:
                _kill_process_group(worker.pid)
        for worker in self._idle_workers:
            self._terminate_worker(worker)

    def _acquire_worker(self) -> subprocess.Popen[bytes]:
        while len(self._workers) > len(self._idle_workers) and measure_available_memory() < JOB_MEMORY_BYTES:
            time.sleep(0.25)
        with self._lock:
            if self._is_closed:
                raise ExecutorClosedError
            if self._idle_workers:
                return self._idle_workers.pop()
            command = [sys.executable, "-P", "-c", f"from {__name__} import serve_jobs; serve_jobs()"]
            worker = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, process_group=0)
            self._workers.add(worker)
            return worker

    def _terminate_worker(self, worker: subprocess.Popen[bytes]) -> None:
        with self._lock, contextlib.suppress(BrokenPipeError), worker:
            self._workers.discard(worker)
            _kill_process_group(worker.pid)


def serve_jobs() -> None:
    """Run the worker's main loop: read pickled requests from standard input, and write pickled replies."""
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    requests: queue.SimpleQueue[_JobRequest] = queue.SimpleQueue()
    threading.Thread(target=_receive_requests, args=(sys.stdin.buffer, requests), daemon=True).start()
    while True:
        pickle.dump(_execute_job(*requests.get()), replies)
        replies.flush()


def _receive_requests(stream: BinaryIO, requests: queue.SimpleQueue[_JobRequest]) -> None:
    try:
        with contextlib.suppress(EOFError):
            while True:
                requests.put(pickle.load(stream))
    except Exception:
        traceback.print_exc()
    finally:
        _kill_process_group(os.getpid())


def _execute_job[T](
    directory: Path, function: Callable[..., T], arguments: tuple[object, ...]
) -> tuple[Exception | None, T | None]:
    try:
        return None, function(*arguments)
    except JOB_ERRORS as error:
        return error, None
    except Exception as error:
        log = directory / "traceback.log"
        with contextlib.suppress(OSError):
            log.write_text(traceback.format_exc())
        return ToolError(f"{type(error).__name__}: {error}", log), None


def _kill_process_group(leader_pid: int) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(leader_pid, signal.SIGKILL)
