"""What the harvest cleaned, read back from the database as any user could."""

import shlex
from pathlib import Path
from textwrap import indent

from gleanery.demo.readings import FAULTS
from gleanery.terminal.tables import print_table
from pipelines.store.read_only import query

# Beside min(), SQLite takes the other columns from the same row: the first change of each kind.
_CHANGES = """
SELECT source, "column", rule, cells, before AS example, after AS became
FROM (SELECT *, count(*) AS cells, min(id) FROM gleanery_changes GROUP BY source, "column", rule)
ORDER BY source, "column", rule
"""
# Each run rejects the same rows again.
_REMOVED = """
SELECT source, reason, count(DISTINCT raw) AS "rows", min(detail) AS example
FROM gleanery_removed GROUP BY source, reason
"""
_FAULTS = "SELECT count(*) FILTER (WHERE status = 'fault'), count(*) FROM pumps"
_TO_TRY = """\
SELECT status, count(*) AS readings, round(avg(temp_c), 1) AS mean_temp_c,
       max(vibration) AS max_vibration FROM pumps GROUP BY status"""


def print_findings(database: Path) -> None:
    print("\nCells that were repaired or emptied (table gleanery_changes):\n")
    print_table(*query(database, _CHANGES))
    print("\nRows that were set aside (table gleanery_removed). Exact repeats are only counted.\n")
    print_table(*query(database, _REMOVED))
    faults, readings = query(database, _FAULTS).rows[0]
    print(
        f"\nRare is not dirty: {faults} of the {len(FAULTS)} faults are among the {readings:,} pump readings."
    )
    print(f"\nA query to try, with `sqlite3 {shlex.quote(str(database))}` or any other SQLite client:\n")
    print(indent(f"{_TO_TRY};\n", "  "))
    print_table(*query(database, _TO_TRY))
