"""The CPUs and memory that this process may use, within the limits of its container or batch job."""

import math
import os
import resource

import proclimits
import psutil


def count_available_cpus() -> int:
    """Return the smaller of the CPU affinity's size and the cgroup's CPU limit, rounded down, at least 1."""
    return max(1, int(min(os.process_cpu_count() or 1, proclimits.get_cpu_limit() or math.inf)))


def measure_available_memory() -> int:
    """Return the bytes that are free on the machine, capped by the cgroup's headroom and by the rlimits."""
    # An rlimit applies per process, but batch systems set it to the allocation of the whole job.
    rlimits = (resource.getrlimit(name)[0] for name in (resource.RLIMIT_AS, resource.RLIMIT_RSS))
    limits = [limit for limit in rlimits if limit != resource.RLIM_INFINITY]
    if budget := proclimits.get_memory_budget():
        limits.append(budget.available)
    return min([psutil.virtual_memory().available, *limits])
