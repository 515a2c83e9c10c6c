"""Waiting for what another process or thread brings about."""

import time


def until(condition, seconds=90):
    """Return what the condition gives, once that is true."""
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.03)
    return found
