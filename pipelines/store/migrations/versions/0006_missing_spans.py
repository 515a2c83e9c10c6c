"""The failed requests get a table whose name cannot be taken for the silences of a series."""

from alembic import op
from sqlalchemy import BigInteger, Column, Integer

from pipelines.store.dialects import dialect_of
from pipelines.store.migrations.steps import create_table
from pipelines.store.types import NAME, SECOND, TEXT

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    create_table(
        "gleanery_missing_spans",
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
    connection = op.get_bind()
    if dialect_of(connection).columns(connection, "gleanery_gaps") is not None:
        op.execute("DELETE FROM gleanery_missing_spans")
        op.execute("INSERT INTO gleanery_missing_spans SELECT * FROM gleanery_gaps")
        op.drop_table("gleanery_gaps")
