import sys

import pytest

from dse.errors import ToolError
from dse.runtime import subprocesses


def test_output_is_returned_and_logged(tmp_path):
    assert (
        subprocesses.run_tool("echo", ["echo", "hello"], tmp_path)
        == "hello\n"
        == (tmp_path / "echo.log").read_text()
    )


def test_tool_exceeding_timeout_is_killed(tmp_path):
    with pytest.raises(ToolError, match=r"sleep took more than 0\.1 s"):
        subprocesses.run_tool("sleep", ["sleep", "60"], tmp_path, subprocesses.ResourceLimits(seconds=0.1))


def test_tool_exceeding_memory_limit_is_killed(tmp_path):
    command = [sys.executable, "-c", "import time; buffer = b'x' * 2**27; time.sleep(60)"]
    with pytest.raises(ToolError, match=r"python needed more than 0\.1 GB"):
        subprocesses.run_tool("python", command, tmp_path, subprocesses.ResourceLimits(gigabytes=0.1))


def test_yosys_errors_are_quoted(tmp_path):
    with pytest.raises(ToolError, match="No such command"):
        subprocesses.run_yosys("script", "no_such_pass", tmp_path)
