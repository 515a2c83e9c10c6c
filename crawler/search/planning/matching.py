"""Find out which columns a keyword searches, and how it is compared."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from string import ascii_lowercase, digits

from crawler.search.model import Interface, Query
from crawler.search.planning.guesses import OPENERS
from crawler.search.planning.terms import Matching, Way, is_unspaced
from crawler.search.planning.transcript import Plan, Reply, Transcript

# Each way, with the narrower ones that a probe must tell it from.
_NARROWER: dict[Way, tuple[Way, ...]] = {
    "substring": ("prefix",),
    "prefix": ("word", "start"),
    "start": ("word",),
    "word": ("exact",),
    "exact": (),
}
_NONSENSE = "qzxjvkq"
_SAMPLE = 300
_MOST_COLUMNS = 6
_LONGEST_MINIMUM = 6


class KeywordField:
    """The keyword field, and what has been found out about it."""

    def __init__(self, transcript: Transcript, interface: Interface, seeds: Sequence[str]) -> None:
        self.transcript, self.seeds = transcript, seeds
        self.shortest = max(1, interface.shortest_keyword)
        self.matching: Matching | None = None
        self._declared = interface.match
        self._name = interface.keywords[0].lower()
        self._studied = False
        self._shortest_heeded = _LONGEST_MINIMUM
        self._failures: Counter[int] = Counter()

    def text(self, row: int, columns: Iterable[str]) -> str:
        return "\n".join(self.transcript.cells[name][row] for name in columns)

    def note(self, term: str, heeded: bool) -> None:
        """A form may refuse short keywords, or silently find nothing, or everything."""
        if heeded:
            self._shortest_heeded = min(self._shortest_heeded, len(term))
        elif len(term) < self._shortest_heeded:
            self._failures[len(term)] += 1
            if self._failures[len(term)] >= 3:
                self.shortest = max(self.shortest, len(term) + 1)

    def study(self, base: Query, hints: Sequence[str]) -> Plan[Matching | None]:
        """Return how keywords match, or None if they seem to have no effect."""
        if self._studied:
            return self.matching
        rows = (yield from self.transcript.ask(base)).rows or (yield from self._first_rows(base, hints))
        if not rows:
            return None
        self._studied = True
        rows = rows[:_SAMPLE]
        columns = self._likely_columns(rows)
        ways = [way for way in _NARROWER if self._declared in (None, way)]
        for keeps_case in (False, True):
            for column in columns:
                for way in ways:
                    matching = yield from self._try(Matching((column,), way, keeps_case), base, rows)
                    if (yield from self._is_ignored(base)):
                        return None
                    if matching:
                        self.matching = matching
                        return matching
        # The keyword may search a text that the results do not show.
        if columns and (yield from self._has_effect(base)):
            self.matching = Matching(tuple(columns), self._declared or "substring")
        return self.matching

    def _first_rows(self, base: Query, hints: Sequence[str]) -> Plan[tuple[int, ...]]:
        rows: dict[int, None] = {}
        last = self.transcript.queries + len(self.seeds) + 150
        for term in (*self.seeds, *hints, *OPENERS, *ascii_lowercase, *digits):
            if len(term) >= self.shortest or term in self.seeds:
                reply = yield from self.transcript.ask(base.with_keyword(term))
                rows |= dict.fromkeys(reply.rows)
            if len(rows) >= 10 or self.transcript.queries >= last:
                break
        return tuple(rows)

    def _is_ignored(self, base: Query) -> Plan[bool]:
        replies = self.transcript.replies
        if not 0 < replies[base].size <= replies[self.transcript.order[-1]].size:
            return False
        return (yield from self.transcript.ask(base.with_keyword(_NONSENSE))).size >= replies[base].size

    def _has_effect(self, base: Query) -> Plan[bool]:
        nonsense = yield from self.transcript.ask(base.with_keyword(_NONSENSE))
        return not nonsense.size and any(
            reply.size for query, reply in self.transcript.replies.items() if query.keyword
        )

    def _likely_columns(self, rows: Sequence[int]) -> list[str]:
        def promise(name: str) -> tuple[bool, bool, bool, float]:
            texts = {self.transcript.cells[name][row] for row in rows}
            letters = sum(character.isalpha() for text in texts for character in text[:30])
            is_link = any(text.startswith(("http", "/")) for text in texts)
            is_named = name.lower() == self._name or "name" in name.lower()
            return letters > 0, not is_link, is_named, letters

        filled = [name for name, cells in self.transcript.cells.items() if any(cells[row] for row in rows)]
        return sorted(filled, key=promise, reverse=True)[:_MOST_COLUMNS]

    def _try(self, guess: Matching, base: Query, rows: Sequence[int]) -> Plan[Matching | None]:
        """Ask for a term by which known rows are found in this way, and in no narrower one."""
        narrower = [] if self._declared else [replace(guess, way=way) for way in _NARROWER[guess.way]]
        texts = [self.text(row, guess.columns) for row in rows]

        def is_telling(term: str, text: str) -> bool:
            return guess.finds(term, text) and not any(other.finds(term, text) for other in narrower)

        tried: list[str] = []
        shortest = self.shortest
        for _ in range(_LONGEST_MINIMUM):
            counts = Counter(term for text in texts for term in guess.terms(text, shortest))
            # Long enough for most forms, and not so common as to be a stop word.
            terms = sorted(
                (term for term in counts if len(term) >= shortest and term not in tried),
                key=lambda term: (
                    len(term) < (2 if is_unspaced(term) else 4),
                    counts[term] > max(2, len(texts) / 2),
                    -counts[term],
                ),
            )
            if guess.keeps_case:
                terms = [term for term in terms if term != term.lower()]
            term = next((term for term in terms[:500] if any(is_telling(term, text) for text in texts)), None)
            if term is None:
                return None
            tried.append(term)
            reply = yield from self.transcript.ask(base.with_keyword(term))
            is_shown = any(is_telling(term, self.text(row, guess.columns)) for row in reply.rows)
            if is_shown and (matching := self._explain(guess, term, reply)):
                self.shortest = shortest
                return matching
            if reply.failed or (reply.more and not reply.size):
                continue
            if len(term) >= (_LONGEST_MINIMUM if reply.refused else 3):
                return None
            shortest = len(term) + 1
        return None

    def _explain(self, guess: Matching, term: str, reply: Reply) -> Matching | None:
        """Add the other columns in which the term was found. None if most rows lack it altogether."""
        columns = list(guess.columns)
        left = list(reply.rows)
        for name in dict.fromkeys([*columns, *self.transcript.cells]):
            rest = [row for row in left if not guess.finds(term, self.transcript.cells[name][row])]
            if len(rest) < len(left) and name not in columns:
                columns.append(name)
            left = rest
        if len(left) > len(reply.rows) / 2:
            return None
        self.note(term, heeded=True)
        return replace(guess, columns=tuple(columns))
