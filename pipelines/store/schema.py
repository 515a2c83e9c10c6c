"""The bookkeeping tables. Any change here needs a revision in `migrations/`, and its number in REVISIONS."""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    MetaData,
    PrimaryKeyConstraint,
    String,
    Table,
)

from pipelines.store.types import BYTES, ID, MOMENT, NAME, SECOND, TEXT

REVISIONS = ("0001", "0002", "0003", "0004", "0005", "0006")

_COUNTS = ("pages", "seen", "stored", "duplicates", "revised", "rejected", "displaced", "restored")

bookkeeping = MetaData()

# As Alembic would make it.
versions = Table(
    "gleanery_alembic_version",
    bookkeeping,
    Column("version_num", String(32), nullable=False),
    PrimaryKeyConstraint("version_num", name="gleanery_alembic_version_pkc"),
)

sources = Table(
    "gleanery_sources",
    bookkeeping,
    Column("source", NAME, primary_key=True),
    Column("layout", TEXT, nullable=False),
)

# For `dedup: {match}`: the fitted model, and the pins that the stored rows obey.
models = Table(
    "gleanery_models",
    bookkeeping,
    Column("source", NAME, primary_key=True),
    Column("model", BYTES),
    Column("pins", TEXT, nullable=False),
)

columns = Table(
    "gleanery_columns",
    bookkeeping,
    Column("source", NAME, primary_key=True),
    Column("name", NAME, primary_key=True),
    Column("type", NAME, nullable=False),
    Column("unit", TEXT),
    Column("description", TEXT),
)

runs = Table(
    "gleanery_runs",
    bookkeeping,
    Column("id", ID, primary_key=True),
    Column("source", NAME, nullable=False),
    Column("kind", NAME, nullable=False, default="harvest"),
    Column("started_at", SECOND, nullable=False),
    Column("finished_at", SECOND),
    Column("status", NAME, nullable=False),
    *(Column(name, BigInteger, nullable=False, default=0) for name in _COUNTS),
    Column("problem", TEXT),
    Index("gleanery_runs_by_source", "source", "id"),
)

fetches = Table(
    "gleanery_fetches",
    bookkeeping,
    Column("id", ID, primary_key=True),
    Column("run", BigInteger, nullable=False),
    Column("source", NAME, nullable=False),
    Column("url", TEXT, nullable=False),
    Column("params", TEXT, nullable=False),
    Column("parent", TEXT),
    Column("final_url", TEXT),
    Column("part", Integer, nullable=False),
    Column("kind", NAME, nullable=False),
    Column("top_up", Boolean),
    Column("fetched_at", MOMENT, nullable=False),
    Column("status", Integer),
    Column("content_type", TEXT),
    Column("hash", NAME),
    Column("seen", BigInteger, nullable=False),
    Column("problem", TEXT),
    Index("gleanery_fetches_by_source", "source", "id"),
    Index("gleanery_fetches_by_run", "run"),
    Index("gleanery_fetches_by_hash", "hash"),
)

# For each address, by a digest of it, a Position as JSON. The address "" has the source's Standing.
positions = Table(
    "gleanery_positions",
    bookkeeping,
    Column("source", NAME, primary_key=True),
    Column("address", NAME, primary_key=True),
    Column("state", TEXT, nullable=False),
)

# For analysts and `status`, what the positions say is missing: `failed` and still asked for, or `skipped`.
missing_spans = Table(
    "gleanery_missing_spans",
    bookkeeping,
    Column("source", NAME, primary_key=True),
    Column("address", NAME, primary_key=True),
    Column("number", Integer, primary_key=True, autoincrement=False),
    Column("status", NAME, nullable=False),
    Column("url", TEXT, nullable=False),
    Column("starts_at", SECOND),
    Column("ends_at", SECOND),
    Column("run", BigInteger, nullable=False),
    Column("problem", TEXT, nullable=False),
)

# For `search`: how far the last pass has come, and its coverage graph.
searches = Table(
    "gleanery_searches",
    bookkeeping,
    Column("source", NAME, primary_key=True),
    Column("recipe", NAME),
    Column("has_ended", Boolean),
    Column("is_proved", Boolean),
    Column("coverage", Double),
    Column("outcome", TEXT),
    Column("graph", TEXT),
)

# The queries of that pass. Until it ends, `answer` has what the next run needs in order to go on.
queries = Table(
    "gleanery_queries",
    bookkeeping,
    Column("source", NAME, primary_key=True),
    Column("number", Integer, primary_key=True, autoincrement=False),
    Column("run", BigInteger, nullable=False),
    Column("query", TEXT, nullable=False),
    Column("status", NAME, nullable=False),
    Column("seen", BigInteger, nullable=False),
    Column("answer", BYTES),
)

# For each level of `rollup`: where its retention has come to, its table's Layout, and how it was filled.
rollups = Table(
    "gleanery_rollups",
    bookkeeping,
    Column("source", NAME, primary_key=True),
    Column("level", NAME, primary_key=True),
    Column("kept_from", MOMENT),
    Column("layout", TEXT, nullable=False),
    Column("recipe", NAME, nullable=False),
)

