"""Goes through a script once, and notes where each table's rows stand and what could not be followed."""

import re
from collections import defaultdict
from dataclasses import dataclass, field

from pipelines.formats.base import excerpt
from pipelines.formats.readers.dumps.charsets import DECLARATION, Coding, NoValue, checked, codec_named
from pipelines.formats.readers.dumps.mapping import WINDOW, Bytes
from pipelines.formats.readers.dumps.rows.inserts import width_of
from pipelines.formats.readers.dumps.rows.stretches import RowForm, RowStretch, unfit_between
from pipelines.formats.readers.dumps.rows.values import Notation
from pipelines.formats.readers.dumps.schema.columns import DeclaredColumn, named
from pipelines.formats.readers.dumps.schema.tables import DeclaredTable, Schema
from pipelines.formats.readers.dumps.syntax.dialects import SqlDialect
from pipelines.formats.readers.dumps.syntax.statements import Script, Statement
from pipelines.formats.readers.dumps.syntax.tokens import Tokens, tokenize
from pipelines.formats.readers.model import BadFile, Remarks, Unfit

_MODIFIERS = ("LOW_PRIORITY", "HIGH_PRIORITY", "DELAYED", "QUICK", "IGNORE", "INTO", "FROM", "TABLE", "ONLY")
_CONFLICTS = ("OR REPLACE", "OR IGNORE", "OR ABORT", "OR FAIL", "OR ROLLBACK")
_HARMLESS = re.compile(
    r"(ALTER|ANALY[SZ]E|CHANGE|CLUSTER|COMMENT|COMMIT|CREATE|DESC|DESCRIBE|DROP|END|EXIT|FLUSH|GRANT|LOCK"
    r"|OPTIMIZE|PRAGMA|PRINT|QUIT|REFRESH|REINDEX|RELEASE|RENAME|RESET|REVOKE|SAVEPOINT|SECURITY|SET|SHOW"
    r"|START|UNLOCK|USE|VACUUM)\b|BEGIN(\s+\w+){0,2}\s*\Z|SELECT\s+(pg_catalog\.|setval)|EXEC\s+(sys\.)?sp_"
    r"|/\*!\d+\s+(SET|CREATE)\b",
    re.I,
)
_CHANGES = re.compile(r"\b(INSERT|UPDATE|DELETE|MERGE|COPY|LOAD|TRUNCATE|INTO|VALUES)\b", re.I)
_INCLUDES = re.compile(r"(\\ir?|\\include\w*|\\\.|SOURCE|\.read|\.import)\s|@", re.I)
_NOT_RUN = "this statement may add or change rows, and is not run"


@dataclass
class Contents:
    parts: list[RowStretch] = field(default_factory=list)
    unfit: list[Unfit] = field(default_factory=list)
    remarks: Remarks = field(default_factory=Remarks)


