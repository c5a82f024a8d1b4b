import resource
from types import SimpleNamespace

import proclimits
import pytest

from dse.runtime.local_executor import JOB_MEMORY_BYTES, LocalExecutor


@pytest.mark.parametrize(
    ("affinity", "cpu_quota", "cgroup_jobs", "rlimit_jobs", "expected"),
    [
        (64, None, None, None, 64),
        (6, None, None, None, 6),
        (64, 2.5, None, None, 2),
        (64, 0.5, None, None, 1),
        (64, 8, 3.5, None, 3),
        (64, 8, 0.1, None, 1),
        (64, 8, 7, 4, 4),
    ],
)
def test_default_worker_count_respects_tightest_limit(
    monkeypatch, affinity, cpu_quota, cgroup_jobs, rlimit_jobs, expected
):
    budget = cgroup_jobs and SimpleNamespace(available=int(cgroup_jobs * JOB_MEMORY_BYTES))
    rlimit = rlimit_jobs * JOB_MEMORY_BYTES if rlimit_jobs else resource.RLIM_INFINITY
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(available=100 * JOB_MEMORY_BYTES))
    monkeypatch.setattr("os.process_cpu_count", lambda: affinity)
    monkeypatch.setattr(proclimits, "get_cpu_limit", lambda: cpu_quota)
    monkeypatch.setattr(proclimits, "get_memory_budget", lambda: budget)
    monkeypatch.setattr(resource, "getrlimit", lambda _: (rlimit, resource.RLIM_INFINITY))
    assert LocalExecutor().worker_count == expected
