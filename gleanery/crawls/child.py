"""Runs a crawl in a process of its own, since Scrapy's reactor starts only once in each."""

import pickle
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from pipelines.errors import GleaneryError, StoreError

_LOOK_SECONDS = 0.1


def crawl_in_child(
    folder: Path,
    name: str | None,
    params: Mapping[str, str],
    settings: Mapping[str, Any],
    is_unwanted: Callable[[], bool] = lambda: False,
) -> Any:
    """Return the report or preview, or for no name the names of the hand-written spiders.

    Ctrl-C lets the crawl end cleanly, and is then raised again. `is_unwanted` ends it cleanly too.
    """
    with tempfile.TemporaryDirectory(prefix="gleanery-") as private:
        outcome_path = Path(private) / "outcome"
        job = {"name": name, "params": dict(params), "settings": dict(settings), "outcome": str(outcome_path)}
        command = [sys.executable, "-P", "-m", "gleanery.crawls.child_main"]
        # In a session of its own it gets each signal once, from here, and not again from the terminal.
        with subprocess.Popen(command, cwd=folder, stdin=subprocess.PIPE, start_new_session=True) as child:
            assert child.stdin
            child.stdin.write(pickle.dumps(job))
            child.stdin.flush()
            if _was_interrupted(child, is_unwanted):
                raise Stopped(_read(outcome_path, name, child.returncode))
        outcome = _read(outcome_path, name, child.returncode)
    if isinstance(outcome, GleaneryError):
        raise outcome
    return outcome


def spiders_in(folder: Path) -> list[str]:
    """Return the names of its hand-written spiders."""
    names: list[str] = crawl_in_child(folder, None, {}, {})
    return names


def _was_interrupted(child: "subprocess.Popen[bytes]", is_unwanted: Callable[[], bool]) -> bool:
    """Wait for its end, and pass each Ctrl-C on to it."""
    is_interrupted = is_told = False
    while True:
        try:
            # With a limit it polls. A blocking wait would sleep through Ctrl-C once polars is imported.
            with suppress(subprocess.TimeoutExpired):
                child.wait(_LOOK_SECONDS)
                return is_interrupted
            if not is_told and is_unwanted():
                is_told = True
                child.terminate()
        except KeyboardInterrupt:
            is_interrupted = True
            child.terminate()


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