# One row for each listener that a source has had at the same time as others.
listeners = Table(
    "gleanery_listeners",
    bookkeeping,
    Column("source", NAME, primary_key=True),
    Column("seat", Integer, primary_key=True, autoincrement=False),
    Column("client_id", NAME, nullable=False),
    Column("topics", TEXT, nullable=False),
    Column("run", BigInteger, nullable=False),
    Column("problem", TEXT),
)

# Spans of one series that somebody has flagged. NULL stands for every value column, and for an open end.
flagged = Table(
    "gleanery_flagged",
    bookkeeping,
    Column("id", ID, primary_key=True),
    Column("source", NAME, nullable=False),
    Column("series", TEXT, nullable=False),
    Column("column", TEXT),
    Column("starts_at", MOMENT),
    Column("ends_at", MOMENT),
    Column("reason", TEXT, nullable=False),
    Column("flagged_at", SECOND, nullable=False),
    sqlite_autoincrement=True,
)

# For `window`: the rows of a span of time, summarised. `scope` is a digest of which rows and columns count.
summaries = Table(
    "gleanery_summaries",
    bookkeeping,
    Column("id", NAME, primary_key=True),
    Column("source", NAME, nullable=False),
    Column("scope", NAME, nullable=False),
    Column("starts_at", MOMENT, nullable=False),
    Column("ends_at", MOMENT, nullable=False),
    Column("made_at", SECOND, nullable=False),
    Column("body", BYTES),
    Index("gleanery_summaries_by_end", "source", "ends_at"),
)

# For each request, by a digest of it, a KnownPage as JSON. `recipe` is a digest of how it was read.
known_pages = Table(
    "gleanery_known_pages",
    bookkeeping,
    Column("source", NAME, primary_key=True),
    Column("request", NAME, primary_key=True),
    Column("recipe", NAME, nullable=False),
    Column("fetch_id", BigInteger, nullable=False),
    Column("state", TEXT, nullable=False),
)

pages = Table(
    "gleanery_pages",
    bookkeeping,
    Column("hash", NAME, primary_key=True),
    Column("size", BigInteger, nullable=False),
    Column("body", BYTES, nullable=False),
)

# The rest of a body that is larger than MariaDB takes in one statement.
page_tails = Table(
    "gleanery_page_tails",
    bookkeeping,
    Column("hash", NAME, ForeignKey(pages.c.hash, ondelete="CASCADE"), primary_key=True),
    Column("number", Integer, primary_key=True, autoincrement=False),
    Column("body", BYTES, nullable=False),
)

files = Table(
    "gleanery_files",
    bookkeeping,
    Column("id", ID, primary_key=True),
    Column("source", NAME, nullable=False),
    Column("link", TEXT, nullable=False),
    Column("path", TEXT),
    Column("size", BigInteger),
    Column("run", BigInteger, nullable=False),
    Column("flag", NAME),
    Column("problem", TEXT),
    Index("gleanery_files_by_flag", "flag", "source"),
)

# One row for each file that was compared. Only the best copy under each label keeps its fingerprint.
pictures = Table(
    "gleanery_pictures",
    bookkeeping,
    Column("id", ID, primary_key=True),
    Column("source", NAME, nullable=False),
    Column("link", TEXT, nullable=False),
    Column("hash", NAME, nullable=False),
    Column("label", NAME),
    Column("problem", TEXT),
    Column("sketch", BYTES),
    Column("fingerprint", BYTES),
    Index("gleanery_pictures_by_hash", "hash", "source"),
)

picture_keys = Table(
    "gleanery_picture_keys",
    bookkeeping,
    Column("source", NAME, primary_key=True),
    Column("band", Integer, primary_key=True),
    Column("key", BigInteger, primary_key=True),
    Column("picture", BigInteger, primary_key=True),
    sqlite_with_rowid=False,
)

removed = Table(
    "gleanery_removed",
    bookkeeping,
    Column("id", ID, primary_key=True),
    Column("source", NAME, nullable=False),
    Column("reason", NAME, nullable=False),
    Column("run", BigInteger, nullable=False),
    Column("fetch_id", BigInteger),
    Column("place", BigInteger),
    Column("row", TEXT),
    Column("raw", TEXT, nullable=False),
    Column("kept", TEXT),
    Column("detail", TEXT),
    Index("gleanery_removed_by_fetch", "fetch_id"),
)

changes = Table(
    "gleanery_changes",
    bookkeeping,
    Column("id", ID, primary_key=True),
    Column("source", NAME, nullable=False),
    Column("run", BigInteger, nullable=False),
    Column("fetch_id", BigInteger, nullable=False),
    Column("place", BigInteger, nullable=False),
    Column("row", TEXT, nullable=False),
    Column("column", TEXT, nullable=False),
    Column("before", TEXT),
    Column("after", TEXT),
    Column("rule", TEXT, nullable=False),
)

# Each database has its own way to index a text of any length. Here it follows the short columns.
LONG_TEXT_INDEXES = (
    (files, ("source",), "link"),
    (pictures, ("source",), "link"),
    (removed, ("source", "reason"), "row"),
)
