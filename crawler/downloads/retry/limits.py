"""How long to wait, and how long to keep trying. All times are in seconds."""

import random
from dataclasses import dataclass
from typing import Self

from scrapy.settings import BaseSettings

# After a whole time-out, there must be time left to try other pages.
_PATIENCE_IN_TIMEOUTS = 1.4
_PATIENCE_IN_DELAYS = 20
_PROBES_IN_PATIENCE = 16
_LONGEST_BACKOFF = 16


@dataclass(frozen=True)
class Limits:
    backoff: float
    # Of silence.
    timeout: float
    # For a host that only fails.
    patience: float
    longest_wait: float

    @classmethod
    def of(cls, settings: BaseSettings, crawl_delay: float = 0) -> Self:
        delay = max(settings.getfloat("DOWNLOAD_DELAY"), crawl_delay)
        timeout = settings.getfloat("DOWNLOAD_TIMEOUT")
        least = max(timeout * _PATIENCE_IN_TIMEOUTS, delay * _PATIENCE_IN_DELAYS)
        return cls(
            backoff=settings.getfloat("GLEANERY_BACKOFF"),
            timeout=timeout or float("inf"),
            patience=max(settings.getfloat("GLEANERY_PATIENCE"), least),
            longest_wait=settings.getfloat("GLEANERY_LONGEST_WAIT"),
        )

    @property
    def probe(self) -> float:
        """What a request is given when those before it have timed out."""
        return self.patience / _PROBES_IN_PATIENCE

    def wait_after(self, failures: int, *, brief: bool = False) -> float:
        """Double with each failure. The jitter keeps clients that failed together from returning together."""
        growth = 2.0 ** min(failures - 1, 10)
        steps = min(growth / 4, 1) if brief else min(growth, _LONGEST_BACKOFF)
        return self.backoff * steps * random.uniform(0.5, 1)
