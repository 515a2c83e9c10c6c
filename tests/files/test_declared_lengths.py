import pytest

from pipelines.formats.readers.dumps.schema.lengths import Length, declared_lengths
from pipelines.formats.readers.model import BadFile


def chars(most):
    return Length(most, "characters")


def octets(most):
    return Length(most, "bytes")


@pytest.mark.parametrize(
    ("schema", "expected"),
    [
        (
            "create table t (a char, b VARCHAR (20) not null, c character varying(3), d text, e decimal(5,2),"
            " key nvarchar(7), f national character varying(9), primary key (a), check (length(b) < 3))",
            {
                "a": chars(1),
                "b": chars(20),
                "c": chars(3),
                "d": None,
                "e": None,
                "key": chars(7),
                "f": chars(9),
            },
        ),
        (
            "# made by hand\nCREATE TABLE `t` (`a, b` tinytext COMMENT 'it\\'s (', b text CHARSET utf8,\n"
            " c enum('a','b'), d char CHARACTER SET ascii, KEY `k` (`b`(10)), UNIQUE KEY u (c));\n"
            "ALTER TABLE t ADD z varchar(2) FIRST, CHANGE c y varchar(4) AFTER z, DROP b, ADD KEY (d);",
            {"z": chars(2), "y": chars(4), "a, b": octets(255), "d": chars(1)},
        ),
        (
            'CREATE TABLE "HR"."t" (a VARCHAR2(5 BYTE), b VARCHAR2(5 CHAR), c VARCHAR2(5), d NVARCHAR2(5));\n'
            "ALTER TABLE HR.t MODIFY (c VARCHAR2(8), d NOT NULL);",
            {"a": octets(5), "b": chars(5), "c": octets(8), "d": chars(5)},
        ),
        (
            "CREATE TABLE [dbo].[t]([a]]] [nvarchar](50) NULL, [b] [varchar](max),\n"
            " CONSTRAINT [k] PRIMARY KEY CLUSTERED ([b] ASC)) ON [PRIMARY]\nGO\n"
            "ALTER TABLE t ADD c char(2), d char(3)\nGO\nALTER TABLE t ALTER COLUMN d char(4)\nGO\n",
            {"a]": chars(50), "b": None, "c": chars(2), "d": chars(4)},
        ),
        (
            "SET client_encoding = 'UTF8';\nCREATE TABLE T (A varchar(5)[], /* b, */ \"B\" varchar(2));\n"
            "COPY t FROM stdin;\nit's\tCREATE TABLE u (\n\\.\n"
            'ALTER TABLE ONLY t ALTER COLUMN "B" TYPE varchar(6), ADD COLUMN c varchar;\n'
            'ALTER TABLE t ALTER "B" SET NOT NULL; ALTER TABLE t RENAME c TO d; ALTER TABLE t OWNER TO me;',
            {"a": None, "B": chars(6), "d": None},
        ),
    ],
)
def test_lengths_and_order_of_columns(schema, expected):
    assert {name: list(columns.items()) for name, columns in declared_lengths(schema).items()} == {
        "t": list(expected.items())
    }


@pytest.mark.parametrize(
    ("schema", "problem", "line"),
    [
        ("a,b\n1,2\n", "no CREATE TABLE", None),
        ("\nCREATE TABLE t (a char(2),\n b", "never closed", 2),
        ("CREATE TABLE t (a char(2),\n b text DEFAULT 'x);", "never closed", 2),
        ("CREATE TABLE t (a int);\nALTER TABLE t MODIFY b char(2);", 'column "b"', 2),
    ],
)
def test_a_bad_schema_is_refused_with_its_line(schema, problem, line):
    with pytest.raises(BadFile, match=problem) as refusal:
        declared_lengths(schema)
    assert refusal.value.line == line
