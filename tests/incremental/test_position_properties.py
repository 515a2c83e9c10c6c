"""Whatever fails and wherever runs are cut, time that the position has passed is stored or owed."""

import asyncio
import json
from contextlib import aclosing
from dataclasses import asdict
from datetime import datetime, timedelta
from functools import partial
from unittest.mock import patch

from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import TypeAdapter

from crawler.passes import itinerary
from crawler.passes.orders import Backfill, Orders
from crawler.passes.origin import Address
from pipelines.batches.batch import Batch
from pipelines.pages.page import Page
from pipelines.position.marks import WindowEnd
from pipelines.position.model import Position, Standing
from pipelines.position.progress import Progress
from pipelines.position.tally import Tally
from pipelines.runs.report import Remarks
from pipelines.source.model import Source

FIRST, HOUR = datetime(2024, 1, 1), timedelta(hours=1)
STATE = TypeAdapter(tuple[dict[str, Position], Standing])


class Server:
    """Two addresses with a reading each hour, in pages of five with the newest first."""

    width = 1

    def __init__(self, since):
        self.part = Source.model_validate(
            {
                "url": "http://example.org/?from={start}&to={end}",
                "since": {"first": "2024-01-01", **since},
                "columns": {"time": {"type": "time"}},
                "key": ["time"],
            }
        )
        self.failing, self.hours_on = set(), {}

    def addresses(self):
        return (Address(key, self, partial(self._walk, key)) for key in "ab")

    async def _walk(self, key, window):
        hours = range((window.end - FIRST) // HOUR - 1, (window.start - FIRST) // HOUR - 1, -1)
        for at in range(0, len(hours), 5):
            page = Page(f"{key}/{window.start}/{at}", window=window)
            if self.failing & set(hours[at : at + 5]):
                page.problem = "down"
            self.hours_on[page.url] = [] if page.problem else [(key, hour) for hour in hours[at : at + 5]]
            yield page
        yield WindowEnd(window, key)


async def run(number, server, state, stored, cut_after=None, backfill=None):
    """Return what was committed, and whether the run was complete."""
    positions, standing = STATE.validate_json(state)
    committed, remarks = json.loads(state), Remarks()
    orders = Orders({}, str(backfill), "", backfill, None, skips_failed=False, wants_all=False)
    progress = Progress(positions, standing, number, Tally(None), remarks)
    async with aclosing(
        itinerary.Itinerary([server], orders, positions, standing, number).entries()
    ) as steps:
        async for entry in steps:
            if cut_after is not None and (cut_after := cut_after - 1) < 0:
                return json.dumps(committed), False
            hours = server.hours_on[entry.url] if isinstance(entry, Page) else []
            batch = Batch([entry] if isinstance(entry, Page) else [])
            batch.newest.update({0: FIRST + hours[0][1] * HOUR} if hours else {})
            update = progress.follow(batch, [entry])
            stored.update(hours)
            changed = {address: asdict(position) for address, position in update.positions.items()}
            committed = json.loads(json.dumps([committed[0] | changed, asdict(standing)], default=str))
    return json.dumps(committed), not remarks.problems()


RUNS = st.tuples(
    st.integers(0, 40),
    st.sets(st.integers(0, 120), max_size=4),
    st.none() | st.integers(0, 30),
    st.sampled_from([None, None, None, (0, 10), (7, 30)]),
)


@settings(max_examples=60)
@given(
    st.sampled_from([{}, {"lookback": "3h"}, {"step": "7h"}, {"step": "1d", "lookback": "30h"}]),
    st.lists(RUNS),
)
def test_a_complete_run_leaves_no_hour_out(since, runs):
    server, state, stored, hours = Server(since), "[{}, {}]", set(), 30
    with patch.object(itinerary, "utc_now", lambda: FIRST + hours * HOUR):
        for number, (wait, server.failing, cut_after, span) in enumerate(
            [*runs[:8], (0, set(), None, None)], 1
        ):
            hours += wait
            backfill = span and Backfill(*(FIRST + hour * HOUR for hour in span))
            state, is_complete = asyncio.run(run(number, server, state, stored, cut_after, backfill))
            if is_complete and not backfill:
                assert stored == {(key, hour) for key in "ab" for hour in range(hours)}
    assert is_complete
