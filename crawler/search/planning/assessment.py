"""Judge a harvest: proved complete, or covered to an estimated share.

A proof says that the database was divided into parts, each shown whole, that every row seen anywhere lies in
one of them, and that no total and no cross-check disagrees; or that the site's own total was reached.
It assumes that

- the form cuts all answers at one length, and the data did not change meanwhile;
- unless the site states a total, no row lacks a value in the fields that divide it. Such a row is noticed
  only if some query shows it; cross-checks by the other fields look for it, but cannot be exhaustive;
- where nothing divides an answer that is below the limit, the declared limit is right if keywords find no
  further row.
"""

from collections.abc import Mapping, Sequence

from crawler.search.model import Query
from crawler.search.planning.keywords import Keywords
from crawler.search.planning.partition import Partition
from crawler.search.planning.transcript import Transcript

_QUERIES_TO_TRUST_A_TOTAL = 15
_FEWEST_TO_COMPARE = 10
# Shorter answers are too small a sample to show the rows that keywords miss.
_FEWEST_IN_A_SAMPLE = 20


class Assessment:
    """`roots` are the widest queries that the form allows; `keywords` are those asked within a part."""

    def __init__(
        self, transcript: Transcript, roots: Sequence[Query], keywords: Mapping[Query, Keywords]
    ) -> None:
        self.transcript, self._roots, self._keywords = transcript, roots, keywords

    def is_proof(self, partition: Partition) -> bool:
        if not self.transcript.rows or self.is_short_of_total() or self._has_failures():
            return False
        if self.is_total_reached() or self._is_all_shown(partition):
            return True
        if partition.strays() or any(field.wavered for field in partition.ranges):
            return False
        return all(self.may_be_whole(part) and self._is_tested(part) for part in partition.open)

    def unchecked(self, partition: Partition) -> tuple[str, ...]:
        """The fields that a proof assumes to be filled, if neither a total nor keywords could tell."""
        is_checked = self._total() == self.transcript.with_copies() or self._is_all_shown(partition)
        return () if is_checked or self._has_searched_roots() else tuple(partition.used)

    def may_be_whole(self, part: Query) -> bool:
        """Whether an answer is below the declared limit, and no answer of its length is known to be cut."""
        transcript = self.transcript
        reply = transcript.replies[part]
        if not 0 < reply.size < transcript.limit or reply.more or reply.doubtful_repeats:
            return False
        alike = [query for query in (part, *self._roots) if transcript.replies[query].size == reply.size]
        return all(
            len(transcript.rows_under(query)) == len(transcript.replies[query].rows) for query in alike
        )

    def is_total_reached(self) -> bool:
        total = self._total()
        if total != self.transcript.rows:
            return False
        is_stated_once = sum(reply.total == total for reply in self.transcript.replies.values()) == 1
        return not _is_round(total) or (is_stated_once and self.has_total_held())

    def has_total_held(self) -> bool:
        """Whether the total was reached a while ago, and no row has turned up since."""
        if self._total() != self.transcript.rows:
            return False
        earlier = list(self.transcript.replies.values())[:-_QUERIES_TO_TRUST_A_TOTAL]
        return any(self.transcript.rows - 1 in reply.rows for reply in earlier)

    def is_short_of_total(self) -> bool:
        return (self._total() or 0) > self.transcript.with_copies()

    def strays(self, partition: Partition) -> set[int]:
        """The rows that escape the dividing fields, and are not just hidden in an open part."""
        strays = partition.strays() if partition.used else set()
        for part in partition.open:
            if strays and not self.may_be_whole(part):
                strays -= partition.lookalikes(part)
        return strays

    def share(self, part: Query, fresh: bool = True) -> float | None:
        """The estimated share of a part's rows that have been seen."""
        reply, keywords = self.transcript.replies.get(part), self._keywords.get(part)
        seen = len(keywords.terms_of) if keywords else len(reply.rows) if reply else 0
        hidden = keywords.hidden(fresh) if keywords and seen else None
        estimate = None if hidden is None else seen / (seen + hidden)
        if reply and reply.more and reply.total and reply.total >= seen > 0:
            is_suspect = _is_round(reply.total) and (estimate or 0) < seen / reply.total - 0.05
            return estimate if is_suspect and keywords else seen / reply.total
        return estimate

    def coverage(self, partition: Partition, is_divided: bool) -> float | None:
        transcript = self.transcript
        total = self._total()
        if not transcript.rows:
            return None
        if total and (partition.used or not _is_round(total)):
            return min(1, transcript.with_copies() / total)
        if not is_divided:
            return self._progress(partition)
        hidden = 0.0
        for part in partition.open:
            if not (share := self.share(part)):
                return None
            keywords = self._keywords.get(part)
            hidden += len(keywords.terms_of if keywords else transcript.replies[part].rows) * (1 / share - 1)
        if strays := self.strays(partition):
            # Strays are found as often as other rows are, by the queries that can show them.
            showing = [
                reply.rows for reply in transcript.replies.values() if not strays.isdisjoint(reply.rows)
            ]
            showing.append(tuple(partition.rows_in(self._roots)))
            found = len(partition.placed.intersection(row for rows in showing for row in rows))
            hidden += len(strays) * ((len(partition.placed) + 1) / (found + 1) - 1)
            if found < min(_FEWEST_TO_COMPARE, transcript.cap / 2):
                return None
        by_keywords = [self.share(root) or 1 for root in self._roots if strays and root in self._keywords]
        return min([transcript.rows / (transcript.rows + hidden), *by_keywords])

    def is_ceiling(self, partition: Partition) -> bool:
        total = self._total()
        if total and (partition.used or not _is_round(total)):
            return False
        is_blind = any(keywords.has_blind_spots() for keywords in self._keywords.values())
        is_unsearched = bool(self.strays(partition)) and not self._has_searched_roots()
        is_thin = bool(self._keywords) and self.transcript.cap < _FEWEST_IN_A_SAMPLE
        return is_blind or is_unsearched or is_thin

    def reason(self, partition: Partition, needs_keyword: bool) -> str:
        if self._has_failures():
            return "some queries failed"
        if not self.transcript.rows:
            return "no query showed any row"
        if self.strays(partition):
            return f"some rows were not found by any value of {' or '.join(partition.used)}"
        if self.transcript.unsteady_pages:
            return "rows moved between the pages of an answer"
        if partition.open and partition.used:
            return f"more rows than the form shows have the same {' and '.join(partition.used)}"
        if partition.open:
            return "the form needs a keyword" if needs_keyword else "no range or category divides the results"
        if self.is_short_of_total():
            return f"the site counts {self._total():,} rows"
        return "some rows turned up in ranges that exclude each other"

    def _has_searched_roots(self) -> bool:
        searches = (self._keywords[root] for root in self._roots if root in self._keywords)
        return any(not keywords.has_blind_spots() for keywords in searches)

    def _has_failures(self) -> bool:
        return any(reply.failed for reply in self.transcript.replies.values())

    def _progress(self, partition: Partition) -> float | None:
        """The first answer is a sample: the share of it that is placed is the share of the work done."""
        first = self.transcript.replies.get(self._roots[0])
        if not first or len(self._roots) > 1 or any(field.is_sorted for field in partition.ranges):
            return None
        done = len(partition.placed.intersection(first.rows)) / max(1, len(first.rows))
        return min(1, self.transcript.rows * done / len(partition.placed)) if 0 < done < 0.95 else None

    def _is_all_shown(self, partition: Partition) -> bool:
        """Whether the first answer held all rows, and dividing it brought no other."""
        return len(self._roots) == 1 and bool(partition.placed) and self.may_be_whole(self._roots[0])

    def _is_tested(self, part: Query) -> bool:
        """A round length may be a cap that nobody declared, so keywords must have had a fair try."""
        keywords = self._keywords.get(part)
        return bool(self.transcript.replies[part].size % 5 or (keywords and keywords.rechecked() >= 0.8))

    def _total(self) -> int | None:
        """The size of the database as its pages state it, unless that has been seen to be wrong."""
        replies = [self.transcript.replies.get(root) for root in self._roots]
        totals = [reply.total for reply in replies if reply and reply.total is not None]
        if len(totals) < len(replies) or not any(
            reply and (reply.total or 0) > reply.size for reply in replies
        ):
            return None
        return sum(totals) if sum(totals) >= self.transcript.rows else None


def _is_round(total: int) -> bool:
    """A total such as 999, 1,000 or 1,001 may be where the site stops counting."""
    return (total + 1) % 50 <= 2
