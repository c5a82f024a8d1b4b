import os

import pytest

from dse import InputError
from dse.evaluation.evaluator import open_evaluator
from dse.runtime.cache import CacheEntry, compute_digest
from dse.runtime.cache_pruning import measure_usage, prune_cache


@pytest.fixture(name="entries")
def create_old_entries(tmp_path, monkeypatch):
    """Return two entries last used 40 days ago."""
    monkeypatch.setenv("DSE_CACHE_DIR", str(tmp_path))
    entries = [CacheEntry("rtl", compute_digest(number), int) for number in (1, 2)]
    for entry in entries:
        entry.get_or_compute(lambda directory: (directory / "design.v").write_text("x" * 1000))
        os.utime(entry.directory, (0, entry.directory.stat().st_mtime - 40 * 86_400))
    return entries


def test_prune_removes_only_expired_entries(entries):
    assert measure_usage()["rtl"] == (2, 2008)
    entries[0].get_or_compute(pytest.fail)
    assert prune_cache(30) == (1, 1004)
    assert [entry.read_result() for entry in entries] == [1000, None]


def test_prune_keeps_user_files(entries, tmp_path):
    for name in ("notes.txt", "rtl/top.v"):
        (tmp_path / name).write_text("mine")
    assert prune_cache(0).entries == 2
    assert {path.name for path in tmp_path.rglob("*.*")} == {"notes.txt", "top.v", "use.lock"}


def test_prune_refuses_cache_in_use(entries):
    with open_evaluator(), pytest.raises(InputError, match="another dse command is using the cache"):
        prune_cache(0)
    assert measure_usage()["rtl"].entries == 2
