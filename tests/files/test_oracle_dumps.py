from struct import pack

import pytest
from files_kit import read_all, read_one

from pipelines.formats.readers.dumps.oracle.values import moment, number
from pipelines.formats.readers.model import BadFile, Hints
from pipelines.formats.readers.opening import open_file

ROWS = [[b"\xc1\x02", "é".encode()], [None, b"x"], [b"\x80", None]]
READ = [["1", "é"], [None, "x"], ["0", None]]


def exp_table(name, rows=ROWS, kind=2, charset=873, before=b""):
    head = b'TABLE "%s"\nCREATE TABLE "%s" ("N" NUMBER, "S" CHAR)\n%s' % (name, name, before)
    head += b'INSERT INTO "%s" ("N", "S") VALUES (:1, :2)\n' % name + pack(
        "<9H", 2, kind, 22, 1, 9, charset, 1, 0, 0
    )
    values = ([pack("<H", len(cell)) + cell if cell else b"\xfe\xff" for cell in row] for row in rows)
    return head + b"".join(b"".join(row) + b"\0\0" for row in values) + b"\xff\xff\n"


def exp(*tables):
    return b"\x03\x03\x69EXPORT:V11.02.00\nUME\n" + b"".join(tables) + b"EXIT\nEXIT\n"


def blocks(data):
    return data + bytes(-len(data) % 4096)


def pump_table(name, rows=ROWS, kind=2, properties=0):
    columns = "".join(
        f"<COL_LIST_ITEM><NAME>{column}</NAME><TYPE_NUM>{type_}</TYPE_NUM>"
        "<CHARSETID>873</CHARSETID></COL_LIST_ITEM>"
        for column, type_ in [("N", kind), ("S", 1)]
    )
    xml = (
        b"\x03\x69"
        + (
            '<?xml version="1.0"?><ROWSET><ROW><STRMTABLE_T><OWNER_NAME>ME</OWNER_NAME>'
            f"<NAME>{name.decode()}</NAME>"
            f"<PROPERTY>{properties}</PROPERTY><COL_LIST>{columns}</COL_LIST></STRMTABLE_T></ROW></ROWSET>"
        ).encode()
    )
    data = b""
    for row in rows:
        given = row if row[-1] else row[:-1]
        values = b"".join(bytes([len(cell)]) + cell if cell else b"\xff" for cell in given)
        data += bytes([0x3C, 0, len(values) + 4, len(given)]) + values
    announcement = b"\xff\xff$$\n\0" + pack(">QQQ", len(xml), 4096, len(data))
    return blocks(announcement) + blocks(xml + bytes(-len(xml) % 8) + data)


def pump(*tables):
    return blocks(b"\x05\x01" + bytes(64) + b'"ME"."JOB"') + b"".join(tables) + pump_table(b"JOB")


@pytest.mark.parametrize(
    ("stored", "text"),
    [
        *[("80", "0"), ("c202", "100"), ("c024", "0.35"), ("bf0b", "0.001"), ("c20218 2e", "123.45")],
        *[("3e6466", "-1"), ("3d644e3866", "-123.45"), ("3f3366", "-0.5"), ("d3" + "64" * 19, "9" * 38)],
    ],
)
def test_numbers(stored, text):
    assert number(bytes.fromhex(stored)) == text


def test_times():
    assert moment(bytes([120, 124, 2, 29, 24, 1, 60])) == "2024-02-29 23:00:59"
    assert moment(bytes([119, 199, 1, 1, 1, 1, 1]) + pack(">I", 120_000_000)) == "1999-01-01 00:00:00.12"


def test_a_column_is_read_in_its_own_character_set():
    assert read_one(exp(exp_table(b"T", [[None, "東".encode("gbk")]], charset=852))).rows == [[None, "東"]]


@pytest.mark.parametrize(
    ("dump", "problem"),
    [
        (exp(exp_table(b"A", kind=112), exp_table(b"B")), "CLOB"),
        (exp(exp_table(b"A", charset=9999), exp_table(b"B")), "character set"),
        (exp(exp_table(b"A", before=b'PARTITION "P"\n'), exp_table(b"B")), "partitions"),
        (exp(exp_table(b"A", [[b"\xc1\xff", None]]), exp_table(b"B")), "damaged"),
        (pump(pump_table(b"A", kind=8), pump_table(b"B")), "LONG"),
        (pump(pump_table(b"A", properties=32), pump_table(b"B")), "partitions"),
        (pump(blocks(b"\xff\xff$$") + blocks(b"KGC"), pump_table(b"B")), "compressed"),
        (pump(pump_table(b"A").replace(b"<\0\x07\x02\xff\x01x", bytes(7)), pump_table(b"B")), "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_table_that_is_not_understood_is_refused_alone(dump, problem):
    with open_file(dump, Hints()) as (bad, good):
        with pytest.raises(BadFile, match=problem):
            list(bad.batches())
        assert [list(row) for batch in good.batches() for row in batch.cells.rows()] == READ


@pytest.mark.parametrize(
    ("dump", "step"),
    [(exp(exp_table(b"A"), exp_table(b"B")), 3), (pump(pump_table(b"A"), pump_table(b"B")), 128)],
    ids=["exp", "pump"],
)
def test_a_cut_never_goes_unsaid(dump, step):
    whole = [(READ, [])] * 2
    assert [(table.rows, table.unfit) for table in read_all(dump)] == whole
    for length in range(128, len(dump), step):
        try:
            found = [(table.rows, table.unfit) for table in read_all(dump[:length])]
        except BadFile:
            continue
        assert found == whole or all(unfit for _, unfit in found)
