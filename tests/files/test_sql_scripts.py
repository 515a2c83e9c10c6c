import pytest
from files_kit import notes, read_all, read_one
from hypothesis import given, settings
from hypothesis import strategies as st

from pipelines.formats.readers.model import BadFile

MYSQL = "SET NAMES utf8mb4;\n"
POSTGRES = "SET client_encoding = 'UTF8';\n"
SQLITE = "PRAGMA foreign_keys=ON;\n"
FILLED = "CREATE TABLE t (a int, b text);\nINSERT INTO t VALUES (1, 'x');\n"


@pytest.mark.parametrize(
    ("opening", "kind", "written", "expected"),
    [
        (MYSQL, "text", r'''"say ""a"" \"b\" ''"''', """say "a" "b" \'\'"""),
        (MYSQL, "text", r"'\%\q\Z'", "\\%q\x1a"),
        (MYSQL, "text", "0xC3A9", "é"),
        (MYSQL, "text", "_utf8mb4'é'", "é"),
        (MYSQL, "blob", r"_binary 'a\0'", "\\x6100"),
        (MYSQL, "blob", "'plain'", "plain"),
        (MYSQL, "blob", r"'\\x00'", "\\x5c783030"),
        (MYSQL, "bit(3)", "b'101'", "5"),
        (MYSQL, "bool", "TRUE", "1"),
        (MYSQL, "decimal(5,2)", "/* ), */ - 1.5", "-1.50"),
        (MYSQL + "SET sql_mode = 'NO_BACKSLASH_ESCAPES';", "text", r"'a\'", "a\\"),
        (POSTGRES, "text", r"'a\'", "a\\"),
        (POSTGRES, "text", r"e'\'\303\251\x41\u00e9\ud83d\ude00'", "'éAé😀"),
        (POSTGRES, "text", "$q$ '), $$; $q$", " '), $$; "),
        (POSTGRES, "text", r"U&'\00e9'", "é"),
        (POSTGRES, "date", "'2024-01-02'::timestamp without time zone", "2024-01-02"),
        (POSTGRES, "real", "52.400002", "52.4"),
        (POSTGRES, "real", "17098242", "1.7098242e+07"),
        (POSTGRES, "char(3)", "'a'", "a  "),
        (POSTGRES + "SET standard_conforming_strings = off;", "text", r"'a\'\n'", "a'\n"),
        (SQLITE, "text", r"unistr('a\u000ab\\')", "a\nb\\"),
        (SQLITE, "text", "'a'||char(13,10)||'b'", "a\r\nb"),
        (SQLITE, "text", "12345678901234567890", "12345678901234567890"),
        ("SET DEFINE OFF;\n", "date", "to_date('17-DEC-80','DD-MON-RR')", "17-DEC-80"),
        ("USE [d]\nGO\n", "money", "CAST(1.50 AS Decimal(9, 2))", "1.50"),
    ],
)
@pytest.mark.parametrize("count", [1, 250])
def test_values(opening, kind, written, expected, count):
    rows = ",".join([f"({written},null)"] * count)
    table = read_one(f"{opening}CREATE TABLE t (a {kind}, b int);\nINSERT INTO t VALUES {rows};")
    assert (table.rows, table.unfit) == ([[expected, None]] * count, [])


def test_columns_in_another_order_or_left_out_and_the_line_of_each_row():
    table = read_one(
        "CREATE TABLE t (id int AUTO_INCREMENT, a text DEFAULT 'd', b int);\n"
        "INSERT INTO t (B, a) VALUES\n(1, 'x\ny'), -- one\n(2, DEFAULT);\n"
        "ALTER TABLE t ALTER a SET DEFAULT 'e', ADD c int DEFAULT -1;\n"
        "insert t (id) value (7);\ninsert t (id) value (8);"
    )
    assert table.rows == [
        [None, "x\ny", "1", "-1"],
        [None, "d", "2", "-1"],
        *([n, "e", None, "-1"] for n in "78"),
    ]
    assert table.lines == [3, 5, 7, 8]
    assert '"id" is left empty' in notes(table)


