"""External tools, each run in a child process with a timeout, a memory limit and a log file."""

import contextlib
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from subprocess import DEVNULL, STDOUT, TimeoutExpired

import psutil

from dse.errors import ToolError

_YOSYS_DRIVER = "import sys; from pyosys import libyosys; libyosys.run_pass('script ' + sys.argv[1])"


@dataclass(frozen=True)
class ResourceLimits:
    """The wall-clock time and the resident memory allowed to one run of a tool and its descendants."""

    seconds: float = 3600
    gigabytes: float = 8


def run_tool(
    name: str, command: Sequence[str | Path], directory: Path, limits: ResourceLimits | None = None
) -> str:
    """Run `command` in `directory`, and return its output, which is also saved there as `<name>.log`.

    Raise a `ToolError` if it fails or exceeds `limits`.
    """
    limits = limits or ResourceLimits()
    log = directory / f"{name}.log"
    deadline = time.monotonic() + limits.seconds
    with log.open("wb") as log_file:
        child = psutil.Popen(command, cwd=directory, stdin=DEVNULL, stdout=log_file, stderr=STDOUT)
        try:
            while not _wait_for_exit(child):
                if time.monotonic() > deadline:
                    raise ToolError(f"{name} took more than {limits.seconds:g} s", log)
                if _measure_resident_bytes(child) > limits.gigabytes * 2**30:
                    raise ToolError(f"{name} needed more than {limits.gigabytes:g} GB", log)
        except BaseException:
            for process in _list_process_tree(child):
                with contextlib.suppress(psutil.Error):
                    process.kill()
            child.wait()
            raise
    output = log.read_text(errors="replace")
    if child.returncode:
        errors = [line for line in output.splitlines() if "error" in line.lower()]
        raise ToolError(
            f"{name} failed: {errors[0].strip() if errors else f'status {child.returncode}'}", log
        )
    return output


def run_yosys(name: str, script: str, directory: Path, limits: ResourceLimits | None = None) -> str:
    """Save `script` as `<name>.ys` in `directory`, run Yosys on it there, and return the output."""
    (directory / f"{name}.ys").write_text(script)
    return run_tool(name, [sys.executable, "-P", "-c", _YOSYS_DRIVER, f"{name}.ys"], directory, limits)


def _wait_for_exit(child: psutil.Popen) -> bool:
    """Wait for one polling interval, and return whether `child` has exited."""
    try:
        child.communicate(timeout=0.25)
    except TimeoutExpired:
        return False
    return True


def _list_process_tree(child: psutil.Process) -> list[psutil.Process]:
    try:
        return [child, *child.children(recursive=True)]
    except psutil.Error:
        return []


def _measure_resident_bytes(child: psutil.Process) -> int:
    total = 0
    for process in _list_process_tree(child):
        with contextlib.suppress(psutil.Error):
            total += process.memory_info().rss
    return total
