"""Waiting for other processes."""

import time

TIMEOUT_SECONDS = 120


def wait_until(condition):
    """Poll `condition` until it is true, and return True. Fail after `TIMEOUT_SECONDS`."""
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return True
