"""How long an answer tells us to stay away."""

import re
import time
from datetime import UTC
from email.utils import parsedate_to_datetime
from http import HTTPStatus

from scrapy.http import Response

# The Things Stack and OpenAQ use these. They come with good answers too, so they count only with a 429.
_QUOTA_HEADERS = ("X-Rate-Limit-Retry", "X-RateLimit-Reset", "X-Rate-Limit-Reset", "RateLimit-Reset")
# From here on a number is a moment and not a span, in seconds or in milliseconds.
_EPOCH_SECONDS, _EPOCH_MILLISECONDS = 1e9, 1e12


def asked_wait(response: Response) -> float:
    """Return the seconds that a 429 or a 5xx names, or 0."""
    is_over_quota = response.status == HTTPStatus.TOO_MANY_REQUESTS
    if not is_over_quota and response.status < HTTPStatus.INTERNAL_SERVER_ERROR:
        return 0
    # The server's clock may be far from ours.
    now = _moment(_header(response, "Date")) or time.time()
    for name in ("Retry-After", *(_QUOTA_HEADERS if is_over_quota else ())):
        if (seconds := _seconds(_header(response, name), now)) is not None:
            return max(seconds, 0)
    return 0


def _header(response: Response, name: str) -> str:
    return (response.headers.get(name) or b"").decode("latin-1").strip()


def _seconds(text: str, now: float) -> float | None:
    if not re.fullmatch(r"[0-9]+(\.[0-9]+)?", text):
        return None if (moment := _moment(text)) is None else moment - now
    number = float(text)
    if number < _EPOCH_SECONDS:
        return number
    return (number if number < _EPOCH_MILLISECONDS else number / 1000) - now


def _moment(text: str) -> float | None:
    try:
        moment = parsedate_to_datetime(text)
    except (ValueError, OverflowError):
        return None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
