"""One run's way through a source's addresses: what was cut short, what failed, and then a fresh pass."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import aclosing
from dataclasses import replace
from datetime import timedelta
from itertools import dropwhile, groupby, islice

from crawler.passes.orders import Orders
from crawler.passes.origin import Address, Entries, Origin
from crawler.passes.plan import spans_for, windows_of
from crawler.walks.ordering import in_order
from pipelines.clock import utc_now
from pipelines.pages.page import Page
from pipelines.position.marks import (
    Errand,
    Mark,
    PassEnd,
    PassStart,
    Pause,
    RunEnd,
    RunStart,
    WindowEnd,
)
from pipelines.position.model import Pass, Position, Span, Standing

# Without `since`, finishing a pass that was under way this lately is as good as a fresh one.
RECENT = timedelta(minutes=1)
# After so many windows in a row whose host was given up, the rest of their span is left in one piece.
_MOST_UNTRIED = 100


class Itinerary:
    """It reads `positions` while the writer changes them, so it pauses wherever it needs the outcome."""

    def __init__(
        self,
        origins: Sequence[Origin],
        orders: Orders,
        positions: dict[str, Position],
        standing: Standing,
        run: int,
    ) -> None:
        self._run = run
        self._origins, self._orders, self._positions = origins, orders, positions
        self._has_since = any(origin.part.since for origin in origins)
        self._now = utc_now().replace(microsecond=0)
        self._budget = orders.max_pages
        self._pages = 0
        self._untried: list[Page] = []
        self._follows_silence = False
        owing = {key for key, position in positions.items() if position.owed or position.gaps}
        self._owing = [address for address in self._addresses() if address.key in owing] if owing else []
        self._unlisted = {
            key
            for key in owing - {address.key for address in self._owing}
            if positions[key].arguments == orders.arguments
        }
        self._cut = self._resumable(standing.cut_passes.get(orders.arguments))
        self._has_resumed = False

    async def entries(self) -> Entries:
        orders = self._orders
        yield RunStart(orders.arguments, self._unlisted, orders.skips_failed)
        for step in (self._finish_cut, self._retry_failed, self._fresh_pass, self._fill_silences):
            async with aclosing(step()) as entries:
                async for entry in entries:
                    yield entry
        retried = (
            {address.key for address in self._owing} if not (orders.max_pages or orders.backfill) else ()
        )
        yield RunEnd(set(retried), is_backfill=bool(orders.backfill))

    async def _finish_cut(self) -> Entries:
        cut, errands = self._cut, self._left(lambda span: not span.failure or bool(span.trouble))
        if cut:
            yield PassStart(cut.recipe, is_resumed=True)
            if self._budget and not self._has_since:
                self._budget = max(self._budget - cut.pages, 0)
        later = dropwhile(lambda address: not cut or address.key != cut.address, self._addresses())
        for each in (errands, self._planned(islice(later, 1, None)) if cut else ()):
            async with aclosing(self._walk(each)) as entries:
                async for entry in entries:
                    yield entry
        if cut and not (self._budget == 0 and self._has_since):
            yield PassEnd()
        self._has_resumed = bool(cut and self._pages)
        if cut or errands:
            yield Pause()

    async def _retry_failed(self) -> Entries:
        errands = self._left(
            lambda span: bool(span.failure and span.failure.run < self._run), are_failed=True
        )
        async with aclosing(self._walk(errands, is_counted=False)) as entries:
            async for entry in entries:
                yield entry
        if errands:
            yield Pause()

    async def _fresh_pass(self) -> Entries:
        if not self._needs_fresh_pass:
            return
        if not self._has_since:
            self._budget = self._orders.max_pages
        yield PassStart(self._orders.recipe, is_resumed=False)
        async with aclosing(self._walk(self._planned(self._addresses()))) as entries:
            async for entry in entries:
                yield entry
        if not (self._budget == 0 and self._has_since):
            yield PassEnd()

    async def _fill_silences(self) -> Entries:
        if self._follows_silence:
            yield Pause()
            self._owing = [address for address in self._addresses() if self._position(address).owed]
            async with aclosing(self._walk(self._left(lambda span: not span.failure))) as entries:
                async for entry in entries:
                    yield entry

    @property
    def _needs_fresh_pass(self) -> bool:
        if self._has_since and not self._orders.backfill:
            return self._budget != 0
        return not (self._has_resumed and (self._orders.backfill or self._was_recent))

    def _resumable(self, cut: Pass | None) -> Pass | None:
        self._was_recent = bool(cut and timedelta() <= utc_now() - cut.touched < RECENT)
        if not cut or all(address.key != cut.address for address in self._addresses()):
            return None
        if self._has_since:
            return replace(cut)
        # Files that were read before are passed over anyway.
        is_local = all(origin.part.files for origin in self._origins)
        return (
            None if is_local or self._orders.wants_all or cut.recipe != self._orders.recipe else replace(cut)
        )

    def _addresses(self) -> Iterator[Address]:
        return (address for origin in self._origins for address in origin.addresses())

    def _position(self, address: Address) -> Position:
        return self._positions.get(address.key) or Position()

    def _spans_for(self, address: Address) -> list[Span]:
        return spans_for(address.origin.part, self._position(address), self._now, self._orders.backfill)

    def _planned(self, addresses: Iterable[Address]) -> Iterator[tuple[Address, Errand]]:
        for address in addresses:
            for span in self._spans_for(address):
                self._follows_silence |= bool(span.silent_from)
                yield address, Errand(address.key, span, _is_stepped(address), self._now)

    def _left(
        self, is_wanted: Callable[[Span], bool], *, are_failed: bool = False
    ) -> list[tuple[Address, Errand]]:
        """Return errands for spans that earlier runs left."""
        errands = []
        for address in self._owing:
            spans = [span for span in self._position(address).owed if is_wanted(span)]
            if self._orders.backfill:
                spans = [span for span in spans if span.purpose == "backfill"]
            elif not (
                address.origin.part.since or are_failed or (self._cut and self._cut.address == address.key)
            ):
                continue
            if not (are_failed and self._are_covered(address, spans)):
                errands += [(address, Errand(address.key, span, _is_stepped(address))) for span in spans]
        return errands

    def _are_covered(self, address: Address, spans: list[Span]) -> bool:
        """Whether the fresh pass asks for them anyway."""
        if not address.origin.part.since:
            return self._needs_fresh_pass or bool(self._orders.max_pages)
        is_sure = self._needs_fresh_pass and not self._orders.max_pages
        fresh = self._spans_for(address)[:1] if is_sure else []
        return all(any(span.lies_in(new.start, new.end) for new in fresh) for span in spans)

    async def _walk(self, errands: Iterable[tuple[Address, Errand]], *, is_counted: bool = True) -> Entries:
        is_counted = is_counted and not self._orders.backfill
        for origin, own in groupby(errands, lambda pair: pair[0].origin):
            if is_counted and self._budget == 0:
                return
            streams = (stream for address, errand in own for stream in self._streams(address, errand))
            async with aclosing(in_order(streams, origin.width)) as entries:
                async for entry in entries:
                    if isinstance(entry, Page):
                        self._count(entry, is_counted)
                    yield entry
                    if is_counted and self._budget == 0:
                        if isinstance(entry, Page) and entry.window and not self._has_since:
                            yield WindowEnd(entry.window, entry.url)
                        return

    def _count(self, page: Page, is_counted: bool) -> None:
        self._pages += 1
        self._untried = [*self._untried, page][-_MOST_UNTRIED:] if page.is_untried else []
        if is_counted and self._budget and not page.is_repeat:
            self._budget -= 1
            page.notes += [] if self._budget else ["reached `max_pages`"]

    def _streams(self, address: Address, errand: Errand) -> Iterator[Entries]:
        last = errand.span.end
        anchor = self._position(address).first or errand.span.start
        for window in windows_of(errand, address.origin.part.since, anchor):
            if len(self._untried) == _MOST_UNTRIED and _is_of(page := self._untried[0], errand):
                rest = replace(window, end=last, is_last=True)
                yield _only(WindowEnd(rest, page.url, page.problem, is_untried=True))
                return
            yield address.walk(window)


def _is_stepped(address: Address) -> bool:
    since = address.origin.part.since
    return bool(since and since.step)


def _is_of(page: Page, errand: Errand) -> bool:
    return page.window is not None and page.window.errand is errand


async def _only(mark: Mark) -> Entries:
    yield mark
