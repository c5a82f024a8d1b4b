"""The interface of job executors, and a parallel map with a progress bar on top of it."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

from dse.errors import InputError, ToolError
from models.errors import Impossible

#: The exceptions that a job propagates unchanged. Any other becomes a `ToolError`.
JOB_ERRORS = (Impossible, InputError, ToolError)


class ExecutorClosedError(Exception):
    """The executor was closed, as after Ctrl-C, while a job was queued or running."""


class Executor(Protocol):
    """Runs jobs outside this process. Any number of threads may submit them."""

    #: The number of jobs that can run concurrently.
    worker_count: int

    def run_job[T](self, directory: Path, function: Callable[..., T], *arguments: object) -> T:
        """Return `function(*arguments)`. `directory` receives the job's files, including any failure log."""

    def close(self) -> None:
        """Abandon all jobs. Their `run_job` calls raise `ExecutorClosedError`."""


@dataclass(frozen=True)
class TaskRunner:
    """Runs tasks on `thread_count` threads. A task is a function that waits for jobs on `executor`."""

    executor: Executor
    thread_count: int
    show_progress: bool = False

    def run_tasks[T, R](self, title: str | None, task: Callable[[T], R], items: Sequence[T]) -> list[R]:
        """Return `task(item)` for each of `items`, in order. `title` labels the progress bar; None hides it.

        The first exception closes the executor and propagates.
        """
        columns = ("{task.description:<24}", BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
        is_hidden = not (self.show_progress and title and items)
        console = Console(stderr=True, quiet=is_hidden)
        progress = Progress(*columns, console=console, disable=is_hidden, redirect_stdout=False)
        with progress, ThreadPoolExecutor(self.thread_count) as pool:
            bar = progress.add_task(title or "", total=len(items))
            try:
                futures = [pool.submit(task, item) for item in items]
                for future in as_completed(futures):
                    future.result()
                    progress.advance(bar)
            except BaseException:
                # The threads block on jobs, so the pool cannot shut down until the executor is closed.
                self.executor.close()
                pool.shutdown(cancel_futures=True)
                raise
        return [future.result() for future in futures]
