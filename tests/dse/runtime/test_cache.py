import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from dse.errors import ToolError
from dse.runtime.cache import CacheEntry, compute_digest, compute_source_digest


@pytest.fixture(name="entry")
def create_entry(tmp_path, monkeypatch):
    monkeypatch.setenv("DSE_CACHE_DIR", str(tmp_path))
    return CacheEntry("tests", compute_digest(1), int)


def test_concurrent_get_computes_once(entry):
    computed_in = []

    def compute_result(directory):
        time.sleep(0.05)
        computed_in.append(directory)
        return 7

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda _: entry.get_or_compute(compute_result), range(4))) == [7] * 4
    assert computed_in == [entry.directory]


def test_failed_computation_keeps_log_and_is_retried(entry):
    def fail_with_log(directory):
        (directory / "tool.log").write_text("out of memory")
        raise ToolError("tool failed")

    with pytest.raises(ToolError):
        entry.get_or_compute(fail_with_log)
    assert (entry.directory / "tool.log").exists()
    assert entry.read_result() is None
    assert entry.get_or_compute(lambda directory: len(list(directory.iterdir()))) == 0


def test_corrupt_result_is_recomputed(entry):
    entry.get_or_compute(lambda _: 1)
    (entry.directory / "result.json").write_text("")
    assert entry.get_or_compute(lambda _: 2) == 2


def test_source_digest_changes_with_an_edit_at_any_depth(tmp_path):
    def compute_digest_of_copy():
        script = f"from dse.runtime import cache; print(cache.{compute_source_digest.__name__}())"
        return subprocess.check_output([sys.executable, "-B", "-c", script], cwd=tmp_path, text=True).strip()

    for package in ("dse", "generators", "models"):
        source = Path(__file__).parents[3] / package
        shutil.copytree(source, tmp_path / package, ignore=shutil.ignore_patterns("__pycache__"))
    digests = [compute_digest_of_copy()]
    for pattern in ("dse/errors.py", "generators/*/*/*.py", "models/*/*.py", "dse/*/*/*/*.h"):
        path = max(tmp_path.glob(pattern))
        path.write_text(path.read_text() + "\n")
        digests.append(compute_digest_of_copy())
    assert len(set(digests)) == 5
    (tmp_path / "models/__pycache__").mkdir()
    (tmp_path / "models/__pycache__/old.pyc").write_text("bytecode")
    assert compute_digest_of_copy() == digests[-1]


def test_source_digest_fails_without_source_files(tmp_path, monkeypatch):
    monkeypatch.setattr("dse.runtime.cache.files", lambda package: tmp_path / package)
    with pytest.raises(RuntimeError, match="package dse has no files"):
        compute_source_digest.__wrapped__()
