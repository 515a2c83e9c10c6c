"""Keeps a table free of duplicate records. A run stores its rows as they come, and matches them as it ends.

A row that is yet to be matched has no `_cluster`, so the next run does what a killed one left.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import polars as pl
from sqlalchemy import Connection

from cleaning.dedup.partitions import IN_THIS_PROCESS
from cleaning.dedup.records.distinct import ranks
from cleaning.dedup.records.engine import Known, find_duplicates
from cleaning.dedup.records.model import Model
from cleaning.dedup.records.options import Options
from cleaning.dedup.records.outcome import Matching
from cleaning.dedup.records.stored_keys import stored_keys
from cleaning.dedup.roles import looks_like_readings
from pipelines.cluster.partitions import partitions_on
from pipelines.local_files.pair_files import Pin, side_by_side
from pipelines.runs.report import Counts
from pipelines.source.model import Source
from pipelines.store.bookkeeping.layout import Layout
from pipelines.store.bookkeeping.ledger import NEAR_DUPLICATE, Ledger, as_json
from pipelines.store.dedup.fitted import Fitted
from pipelines.store.dedup.record_cells import RecordCells
from pipelines.store.dedup.shelves import Shelves
from pipelines.store.dedup.sort_index import SortIndex
from pipelines.store.rows.rows_table import RowsTable
from pipelines.wording import plural

if TYPE_CHECKING:
    from pipelines.cluster.tasks import Cluster

# A model that was fitted on fewer distinct rows is fitted again when more arrive.
ROWS_FOR_GOOD = 1_000
_SAMPLE_ROWS = 5_000
_LEAST_REACH = 5


@dataclass(frozen=True)
class Work:
    """The rows to match, with the stored ones that they may match. `cells` is what is compared of them."""

    rows: pl.DataFrame
    cells: pl.DataFrame
    options: Options
    known: Known
    compared: list[str]

    def decide(self, cluster: "Cluster | None" = None) -> Matching:
        uncompared = [name for name in self.cells.columns if name not in self.compared]
        return find_duplicates(
            self.cells, self.options, self.known, uncompared=uncompared, partitions=partitions_on(cluster)
        )


class Matches:
    def __init__(self, source: Source, kept: RowsTable, ledger: Ledger, layout: Layout) -> None:
        self.notes: list[str] = []
        self._source, self._ledger, self._layout = source, ledger, layout
        self._shelves, self._index = Shelves(source, kept, ledger.run), SortIndex(kept.name)
        self._tables = self._shelves.kept, self._shelves.held
        self._key, self.cells = kept.key, RecordCells(source, kept, self.notes)
        self._by = source.balance.by if source.balance else None

    def around(self, connection: Connection, rows: pl.DataFrame) -> pl.DataFrame:
        return self._shelves.read(lambda table: table.around(connection, rows))

    def write(self, connection: Connection, arrived: pl.DataFrame) -> Counts:
        """Store new and revised rows. A revision of a compared cell reopens the row's whole group."""
        revised = arrived.filter(pl.col("_cluster").is_not_null())
        compared = list(dict.fromkeys(filter(None, [*self._key, *self.cells.candidates, self._by])))
        changed = revised.join(self.around(connection, revised), on=compared, how="anti", nulls_equal=True)
        counts = self._shelves.put(
            connection, arrived.with_columns(_removed=pl.col("_held").fill_null(False))
        )
        self._reopen(connection, changed["_cluster"])
        return counts

    def obey_rule(self, connection: Connection) -> Counts:
        """Have every row matched again, if `dedup` is not the one by which they were."""
        dedup, counts = self._source.dedup, Counts()
        for table in self._tables:
            table.index_by(connection, "_row")
            table.index_by(connection, "_cluster")
        self._index.create_or_widen(connection)
        given = dedup.model_dump(mode="json", exclude_defaults=True, exclude={"pins"}) if dedup else {}
        given |= {"classes": self._by} if self._by else {}
        rule = given | {"columns": sorted(self.cells.candidates)} if dedup else None
        if rule == self._layout.dedup:
            return counts
        self._reopen(connection, None)
        self._index.clear(connection)
        Fitted().save(connection, self._ledger.source)
        if not dedup:
            held = self._shelves.held.unmatched(connection).with_columns(_held=True, _removed=False)
            self._ledger.forget_near_duplicates(connection, as_json(held, self._key))
            counts = self._shelves.put(connection, held)
        self._layout.dedup = rule
        self._layout.save(connection, self._ledger.source)
        return counts

    def gather(self, connection: Connection, pins: Sequence[Pin]) -> Work | None:
        assert self._source.dedup
        options, fitted = self._source.dedup.options, Fitted.load(connection, self._ledger.source)
        if not fitted.model and not options.match and self._are_readings(connection):
            return None
        self._reopen(connection, self._named(connection, fitted.changed_by(pins))["_cluster"])
        replace(fitted, pins=Fitted.listed(pins)).save(connection, self._ledger.source)
        pinned = self._named(connection, [name for pin in pins for name in (pin.a, pin.b)])
        pins = self.cells.with_known_rows(pins, pinned)
        rows = self._shelves.read(lambda table: table.unmatched(connection))
        if rows.is_empty():
            return None
        model = Model.from_bytes(fitted.model) if fitted.model else None
        if model and model.rows >= ROWS_FOR_GOOD:
            older = self._groups_near(
                connection, self.cells.of(connection, rows, model.columns), model, pinned
            )
        else:
            model, older = None, self._shelves.read(lambda table: table.matched(connection))
        rows = self._numbered(connection, pl.concat([rows, older]).sort(self._key))
        columns = model.columns if model else self.cells.choose(rows)
        if not columns:
            self.notes.append("nothing was matched, since the key is all there is to compare")
            return None
        places = pl.int_range(rows.height, eager=True)
        kept = rows["_cluster"].replace_strict(rows["_row"], places, default=-1).to_numpy()
        same, different = self.cells.places_of(pins, rows)
        classes = ranks([rows[self._by]]) if self._by else None
        if classes is not None and (crossing := sum(classes[a] != classes[b] for a, b in same)):
            self.notes.append(f"{plural(crossing, 'pin')} not obeyed, since the rows differ in {self._by}")
        known = Known(same, different, model, kept, self.cells.files, classes)
        return Work(rows, self.cells.of(connection, rows, columns), options, known, columns)

    def apply(self, connection: Connection, work: Work, matching: Matching) -> Counts:
        name, is_new = self._ledger.source, work.rows["_cluster"].is_null()
        if not work.known.model:
            replace(Fitted.load(connection, name), model=matching.model.to_bytes()).save(connection, name)
            self._index.clear(connection)
            self.notes.append(_choices(matching.model))
        for column, pairs in matching.kept_apart.items():
            self.notes.append(f"{plural(pairs, 'look-alike pair')} kept apart by {column}")
        indexed = is_new if work.known.model else pl.repeat(True, len(is_new), eager=True)
        keys = stored_keys(work.cells.filter(indexed), matching.model, matching.table.partitions)
        self._index.add(connection, keys.with_columns(work.rows["_row"].filter(indexed)[keys["place"]]))

        cluster = work.rows["_row"][matching.kept]
        rows = work.rows.with_columns(
            _changed=cluster.ne_missing(work.rows["_cluster"]),
            _cluster=cluster,
            _removed=cluster != work.rows["_row"],
        )
        self._explain(connection, rows, matching)
        return self._shelves.put(connection, rows.filter("_changed"))

    def doubtful(self, work: Work, matching: Matching) -> pl.DataFrame:
        """Return the doubtful pairs that have a new row, as a review file shows them."""
        pairs, is_new = matching.doubtful(), work.rows["_cluster"].is_null()
        pairs = pairs.filter(is_new[pairs["a"]] | is_new[pairs["b"]])
        a, b = work.rows[pairs["a"]], work.rows[pairs["b"]]
        named, declared = (
            pairs.with_columns(a=self.cells.names(a), b=self.cells.names(b)),
            list(self._source.columns),
        )
        return side_by_side(named, a[declared], b[declared])

    def _are_readings(self, connection: Connection) -> bool:
        sample = self._shelves.kept.unmatched(connection, _SAMPLE_ROWS).select(*self._source.columns)
        if reason := sample.height and not self.cells.files and looks_like_readings(sample):
            self.notes.append(f"nothing was matched, since the rows look like readings ({reason})")
        return bool(reason)

    def _reopen(self, connection: Connection, clusters: pl.Series | None) -> None:
        for table in self._tables:
            table.unmatch(connection, clusters)

    def _named(self, connection: Connection, names: Sequence[str]) -> pl.DataFrame:
        keys = self.cells.keys_of(names)
        return self._shelves.read(lambda table: table.with_keys(connection, keys))

    def _groups_near(
        self, connection: Connection, cells: pl.DataFrame, model: Model, pinned: pl.DataFrame
    ) -> pl.DataFrame:
        near = self._index.neighbours(
            connection, stored_keys(cells, model, IN_THIS_PROCESS), max(model.window[0], _LEAST_REACH)
        )
        found = self._shelves.read(lambda table: table.with_values(connection, near))
        clusters = pl.concat([found["_cluster"], pinned["_cluster"]])
        return self._shelves.read(lambda table: table.with_values(connection, clusters))

    def _numbered(self, connection: Connection, rows: pl.DataFrame) -> pl.DataFrame:
        last = max(table.last_row(connection) for table in self._tables)
        return rows.with_columns(
            pl.col("_row").fill_null(last + pl.col("_row").is_null().cum_sum().cast(pl.Int64))
        )

    def _explain(self, connection: Connection, rows: pl.DataFrame, matching: Matching) -> None:
        declared, changed = list(self._source.columns), rows["_changed"]
        self._ledger.forget_near_duplicates(
            connection, as_json(rows.filter(changed & rows["_held"]), self._key)
        )
        reasons = matching.removed()
        reasons = reasons.filter(changed[reasons["row"]])
        removed = rows[reasons["row"]]
        self._ledger.add_removed(
            connection,
            NEAR_DUPLICATE,
            removed,
            row=as_json(removed, self._key),
            raw=as_json(removed, declared),
            kept=as_json(rows[reasons["kept"]], declared),
            detail=as_json(reasons, ["variance", "scores"]),
        )


def _choices(model: Model) -> str:
    fields = ", ".join(
        f"{field.name} ({field.comparison}, weight {field.weight:g})" for field in model.fields
    )
    limits = f"cut {model.cut:g}, max_variance {model.max_variance:g}"
    return f"matched on {fields}, sorted by {', '.join(model.sort_by)}, with {limits}"