def test_copy_with_its_escapes_and_bad_rows():
    table = read_one(
        "COPY t (a, b) FROM stdin;\r\n\\N\t\\\\N\r\n\\101\\x42\\q\\t\t\r\nshort\r\n\\377\tx\r\n\\.\r\n"
    )
    assert (table.rows, table.lines) == ([[None, "\\N"], ["ABq\t", ""]], [2, 3])
    assert [unfit.line for unfit in table.unfit] == [4, 5]


def test_a_script_of_sql_server_in_utf16():
    script = (
        "USE [d]\r\nGO\r\nCREATE TABLE [dbo].[t]([a] [int] IDENTITY(1,1), [b] [ntext])\r\nGO\r\n"
        "CREATE PROCEDURE p AS\r\nINSERT t VALUES (9, 'no')\r\nGO\r\nSET IDENTITY_INSERT [dbo].[t] ON\r\n"
        "INSERT [dbo].[t] ([a], [b]) VALUES (1, N'é\\')\r\n"
        "INSERT [dbo].[t] ([a], [b]) VALUES (2, NULL)\r\nGO\r\n"
        "INSERT [dbo].[t] ([a], [b]) VALUES (3, N'')\r\nSET IDENTITY_INSERT [dbo].[t] OFF\r\n"
    )
    table = read_one(script.encode("utf-16"))
    assert (table.rows, table.lines, table.unfit) == ([["1", "é\\"], ["2", None], ["3", ""]], [9, 10, 12], [])


@pytest.mark.parametrize(
    ("name", "codec", "text"), [("gbk", "gbk", "乗"), ("sjis", "cp932", "表"), ("latin2", "latin2", "ł")]
)
def test_the_declared_encoding(name, codec, text):
    script = f"/*!40101 SET NAMES {name} */;\nINSERT INTO t VALUES ('{text}');"
    assert read_one(script.encode(codec)).rows == [[text]]


def test_binary_values_keep_their_bytes_under_a_given_encoding():
    script = b"CREATE TABLE `t` (a text, b blob);\nINSERT INTO t VALUES ('\xe9', '\xe9');"
    assert read_one(script, encoding="cp1252").rows == [["é", "\\xe9"]]


def test_a_table_is_found_with_or_without_its_schema():
    table = read_one('CREATE TABLE "HR"."T" (key VARCHAR2(9));\ninsert into t values (1);')
    assert (table.name, table.columns, table.rows) == ("T", ["key"], [["1"]])


def test_names_carry_their_schema_only_where_they_must():
    script = "USE a; CREATE TABLE `t` (x int); CREATE TABLE u (x int); USE b; CREATE TABLE t (x int);"
    tables = read_all(script + "INSERT INTO t VALUES (2); INSERT INTO a.t VALUES (1);")
    assert [(one.name, one.rows) for one in tables] == [("a.t", [["1"]]), ("u", []), ("b.t", [["2"]])]


@pytest.mark.parametrize(
    "statement",
    [
        "INSERT INTO t SELECT * FROM t;",
        "INSERT INTO t VALUES (2, now());",
        "INSERT INTO t VALUES (1 + 1, 'y');",
        "INSERT INTO t VALUES (2);",
        "INSERT INTO t VALUES (2, 'y', 3);",
        "INSERT INTO t VALUES (2,);",
        "INSERT INTO t SET a = 2;",
        "INSRET INTO t VALUES (2, 'y');",
        "UPDATE t SET a = 2;",
        "DELETE FROM t WHERE a = 1;",
        "DO $$ BEGIN INSERT INTO t VALUES (2, 'y'); END $$;",
        "LOAD DATA INFILE 'f' INTO TABLE t;",
        "COPY t FROM '/f';",
        "COPY t FROM stdin CSV;\n2,y\n\\.",
        "\\i more.sql",
        "ROLLBACK;",
    ],
)
def test_what_needs_running_is_named(statement):
    table = read_one(f"{FILLED}{statement}\nINSERT INTO t VALUES (3, 'z');")
    assert table.rows == [["1", "x"], ["3", "z"]]
    assert [unfit.line for unfit in table.unfit] == [3]