class Catalog:
    def __init__(self, coding: Coding) -> None:
        self.schema = Schema()
        self.contents: dict[DeclaredTable, Contents] = defaultdict(Contents)
        # What concerns every table.
        self.general = Contents()
        self.last: Statement | None = None
        self._coding, self._codec, self._usual_codec = coding, coding.codec, coding.codec
        self._data: Bytes = b""
        self._heads: dict[bytes, tuple[DeclaredTable, RowForm]] = {}

    def follow(self, data: Bytes, dialect: SqlDialect) -> None:
        self._data = data
        for statement in Script(data, dialect):
            try:
                if statement.kind in ("insert", "copy"):
                    self._note_rows(statement)
                elif statement.kind != "routine":
                    self._heads.clear()
                    self._follow_other(statement)
            except NoValue as error:
                raise BadFile(f"this statement {error}.", statement.line) from None
            except BadFile as error:
                raise BadFile(str(error), error.line or statement.line) from None
            self.last = statement

    def _text(self, start: int, end: int) -> str:
        return self._data[start : min(end, start + WINDOW)].decode(self._codec, "surrogateescape")

    def _note_rows(self, statement: Statement) -> None:
        if (head := self._data[statement.start : statement.rows]) not in self._heads:
            text = checked(self._text(statement.start, statement.rows), self._codec)
            tokens = tokenize(text, statement.dialect)
            tokens.skip("\\")
            replaces = tokens.has("REPLACE", "IGNORE")
            tokens.next()
            tokens.skip(*_CONFLICTS, *_MODIFIERS[:-2])
            table = self._table(tokens.path(), statement)
            names = [item.name() for item in tokens.group() or []]
            if statement.kind == "copy" and not (
                tokens.take("FROM STDIN") and tokens.peek().word in (";", "")
            ):
                self._refuse([table], statement, "a COPY with options is not read")
                return
            self._heads[head] = table, self._form(table, names, statement, replaces=replaces)
        table, form = self._heads[head]
        self.contents[table].parts.append(RowStretch(self._data, statement, form))

    def _table(self, path: list[str], statement: Statement) -> DeclaredTable:
        exact = statement.dialect.maker == "postgres"
        return self.schema.find(path, exact=exact) or self.schema.add(path, created=False)

    def _form(
        self, table: DeclaredTable, names: list[str], statement: Statement, *, replaces: bool
    ) -> RowForm:
        if not names and not table.columns:
            table.columns += [DeclaredColumn(None) for _ in range(width_of(self._data, statement))]
        columns: list[DeclaredColumn] = []
        for name in names:
            column = named(table.columns, name)
            if column is None or (column in columns and column.name != name):
                table.columns.append(column := DeclaredColumn(name))
                if table.created:
                    note = f'The column "{name}" is not in the CREATE TABLE.'
                    self.contents[table].remarks.add("note", statement.line, note)
            if column in columns:
                raise BadFile(f'this statement names the column "{name}" twice.')
            columns.append(column)
        if not names:
            maker = statement.dialect.maker
            skips_generated = statement.kind == "copy" or maker in ("sqlite", "sqlserver")
            columns = [
                column
                for column in table.columns
                if not (skips_generated and column.generated)
                and not (maker == "sqlserver" and column.numbered)
            ]
        defaults = {column: column.default for column in table.columns}
        return RowForm(
            columns, defaults, Notation(statement.dialect, self._codec, self._coding.transcoded), replaces
        )

    def _follow_other(self, statement: Statement) -> None:
        text = self._text(statement.start, statement.end)
        if declaration := DECLARATION.match(text):
            self._declare(declaration, statement.dialect)
        elif statement.kind == "command" and not re.match(r"\\(c|connect)\s", text):
            if _INCLUDES.match(text):
                self._refuse([], statement, "this brings in another file, which is not read")
            elif text.lower().startswith("\\copy"):
                self._refuse(self._mentioned(text), statement, _NOT_RUN)
        elif re.match(
            r"(?i)((CREATE|ALTER|DROP|RENAME)\s+(\w+\s+){0,3}TABLE|USE|\\c\w*|SET\s+search_path)\b", text
        ):
            table = self.schema.apply(tokenize(text, statement.dialect))
            for column in table.columns if table else []:
                column.name = checked(column.name or "", self._codec)
            if table and table.selected:
                self._refuse([table], statement, _NOT_RUN)
        elif re.match(r"(?i)(INSERT|REPLACE|UPDATE|DELETE|TRUNCATE)\b", text):
            self._change(statement, text)
        elif re.match(r"(?i)ROLLBACK\b", text):
            self._refuse([], statement, "a ROLLBACK is not followed, so rows may be missing or too many")
        elif not _HARMLESS.match(text):
            if _CHANGES.search(text):
                self._refuse(self._mentioned(text), statement, _NOT_RUN)
            else:
                self.general.remarks.add("note", statement.line, f"This is not run: {excerpt(text)}")

    def _declare(self, declaration: re.Match[str], dialect: SqlDialect) -> None:
        if self._coding.heeds_declarations:
            restores = declaration["name"].startswith("@") or declaration["name"].upper() == "DEFAULT"
            self._codec = self._usual_codec if restores else codec_named(declaration["name"], dialect.maker)
            if not declaration["brief"]:
                self._usual_codec = self._codec

    def _change(self, statement: Statement, text: str) -> None:
        try:
            tokens = tokenize(text, statement.dialect)
            verb = tokens.next().word
            tokens.skip(*_CONFLICTS, *_MODIFIERS)
            path = tokens.path()
        except BadFile:
            tokens, verb, path = Tokens([], statement.dialect), "", [""]
        if path[-1].lower().startswith("sqlite_"):
            return
        table = self.schema.find(path)
        if verb in ("INSERT", "REPLACE", ""):
            self._refuse([table] if table else [], statement, _NOT_RUN)
        elif table and verb != "UPDATE" and not tokens:
            if self.contents[table].parts:
                self.contents[table].parts.clear()
                self.contents[table].remarks.add(
                    "note", statement.line, "The rows above this line are deleted."
                )
        else:
            alone = table and not tokens.has("JOIN") and (tokens.peek().word in ("SET", "WHERE"))
            touched = [table] if table and alone else self._mentioned(text)
            if filled := [table for table in touched if self.contents[table].parts]:
                self._refuse(filled, statement, _NOT_RUN)

    def _mentioned(self, text: str) -> list[DeclaredTable]:
        return self.schema.mentioned({*re.findall(r"[\w$]+", text), *re.findall(r'["`\[](.*?)["`\]]', text)})

    def _refuse(self, tables: list[DeclaredTable], statement: Statement, reason: str) -> None:
        """Without tables, it concerns them all."""
        unfit = unfit_between(self._data, statement.start, statement.end, statement.line, reason)
        for contents in [self.contents[table] for table in set(tables)] or [self.general]:
            contents.unfit.append(unfit)
