"""The failures that users are told about in a sentence, without a traceback."""

from collections.abc import Iterable

from cleaning.spelling import nearest


class GleaneryError(Exception):
    """Wrong usage or set-up. Nothing was changed."""

    exit_code = 2


class SourceError(GleaneryError):
    """A source file is wrong. Each line of the message names the file, line and key."""


class SourceBusy(GleaneryError):
    """Another run holds this source."""

    exit_code = 75


class StoreError(GleaneryError):
    """The database failed during a run. What was committed before stays."""

    exit_code = 1


class PageError(Exception):
    """One page could not be fetched or read. The run goes on, and ends incomplete."""


class GivenUp(PageError):
    """The page was not asked for, since its host keeps failing. The next run asks for it."""


def suggest(word: str, choices: Iterable[str], *, lead: str = "Choose one of") -> str:
    """Return a sentence that offers the nearest spelling, or else lists the choices."""
    names = list(choices)
    if match := nearest(word, names):
        return f'Did you mean "{match}"?'
    return f"{lead}: {', '.join(names[:25])}{', ...' if len(names) > 25 else ''}." if names else ""