def test_an_update_on_conflict_is_named_and_the_next_statement_is_read():
    table = read_one(
        f"{FILLED}INSERT INTO t VALUES (2, 'y') ON DUPLICATE KEY UPDATE a=0;\nINSERT INTO t VALUES (3, 'z');"
    )
    assert (table.lines, [unfit.line for unfit in table.unfit]) == ([2, 3, 4], [3])


def test_emptying_a_table_is_followed():
    table = read_one(f"{FILLED}DELETE FROM t;\nUPDATE t SET a = 1;\nINSERT INTO t VALUES (3, 'z');")
    assert (table.rows, table.unfit) == ([["3", "z"]], [])
    assert "deleted" in notes(table)


def test_a_trigger_with_a_comment_in_its_body_adds_no_rows():
    trigger = "/*!50003 CREATE*/ /*!50003 TRIGGER g BEGIN /* why */\nINSERT INTO t VALUES (2, 'y'); END */;;"
    table = read_one(f"{MYSQL}{FILLED}DELIMITER ;;\n{trigger}\nDELIMITER ;\n")
    assert (table.rows, table.unfit) == ([["1", "x"]], [])


@pytest.mark.parametrize(
    "rest",
    ["INSERT INTO t VALUES (2, 'y", "INSERT INTO t VALUES (2, 'y'),", "INSE", "/* a", "COPY t FROM stdin;"],
)
def test_a_cut_is_an_error_with_its_line(rest):
    with pytest.raises(BadFile, match="cut off") as refusal:
        read_all(FILLED + rest)
    assert refusal.value.line == 3


@pytest.mark.parametrize("opening", [POSTGRES, MYSQL + "DELIMITER ;;\nDO "])
def test_many_open_comments_are_refused(opening):
    with pytest.raises(BadFile, match="cut off"):
        read_all(opening + "/* " * 60_000)


@pytest.mark.parametrize(
    ("opening", "closing"),
    [
        ("/*!40101 SET @OLD_SQL_MODE=@@SQL_MODE */;\n", "/*!40101 SET SQL_MODE=@OLD_SQL_MODE */;"),
        ("-- PostgreSQL database dump\n", "-- PostgreSQL database dump complete"),
        ("PRAGMA foreign_keys=OFF;\nBEGIN TRANSACTION;\n", "COMMIT;"),
    ],
)
def test_a_cut_between_statements_shows_in_the_missing_end(opening, closing):
    assert read_one(opening + FILLED + closing).unfit == []
    assert "cut off" in read_one(opening + FILLED).unfit[0].reason


@pytest.mark.parametrize(
    "text",
    [
        "query,ms\nINSERT INTO t VALUES (1);,5\nCREATE TABLE u (a int);,7\n",
        "INSERT INTO t VALUES (1);,5\nINSERT INTO t VALUES (2);,7\n",
        "Set point,note\n1,INSERT INTO t VALUES (1);\n",
    ],
)
def test_a_table_that_mentions_sql_is_no_script(text):
    assert len(read_one(text, "log.csv", sep=",").columns) == 2


def test_one_long_statement_comes_in_several_batches_with_a_value_longer_than_one():
    long = "x" * 2**21
    rows = [[str(at), "a'),(" * 40] for at in range(12_000)] + [["-1", long], ["-2", ""]]
    written = ",".join("({},'{}')".format(a, b.replace("'", "\\'")) for a, b in rows)
    assert read_one(f"{MYSQL}INSERT INTO t VALUES {written};").rows == rows


@settings(max_examples=40, derandomize=True, deadline=None)
@given(
    st.lists(st.text("a'\"\\(),;\n$-/*#`é", max_size=8), min_size=1, max_size=5), st.sampled_from([1, 200])
)
def test_any_text_comes_back(texts, times):
    for opening, backslash in [(MYSQL, "\\\\"), (POSTGRES, "\\"), (SQLITE, "\\")]:
        quoted = [text.replace("\\", backslash).replace("'", "''") for text in texts]
        script = opening + "".join(f"INSERT INTO t VALUES ('{text}');\n" for text in quoted) * times
        assert read_one(script).rows == [[text] for text in texts] * times
