"""One statement as words, names, strings and signs, with what stands in parentheses as one token."""

import re
from dataclasses import dataclass, field
from functools import cache

from pipelines.formats.readers.dumps.syntax.dialects import WORD, SqlDialect
from pipelines.formats.readers.model import BadFile

MOST_NESTED = 200
NUMBER = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"


@dataclass(frozen=True)
class Token:
    # "string", "dollar", "quoted", "number", "word", "sign" or "group".
    kind: str
    text: str
    # In capitals. Empty for what is quoted, which is never a keyword.
    word: str = ""
    inner: list["Token"] = field(default_factory=list)


_END = Token("end", "")


class Tokens:
    """A place in a list of tokens."""

    def __init__(self, tokens: list[Token], dialect: SqlDialect) -> None:
        self._tokens, self._at, self.dialect = tokens, 0, dialect

    def __bool__(self) -> bool:
        return self._at < len(self._tokens)

    def peek(self, ahead: int = 0) -> Token:
        return self._tokens[self._at + ahead] if self._at + ahead < len(self._tokens) else _END

    def next(self) -> Token:
        self._at += 1
        return self.peek(-1)

    def rest(self) -> list[Token]:
        return self._tokens[self._at :]

    def take(self, *phrases: str) -> bool:
        """Pass over the first of these that comes next."""
        for words in map(str.split, phrases):
            if all(self.peek(ahead).word == word for ahead, word in enumerate(words)):
                self._at += len(words)
                return True
        return False

    def skip(self, *phrases: str) -> None:
        while self.take(*phrases):
            pass

    def find(self, *phrases: str) -> bool:
        """Go on to just after the first of these, or else stay."""
        start = self._at
        while self:
            if self.take(*phrases):
                return True
            self._at += 1
        self._at = start
        return False

    def has(self, *phrases: str) -> bool:
        return Tokens(self.rest(), self.dialect).find(*phrases)

    def name(self) -> str:
        token = self.next()
        if token.kind in ("quoted", "string"):
            return token.text[1:-1].replace(token.text[-1] * 2, token.text[-1])
        if token.kind not in ("word", "number"):
            raise BadFile("a name is missing in this statement.")
        # PostgreSQL lowers the ASCII letters only.
        folds = self.dialect.maker == "postgres"
        return re.sub("[A-Z]+", lambda found: found[0].lower(), token.text) if folds else token.text

    def path(self) -> list[str]:
        names = [self.name()]
        while self.take("."):
            names.append(self.name())
        return names

    def split(self) -> list["Tokens"]:
        """Return what is left, cut at its commas."""
        items: list[list[Token]] = [[]]
        for token in self.rest():
            if token.word == ",":
                items.append([])
            else:
                items[-1].append(token)
        return [Tokens(item, self.dialect) for item in items if item]

    def group(self) -> list["Tokens"] | None:
        """Take the list in parentheses that comes next, if one does."""
        return Tokens(self.next().inner, self.dialect).split() if self.peek().kind == "group" else None


def tokenize(text: str, dialect: SqlDialect) -> Tokens:
    levels: list[list[Token]] = [[]]
    for found in _pattern(dialect).finditer(text):
        kind, written = found.lastgroup, found[0]
        if kind is None:
            continue
        if written == "(":
            if len(levels) > MOST_NESTED:
                raise BadFile(f"this statement nests more than {MOST_NESTED} parentheses.")
            levels.append([])
        elif written == ")":
            if len(levels) == 1:
                raise BadFile("this statement closes a parenthesis that is not open.")
            inner = levels.pop()
            levels[-1].append(Token("group", "(", inner=inner))
        else:
            levels[-1].append(Token(kind, written, written.upper() if kind in ("word", "sign") else ""))
    if len(levels) > 1:
        raise BadFile("a parenthesis in this statement is never closed. The file may be cut off.")
    return Tokens(levels[0], dialect)


@cache
def _pattern(dialect: SqlDialect) -> re.Pattern[str]:
    dollar = r"(?P<dollar>(\$(?:[a-z_]\w*+)?\$).*?(?-i:\2))|" if dialect.maker == "postgres" else ""
    return re.compile(
        rf"\s++|{dialect.comment}|{dollar}(?P<string>{dialect.string})|(?P<quoted>{dialect.quoted})"
        rf"|(?P<number>(?>{NUMBER})(?!\w))|(?P<word>[#@]*+{WORD})|(?P<sign>::|\|\||.)",
        re.I | re.S,
    )
