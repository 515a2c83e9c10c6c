"""Cut a range field into pieces that the form shows whole."""

from collections.abc import Callable, Iterable, Sequence

from crawler.search.model import Query, Range
from crawler.search.planning.cuts import Piece, between, blind_cut, informed_cuts, is_sorted
from crawler.search.planning.scale import Scale
from crawler.search.planning.transcript import Plan, Reply, Transcript

# How many ticks to ask beyond each end: inclusive ends need none, exclusive ones one. The last suits all.
_MARGINS = ((0, 0), (0, 1), (1, 0), (1, 1))


class _MisledError(Exception):
    """The answers do not fit the bounds that were asked for."""


class _UntriedValueError(Exception):
    """The margins were tried only on values that lie on a tick, or only on values between two."""


class RangeField:
    """One range field, and what has been found out about it.

    The column that seems to hold its values only says where to cut; no proof rests on it.
    """

    def __init__(self, transcript: Transcript, name: str, field: Range, required: bool) -> None:
        self.transcript, self.name, self.field = transcript, name, field
        self.scale = Scale.of(field)
        self.broken = False
        self.wavered = self.is_sorted = False
        self._tied: set[int] = set()
        self._closed = required
        self._margins: tuple[int, int] | None = None
        self._witnesses: dict[bool, tuple[Query, int]] = {}
        self._wrong_columns: set[str] = set()
        self._column: str | None = None
        self._ticks: dict[int, tuple[int, bool] | None] = {}
        low, high = self.scale.read(field.minimum), self.scale.read(field.maximum)
        self._declared = (low[0] if low else None, high[0] + (not high[1]) if high else None)

    def everything(self, base: Query) -> Query:
        return self._query(base, *self.scale.extremes)

    def is_tied(self, row: int) -> bool:
        """Whether a row shows one of the values that too many rows share."""
        value = self._value(row)
        return value is not None and value[0] in self._tied

    def split(self, base: Query, found: Callable[[Query, Reply], None]) -> Plan[list[Query]]:
        """Report the pieces of `base` that are whole, and return those that hold one value and are not."""
        while not self.broken:
            try:
                return (yield from self._sweep(base, found))
            except _UntriedValueError:
                self._margins = None
            except _MisledError:
                # Some forms heed a range only when both its ends are given.
                self.broken, self._closed = self._closed, True
                self._margins, self.wavered = None, False
                self._wrong_columns.clear()
        return [base]

    def _sweep(self, base: Query, found: Callable[[Query, Reply], None]) -> Plan[list[Query]]:
        transcript = self.transcript
        spans: dict[int, tuple[int, int]] = {}
        misplaced: set[int] = set()
        known: list[int] = []
        ties = []
        waiting = [Piece(*self.scale.extremes)]
        while waiting:
            piece = waiting.pop()
            low, high = piece.low, piece.high
            is_first = (low, high) == self.scale.extremes
            query = base if is_first else self._query(base, low, high)
            reply = yield from transcript.ask(query, expected=len(between(known, low, high)))
            if reply.failed and not is_first:
                ties.append(query)
                continue
            fresh = [row for row in reply.rows if row not in spans]
            for row in reply.rows:
                below, above = spans.get(row, (low, high))
                spans[row] = below, above = max(below, low), min(above, high)
                if below > above + 3:
                    misplaced.add(row)
            self.wavered |= bool(misplaced)
            if (reply.refused and not is_first) or len(misplaced) > transcript.cap / 2:
                raise _MisledError
            column = self._column
            self._judge_column(reply, low, high, between(known, low, high))
            known = sorted(known + self._values(fresh) if column == self._column else self._values(spans))
            for row in fresh if self._margins else ():
                if (is_exact := self._is_exact(row)) is not None and is_exact not in self._witnesses:
                    self._witnesses[is_exact] = base, row
                    raise _UntriedValueError
            if transcript.is_whole(reply) and (reply.size or not is_first):
                found(query, reply)
                continue
            if self._margins is None:
                yield from self._find_margins(base, reply, low, high)
                if self._margins and not is_first and query != self._query(base, low, high):
                    waiting.append(piece)
                    continue
            if low == high:
                self._tied.add(low)
                ties.append(query)
                continue
            shown, inside = self._values(reply.rows), between(known, low, high)
            self.is_sorted |= is_first and is_sorted(shown)
            size = reply.total if reply.total and reply.more else piece.size(known)
            cuts = sorted(
                cut for cut in informed_cuts(shown, inside, size, transcript.cap) if low < cut <= high
            )
            waiting += reversed(
                piece.cut(cuts or [blind_cut(low, high, self.scale, self._declared)], inside, size)
            )
        if not (spans or ties or self._closed):
            raise _MisledError
        return ties

    def _query(self, base: Query, low: int, high: int, margins: tuple[int, int] | None = None) -> Query:
        below, above = margins or self._margins or _MARGINS[-1]
        bounds: list[str | None] = []
        for tick, margin, extreme, declared in zip(
            (low, high), (-below, above), self.scale.extremes, self._declared, strict=True
        ):
            if tick != extreme:
                bounds.append(self.scale.write(tick + margin))
            elif self._closed:
                bounds.append(self.scale.write(extreme if declared is None else declared))
            else:
                bounds.append(None)
        return base.with_range(self.name, *bounds)

    def _find_margins(self, base: Query, reply: Reply, low: int, high: int) -> Plan[None]:
        """Learn whether the ends count, from the narrowest queries that still show known rows."""
        rows = sorted((row for row in reply.rows if self._value(row)), key=lambda row: self._value(row) or ())
        for is_exact in (True, False):
            if alike := [row for row in rows if self._is_exact(row) == is_exact]:
                self._witnesses.setdefault(is_exact, (base, alike[len(alike) // 2]))
        if not self._witnesses and high - low > 2:
            return
        for margins in _MARGINS[:-1]:
            is_enough = bool(self._witnesses) or (yield from self._shows_all(base, reply, low, high, margins))
            for scope, row in self._witnesses.values():
                is_enough = is_enough and (yield from self._shows(scope, row, rows, margins))
            if is_enough:
                self._margins = margins
                return
        self._margins = _MARGINS[-1]

    def _shows(self, base: Query, row: int, others: Sequence[int], margins: tuple[int, int]) -> Plan[bool]:
        value = self._value(row)
        tick = value[0] if value else 0
        probe = yield from self.transcript.ask(self._query(base, tick, tick, margins))
        if self.transcript.is_whole(probe):
            return {row, *(other for other in others if self._value(other) == value)} <= set(probe.rows)
        return value in map(self._value, probe.rows) or (probe.more and not probe.rows)

    def _shows_all(
        self, base: Query, reply: Reply, low: int, high: int, margins: tuple[int, int]
    ) -> Plan[bool]:
        """With no values to read, the single ticks of a narrow range must make up its rows."""
        shown: set[int] = set()
        for tick in range(low - 1, high + 2):
            probe = yield from self.transcript.ask(self._query(base, tick, tick, margins))
            shown.update(probe.rows)
            if probe.more or probe.size >= self.transcript.cap:
                return True
        return bool(shown) and shown.issuperset(reply.rows)

    def _judge_column(self, reply: Reply, low: int, high: int, expected: Sequence[int]) -> None:
        """Keep to a column whose values fit the bounds, trying first those named like the field."""
        if self._column and self.transcript.is_whole(reply) and len(expected) > 2 * reply.size + 4:
            self._wrong_columns.add(self._column)
        names = f"{self.name} {self.field.low}".lower()
        untried = [name for name in self.transcript.cells if name not in self._wrong_columns]
        untried.sort(key=lambda name: (name != self._column, name.lower()[:4] not in names, name == "id"))
        for name in [*untried, None]:
            if name != self._column:
                self._column, self._ticks, self._witnesses = name, {}, {}
            values = self._values(reply.rows)
            outside = sum(not low - 2 <= value <= high + 2 for value in values)
            if name is None or (outside <= len(values) / 4 and (values or self._is_read(reply))):
                return
            self._wrong_columns.add(name)

    def _is_read(self, reply: Reply) -> bool:
        return not reply.rows or any(tick is not None for tick in self._ticks.values())

    def _values(self, rows: Iterable[int]) -> list[int]:
        return [value[0] for value in map(self._value, rows) if value]

    def _is_exact(self, row: int) -> bool | None:
        value = self._value(row)
        return value[1] if value else None

    def _value(self, row: int) -> tuple[int, bool] | None:
        if self._column and row not in self._ticks:
            self._ticks[row] = self.scale.read(self.transcript.cells[self._column][row])
        return self._ticks.get(row)
