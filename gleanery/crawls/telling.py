"""How a run's outcome is printed, and its exit code."""

import os
import sys

from pipelines.errors import GleaneryError, SourceBusy
from pipelines.runs.report import RunReport


def tell(outcome: RunReport | GleaneryError, *, to_stderr: bool = False) -> int:
    if isinstance(outcome, GleaneryError):
        print(outcome, file=sys.stderr)
        return outcome.exit_code
    for problem in outcome.problems:
        print(f"{outcome.source}: {problem}", file=sys.stderr)
    say(str(outcome), to_stderr=to_stderr)
    return 0 if outcome.complete else 1


def say(text: str, *, to_stderr: bool = False) -> None:
    """Print it. A reader that has gone away does not change the exit code."""
    stream = sys.stderr if to_stderr else sys.stdout
    encoding = stream.encoding or "utf-8"
    line = text.encode(encoding, "backslashreplace").decode(encoding)
    try:
        print(line, file=stream, flush=True)
    except BrokenPipeError:
        # Nobody is reading, and Python would try again on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def printable(text: str) -> str:
    """Spell out what would be a command to the terminal, or a line of its own."""
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def overall(codes: list[int]) -> int:
    """Return the exit code of several runs. It is 2 only if none of them changed anything."""
    failures = set(codes) - {0}
    if failures == {SourceBusy.exit_code} or len(set(codes)) == 1:
        return max(codes)
    return 1
