"""Runs a crawl in a process of its own, since Scrapy's reactor starts only once in each."""

import json
import math
import pickle
import signal
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pipelines.errors import GleaneryError, StoreError


def crawl_in_child(
    folder: Path, name: str | None, params: Mapping[str, str], settings: Mapping[str, Any]
) -> Any:
    """Return the report or preview, or for no name the names of the hand-written spiders.

    Ctrl-C lets the crawl end cleanly, and is then raised again.
    """
    with tempfile.TemporaryDirectory(prefix="gleanery-") as private:
        outcome_path = Path(private) / "outcome"
        job = {"name": name, "params": dict(params), "settings": dict(settings), "outcome": str(outcome_path)}
        command = [sys.executable, "-P", "-m", "gleanery.crawls.child_main"]
        # In a session of its own it gets each signal once, from here, and not again from the terminal.
        with subprocess.Popen(command, cwd=folder, stdin=subprocess.PIPE, start_new_session=True) as child:
            assert child.stdin
            child.stdin.write(json.dumps(job).encode() + b"\n")
            child.stdin.flush()
            if _was_interrupted(child):
                raise Stopped(_read(outcome_path, name, child.returncode))
        outcome = _read(outcome_path, name, child.returncode)
    if isinstance(outcome, GleaneryError):
        raise outcome
    return outcome


def _was_interrupted(child: "subprocess.Popen[bytes]") -> bool:
    """Wait for its end, and pass each Ctrl-C on to it."""
    is_interrupted = False
    while True:
        try:
            if is_interrupted:
                child.terminate()
            # With a limit it polls. A blocking wait would sleep through Ctrl-C once polars is imported.
            child.wait(math.inf)
            return is_interrupted
        except KeyboardInterrupt:
            is_interrupted = True


class Stopped(KeyboardInterrupt):
    def __init__(self, outcome: Any) -> None:
        self.outcome = outcome


def _read(path: Path, name: str | None, exit_code: int) -> Any:
    if path.exists():
        return pickle.loads(path.read_bytes())
    if exit_code == GleaneryError.exit_code:
        return GleaneryError("The crawl could not start.")
    how = f"was ended by {signal.Signals(-exit_code).name}" if exit_code < 0 else "broke off"
    return StoreError(f"{name}: the crawl {how}. What was committed is stored.")
