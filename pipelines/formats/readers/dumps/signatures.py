"""How each kind of dump begins."""

import re

from pipelines.formats.readers.content import Content

PG_ARCHIVE = b"PGDMP"
ORACLE_EXP = re.compile(rb"[\0-\x08]..EXPORT:V\d\d", re.S)
ORACLE_PUMP = re.compile(rb'[\0-\x1f]\x01.{20,300}?"[^"\0]+"\."(?P<job>[^"\0]+)"\0{8}', re.S)

_COMMENTS = r"(?:\s++|(?:--|\#|REM\b|PROMPT\b|mysqldump:|Warning:|\\[a-z])[^\r\n]*+|/\*.*?\*/;?)*+"
_BANNER = re.compile(
    r"\s*(/\*M?!.*\s*|--\s*)*-- (MySQL dump|MariaDB dump|PostgreSQL database|phpMyAdmin SQL)"
)
_OPENING = re.compile(
    rf"""{_COMMENTS}(?:(?:CREATE|DROP|ALTER|LOCK|TRUNCATE)\s+(?:\w+\s+){{0,2}}
        (?:TABLES?|DATABASE|SCHEMA|SEQUENCE|TYPE|EXTENSION|FUNCTION|USER|ROLE)\s
    |(?:INSERT|REPLACE)\s+(?:INTO\s|IGNORE\s|OR\s|\[)|DELETE\s+FROM\s|COPY\s[^;]+\sFROM\s+stdin
    |SET\s+(?:NAMES\s|\S+\s*=|\w+\s+(?:TO|ON|OFF)\b)|USE\s+(?:\[|\S+;|\w+\s+GO\b)|PRAGMA\s|DELIMITER\s+[;$/]
    |(?:BEGIN|START)(?:;|\s+TRAN)|IF\s+(?:NOT\s+)?(?:EXISTS|OBJECT_ID)\s*\(|SELECT\s+pg_catalog)""",
    re.I | re.S | re.X,
)
_TABLE = re.compile(
    r"(?:^|;)[ \t]*+(?:CREATE\s+(?:\w+\s+){0,2}TABLE\s[^;(]{1,300}\(|COPY\s[^;]{1,9999}?\sFROM\s+stdin"
    r"|(?:INSERT|REPLACE)\s[^;']{1,9999}?\bVALUES?\s*\()",
    re.I | re.M,
)


def is_script(content: Content) -> bool:
    text = content.first_text.replace("\r\n", "\n").replace("\r", "\n")
    named = content.name.lower().endswith(".sql")
    if _BANNER.match(text[:2000]):
        return True
    if not (opening := _OPENING.match(text)):
        only_comments = re.fullmatch(rf"(?is){_COMMENTS}(/\*.*)?", text) if named else None
        return named and bool(only_comments or (_TABLE.search(text) and text.lstrip()[0] not in "{[<"))
    if named:
        return True
    # In a table of queries, other cells follow the statement on its line.
    rest = re.sub(r"'[^']*+'|--[^\n]*+", "", text[opening.end() :])
    ending = re.search(r"(?im);[ \t]*+(?:$|/\*|(?:CREATE|INSERT|SET|DROP|BEGIN|COMMIT)\b)|^GO$|(;)", rest)
    if ending:
        # A long dump may bring its first table late.
        return not ending[1] and bool(_TABLE.search(text) or len(content.first_bytes) < content.size)
    return bool(_TABLE.search(text)) and not re.search(r"\)[,\t|][^(\n]+\n", rest)
