"""Printing a line, whatever its text and whoever reads it."""

import os
import sys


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
