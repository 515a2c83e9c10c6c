"""How a run's outcome is printed, and its exit code."""

import sys

from gleanery.terminal.lines import say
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


def overall(codes: list[int]) -> int:
    """Return the exit code of several runs. It is 2 only if none of them changed anything."""
    failures = set(codes) - {0}
    if failures == {SourceBusy.exit_code} or len(set(codes)) == 1:
        return max(codes)
    return 1
