"""A server of readings that filters by time and pages in several ways."""

from datetime import UTC, datetime, timedelta
from urllib.parse import urlencode

from kit.site import Reply

NOW = datetime.now(UTC).replace(microsecond=0)
HOUR, DAY = timedelta(hours=1), timedelta(days=1)
MIDNIGHT = NOW.replace(hour=0, minute=0, second=0)
COLUMNS = """
rows: items
columns: {device: {}, time: {type: time}, value: {type: float}}
key: [device, time]
settings: {RETRY_TIMES: 0}
"""


def iso(time):
    return f"{time:%Y-%m-%dT%H:%M:%S}Z"


def reading(time, value=1.0, device="a"):
    return {"device": device, "time": iso(time), "value": value}


def hourly(count, *, until=NOW - HOUR, device="a"):
    return [reading(until - (count - 1 - at) * HOUR, float(at), device) for at in range(count)]


class Feed:
    """`fault` may return another answer for a request. Without `size`, all rows come on one page."""

    def __init__(self, site, rows, *, size=None, newest_first=False):
        self.rows, self.size, self.newest_first, self.site = rows, size, newest_first, site
        self.fault = lambda asked: None
        # Cursors of an earlier epoch have expired.
        self.epoch = 0
        self.url = f"{site.url}/feed"
        site["/feed"] = lambda asked: self.fault(asked) or self._answer(asked.query)

    def queries(self):
        """Return those since the last call."""
        asked, self.site.log[:] = self.site.asked("/feed"), []
        return [request.query for request in asked]

    def expected(self):
        return sorted((r["device"], r["time"].replace("T", " ")[:-1], r["value"]) for r in self.rows)

    def _answer(self, query):
        start, end = query.get("start", ""), query.get("end", "9")
        rows = [
            r for r in self.rows if start <= r["time"] < end and query.get("device") in (None, r["device"])
        ]
        rows.sort(key=lambda row: row["time"], reverse=self.newest_first)
        if not self.size:
            return {"items": rows, "total": len(rows)}
        epoch, _, cursor = query.get("cursor", f"{self.epoch}-0").partition("-")
        if int(epoch) != self.epoch:
            return Reply({"error": "the cursor has expired"}, 410)
        offset = int(cursor) + int(query.get("offset", 0)) + (int(query.get("page", 1)) - 1) * self.size
        cursor = f"{self.epoch}-{offset + self.size}" if offset + self.size < len(rows) else None
        link = cursor and f"/feed?{urlencode(query | {'cursor': cursor})}"
        return {
            "items": rows[max(offset, 0) : offset + self.size],
            "cursor": cursor,
            "next": link,
            "total": len(rows),
        }


def describe(harvest, url, keys=""):
    harvest.source("t", f"url: '{url}'\n{keys}{COLUMNS}")


def stored(harvest, name="t"):
    return harvest.rows(f"SELECT device, time, value FROM {name} ORDER BY device, time")


def gaps(harvest):
    return harvest.rows(
        "SELECT status, starts_at, ends_at FROM gleanery_missing_spans ORDER BY starts_at, number"
    )


def in_table(time):
    return f"{time:%Y-%m-%d %H:%M:%S}"
