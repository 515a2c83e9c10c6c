"""What a run has learnt about one host, and about one request to it."""

import random
from dataclasses import dataclass, field
from time import monotonic

from crawler.downloads.retry.limits import Limits
from pipelines.errors import GivenUp, PageError

# The keys of a request's meta.
HOST, TRIES = "gleanery_host", "gleanery_tries"

# After so many lost requests in a row, only a thinning sample is sent, to find where the good ones resume.
_LOST_IN_A_ROW = 32
_SAMPLE = 4

# A status, or the type of a download's error.
Fault = int | type[Exception]


class PassingFault(PageError):
    """A failure that has words of its own, such as a browser's, and the fault that it amounts to."""

    def __init__(self, cause: str, fault: Fault) -> None:
        super().__init__(cause)
        self.fault = fault
        self.is_counted = False


@dataclass
class Tries:
    """One request's way through its retries and redirects."""

    # The caller sends it again while `is_wanted_again`, since a browser needs a new tab for that.
    by_caller: bool = False
    is_wanted_again: bool = False
    failures: int = 0
    # The time that its failures have taken, with the waits between them.
    wasted: float = 0
    has_timed_out: bool = False
    began: float = field(default_factory=monotonic)
    sent: float = 0
    not_before: float = 0
    # The host's count when this last failed.
    answers_seen: int = 0
    began_late: bool | None = None
    is_abandoned: bool = False


class Host:
    """A streak is the time since its last good answer, which is any that is not worth a retry."""

    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.answers = 0
        self.paused_until = 0.0
        self.verdict: str | None = None
        # The requests that failed for good, and the statuses or errors that they failed with.
        self.lost: dict[int, Tries] = {}
        self.lasting: set[Fault] = set()
        self._slowest = 0.0
        self._end_streak()

    def _end_streak(self) -> None:
        self.cause: str | None = None
        self._counted_until = monotonic()
        self._wasted = self._waited = 0.0
        self._lost_in_a_row = self._thinned = 0
        self._hangs = False

    def answered(self, latency: float) -> None:
        self.answers += 1
        self._slowest = max(self._slowest, latency)
        self._end_streak()

    def failed(self, tries: Tries, cause: str, *, timed_out: bool) -> None:
        now = monotonic()
        # A long download that breaks off once has not used up the patience.
        self._wasted += min(self._uncounted(tries.began), self.limits.timeout + self.limits.probe)
        self._counted_until = max(self._counted_until, now)
        self._hangs |= timed_out
        self.cause = self.cause or cause
        if self._wasted >= self.limits.patience:
            self.give_up(self.cause)

    def lose(self, request: int, tries: Tries, fault: Fault) -> None:
        self._lost_in_a_row += request not in self.lost
        self.lost[request] = tries
        self.lasting.add(fault)

    def give_up(self, cause: str) -> None:
        self.verdict = self.verdict or cause

    def pause(self, seconds: float) -> None:
        self.paused_until = max(self.paused_until, monotonic() + seconds)

    def pause_as_asked(self, seconds: float, cause: str) -> None:
        """Such a wait is no failure of the host's, unless one follows another."""
        now = monotonic()
        if self._waited >= self.limits.patience and now >= self._counted_until:
            self.give_up(cause)
        self._waited += max(now + seconds - max(now, self._counted_until), 0)
        self._counted_until = max(self._counted_until, now + seconds)
        self.pause(seconds)

    def admit(self) -> None:
        """Raise GivenUp for a new request that is not worth sending."""
        self.check()
        if self._lost_in_a_row >= _LOST_IN_A_ROW:
            self._thinned += 1
            if random.random() > _SAMPLE / self._thinned:
                raise GivenUp(self.cause)

    def check(self) -> None:
        if self.verdict:
            raise GivenUp(self.verdict)

    def is_late(self, tries: Tries) -> bool:
        """With half the patience gone, the rest is for finding out whether other pages work."""
        return max(self._wasted, tries.wasted) >= self.limits.patience / 2

    def allowed_silence(self, tries: Tries) -> float:
        limits = self.limits
        half = limits.patience / 2
        if (self._hangs and self._wasted >= half) or (tries.has_timed_out and tries.wasted >= half):
            return min(max(limits.probe, 2 * self._slowest), limits.timeout)
        return limits.timeout

    def give_up_if_overdue(self, silent_since: float) -> None:
        if self.cause and self._wasted + self._uncounted(silent_since) >= self.limits.patience:
            self.give_up(self.cause)

    def _uncounted(self, since: float) -> float:
        return max(monotonic() - max(since, self._counted_until), 0)
