"""The scratch file's copy of the stored rows and their records. It stands in for pages that are lost."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

import polars as pl
from sqlalchemy import Connection

from cleaning.columns import DTYPES, TIME
from cleaning.dedup.parts import PARTS
from cleaning.quality.text import of_cleaning
from pipelines.store.bulk import quoted
from pipelines.store.dialects import dialect_of
from pipelines.store.reclean.change import Change
from pipelines.store.reclean.fetch_log import FROZEN, LOG, FetchLog
from pipelines.store.reclean.scratch import Scratch, frames_of
from pipelines.store.rows.rows_table import held_table
from pipelines.store.rows.top_ups import TOP_UP

OLD, OLD_REMOVED, OLD_CHANGES = "gleanery_old", "gleanery_old_removed", "gleanery_old_changes"
# Stands for the `_fetch` of a row that somebody put in the table by hand.
NO_FETCH = -1

_NUMBERS = dict.fromkeys(("id", "run", "fetch_id", "place"), pl.Int64())
REMOVED = pl.Schema(_NUMBERS | dict.fromkeys(("reason", "row", "raw", "kept", "detail"), pl.String()))
CHANGES = pl.Schema(_NUMBERS | dict.fromkeys(("row", "column", "before", "after", "rule"), pl.String()))


class OldRows:
    """Has each row of the table, and with `_held` each near-duplicate, under the new file's column names."""

    def __init__(self, live: Connection, scratch: Scratch, change: Change, log: FetchLog) -> None:
        self._scratch, self._change = scratch, change
        stored = {now: DTYPES[change.old.types[column]] for column, now in change.renamed.items()}
        self._schema = pl.Schema({**change.table.schema, **stored})
        self._has_parts = PARTS in self._schema
        scratch.fill(OLD, [*self._schema, "_held"], [])
        for is_held, table in enumerate((change.name, held_table(change.name, change.source).name)):
            scratch.add(OLD, (rows.with_columns(_held=is_held) for rows in self._read(live, table)))
        for copy, table, schema in ((OLD_REMOVED, "removed", REMOVED), (OLD_CHANGES, "changes", CHANGES)):
            records = frames_of(live, schema, f"FROM gleanery_{table} AS t WHERE source = ?", (change.name,))
            scratch.fill(
                copy, schema, (r.with_columns(pl.col("fetch_id").fill_null(NO_FETCH)) for r in records)
            )
            scratch.run(f"CREATE INDEX {copy}_by_origin ON {copy} (fetch_id, place)")
        scratch.run(
            f"CREATE INDEX {OLD}_by_origin ON {OLD} (_fetch, _place)",
            f"CREATE INDEX {OLD}_by_key ON {OLD} ({', '.join(map(quoted, change.table.key))})",
            # A row whose fetch is not in the log has no page either.
            f"""INSERT INTO {LOG} (id, run, part, url, params, kind, fetched_at, fate)
                SELECT DISTINCT _fetch, 0, 1, '', '{{}}', 'page', '1970-01-01 00:00:00', {log.lost_fate}
                FROM {OLD} WHERE _fetch NOT IN (SELECT id FROM {LOG})""",
        )

    def _read(self, live: Connection, table: str) -> Iterator[pl.DataFrame]:
        present = set(dialect_of(live).columns(live, table) or ())
        renamed = {column: now for column, now in self._change.renamed.items() if column in present}
        own = {name: name for name in self._schema if name.startswith("_") and name in present}
        schema = pl.Schema({column: self._schema[now] for column, now in (renamed | own).items()})
        unmarked = {TOP_UP: False} if TOP_UP in self._schema and TOP_UP not in present else {}
        for rows in frames_of(live, schema, f"FROM {quoted(table)} AS t") if present else ():
            yield rows.rename(renamed).with_columns(pl.col("_fetch").fill_null(NO_FETCH), **unmarked)

    def clear_top_up_marks(self) -> None:
        """An ordinary page that only repeated a row, and is lost, has left no other trace than this."""
        change = self._change
        if TOP_UP not in self._schema or not self._scratch.has(f"FROM {FROZEN}"):
            return
        was_ordinary = f"SELECT 1 FROM {OLD} AS o WHERE {same_key(change.table.key)} AND NOT o.{TOP_UP}"
        for table in filter(None, (change.table, change.held)):
            update = f"UPDATE {quoted(table.name)} AS n SET {TOP_UP} = FALSE"
            self._scratch.run(f"{update} WHERE {TOP_UP} AND EXISTS ({was_ordinary})")

    def has_frozen(self) -> bool:
        return self._scratch.has(f"FROM {OLD} WHERE _fetch IN {FROZEN}") or bool(self.count_frozen())

    def count_frozen(self) -> int:
        """Count the table's rows that have cells from a frozen page."""
        own = self._scratch.one(f"SELECT count(*) FROM {OLD} WHERE NOT _held AND _fetch IN {FROZEN}")[0]
        if not self._has_parts:
            return int(own)
        revised = f"SELECT row FROM {OLD_REMOVED} WHERE reason = 'revised' AND fetch_id IN {FROZEN}"
        keys = self._scratch.stream(pl.Schema({"row": pl.String}), f"FROM ({revised} GROUP BY row) AS t")
        others = (
            self._with_keys(self._typed(r["row"]), f"_fetch NOT IN {FROZEN} AND NOT _held") for r in keys
        )
        return int(own) + sum(rows.height for rows in others)

    def count_by_fetch(self, first: int, last: int, *, with_revised: bool) -> dict[int, int]:
        """Count the rows that came from each of these fetches."""
        span = f"BETWEEN {first} AND {last}"
        origins = f"SELECT _fetch FROM {OLD} WHERE _fetch {span}"
        if with_revised:
            origins += (
                f" UNION ALL SELECT fetch_id FROM {OLD_REMOVED} WHERE reason = 'revised' AND fetch_id {span}"
            )
        counted = f"FROM (SELECT _fetch, count(*) AS n FROM ({origins}) GROUP BY _fetch) AS t"
        return dict(self._scratch.select(pl.Schema({"_fetch": pl.Int64, "n": pl.Int64}), counted).rows())

    def given_by(self, parts: dict[int, int], order: Sequence[str]) -> pl.DataFrame:
        """Return the rows that these fetches added or revised, in order. `parts` has the part of each.

        Some have been revised since. With those too, the pages that follow do again what they did.
        """
        listed, cells = ", ".join(map(str, parts)), [*self._change.source.columns, "_flags"]
        standing = self._scratch.select(self._schema, f"FROM {OLD} AS t WHERE _fetch IN ({listed})")
        rest = f"FROM {OLD_REMOVED} AS t WHERE reason = 'revised' AND fetch_id IN ({listed}) ORDER BY id"
        records = self._scratch.select(REMOVED, rest)
        revised = self._typed(records["raw"]).with_columns(
            _fetch=records["fetch_id"], _place=records["place"]
        )
        key = self._change.source.key
        if revised.height and key:
            # A record has no flags, nor the parts that its cells came from.
            now = self._with_keys(revised, "1").select(*key, "_flags", *[PARTS] * self._has_parts)
            revised = revised.join(now, on=key, maintain_order="left")
            revised = revised if self._has_parts else revised.drop("_flags")
        rows = pl.concat(
            [revised.with_columns(_stands=False), standing.with_columns(_stands=True)], how="diagonal"
        )
        if self._has_parts:
            part = pl.col("_fetch").replace_strict(parts, return_dtype=pl.Int64)
            rows = rows.with_columns(
                pl.concat_str(self._digit(at, part) for at in range(len(order))).alias(PARTS)
            )
            cells.append(PARTS)
        rows = rows.with_columns(of_cleaning(rows["_flags"]))
        return rows.sort("_fetch", "_place", "_stands", maintain_order=True).select(
            *cells, "_fetch", "_place"
        )

    def _digit(self, at: int, part: pl.Expr) -> pl.Expr:
        stored = pl.col(PARTS).str.slice(at, 1).cast(pl.Int64, strict=False).fill_null(0)
        # Rows from before the source had parts are wholly their page's.
        digit = pl.when(pl.col(PARTS).is_null()).then(part).otherwise(stored)
        return pl.when("_stands").then(digit).otherwise(pl.min_horizontal(digit, part))

    def outranking(self, order: Sequence[str]) -> Iterator[pl.DataFrame]:
        """Yield rows whose `_parts` names just the cells that a frozen page took over by confirming them."""
        if not self._has_parts:
            return
        rest = f"FROM (SELECT DISTINCT part FROM {LOG} WHERE id IN {FROZEN}) AS t"
        frozen = set(self._scratch.select(pl.Schema({"part": pl.Int64}), rest)["part"])
        change, digits = self._change, []
        for at, column in enumerate(order, 1):
            givers = [
                n for n, part in enumerate(change.source.parts, 1) if n in frozen and column in part.columns
            ]
            old, new = (f"substr({side}.{PARTS}, {at}, 1)" for side in "on")
            is_theirs = f"instr('{''.join(map(str, givers))}', {old}) AND {old} > {new}"
            digits.append(f"iif({is_theirs}, {old}, '0')")
        cells = [*change.source.columns, "_flags", "_fetch", "_place"]
        schema = pl.Schema({name: self._schema[name] for name in (*cells, PARTS)})
        names = ", ".join(f"o.{quoted(name)}" for name in cells)
        for table in filter(None, (change.table, change.held)) if frozen else ():
            pairs = f"FROM {quoted(table.name)} AS n CROSS JOIN {OLD} AS o ON {same_key(table.key)}"
            query = f"SELECT {names}, {_joined(digits)} AS {PARTS} {pairs} WHERE o.{PARTS} > ''"
            for rows in self._scratch.stream(schema, f"FROM ({query}) AS t WHERE trim({PARTS}, '0') <> ''"):
                yield rows.with_columns(of_cleaning(rows["_flags"]))

    def _typed(self, texts: pl.Series) -> pl.DataFrame:
        """Return the declared columns of records that were written as JSON."""
        records: list[dict[str, Any]] = [json.loads(text) for text in texts]
        columns = []
        for name in self._change.source.columns:
            dtype, values = self._schema[name], [record.get(name) for record in records]
            cells = pl.Series(name, values, pl.String if dtype == TIME else dtype, strict=False)
            if dtype == TIME:
                cells = cells.str.to_datetime("%Y-%m-%d %H:%M:%S%.f", time_unit="us", strict=False)
            columns.append(cells)
        return pl.DataFrame(columns)

    def _with_keys(self, rows: pl.DataFrame, condition: str) -> pl.DataFrame:
        key, scratch = self._change.table.key, self._scratch
        scratch.run("DROP TABLE IF EXISTS gleanery_asked")
        scratch.fill("gleanery_asked", key, [rows.select(key).unique()])
        found = f"SELECT o.* FROM gleanery_asked AS n CROSS JOIN {OLD} AS o ON {same_key(key)}"
        return scratch.select(self._schema, f"FROM ({found}) AS t WHERE {condition}")


def same_key(key: Sequence[str]) -> str:
    """Finds the old row `o` of a new row `n`. Without the plus, SQLite would convert and use no index."""
    return " AND ".join(f"o.{quoted(name)} = +n.{quoted(name)}" for name in key)


def _joined(texts: Sequence[str]) -> str:
    """Halving keeps a wide table within the depth that SQLite allows an expression."""
    half = len(texts) // 2
    return f"({_joined(texts[:half])} || {_joined(texts[half:])})" if half else texts[0]
