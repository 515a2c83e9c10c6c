"""SQL text to sqlglot's tree, within limits that keep parsing quick."""

import re
from typing import Any

from sqlglot import Token, Tokenizer, TokenType
from sqlglot.errors import ParseError, SqlglotError
from sqlglot.expressions import Condition
from sqlglot.parser import Parser

from cleaning.rules.errors import RuleError

MAX_LENGTH = 20_000
MAX_NESTING = 20
TOO_DEEP = "the expression is nested too deeply. Split it into several rules."

_QUOTING = 'Text goes in single quotes, and an unusual column name in double quotes: "air temp".'
_QUOTED = re.compile(r"""'[^']*'|"[^"]*\"""")
_YEAR, _DAY = r"(?:1[89]|2[01])\d\d", r"(?:0?[1-9]|[12]\d|3[01])"
_DATE = re.compile(
    rf"(?<![\w.])(?:{_YEAR}([-/.]){_DAY}\1{_DAY}|{_DAY}([-/.]){_DAY}\2{_YEAR}|{_YEAR}-0[1-9])"
    r"(?:[T ]\d\d?:[\d:.]+(?:Z|[+-][\d:]+)?)?(?![\d.])"
)
_QUERIES = (TokenType.SELECT, TokenType.WITH, TokenType.EXISTS)
_FOREIGN = (TokenType.SEMICOLON, TokenType.L_BRACKET, TokenType.L_BRACE, TokenType.ARROW)
_COMPARING = {TokenType[name] for name in ("EQ", "NEQ", "LT", "LTE", "GT", "GTE")}
_PARTING = {TokenType[name] for name in ("AND", "OR", "COMMA", "WHEN", "THEN", "ELSE")}
_BEFORE_TYPE = (TokenType.ALIAS, TokenType.DCOLON)


class _Parser(Parser):
    """Leaves each function as it was written, where sqlglot would rename it and reorder its arguments."""

    FUNCTIONS = {}  # noqa: RUF012
    NO_PAREN_FUNCTIONS = {}  # noqa: RUF012
    FUNCTION_PARSERS = {name: Parser.FUNCTION_PARSERS[name] for name in ("CAST", "TRY_CAST", "EXTRACT")}  # noqa: RUF012
    NO_PAREN_FUNCTION_PARSERS = {"CASE": Parser.NO_PAREN_FUNCTION_PARSERS["CASE"]}  # noqa: RUF012


def outside_quotes(text: str) -> str:
    return _QUOTED.sub(" ", text)


def syntax_tree(text: str) -> Any:
    if len(text) > MAX_LENGTH:
        raise RuleError(f"the expression is longer than {MAX_LENGTH:,} characters. Use a lookup for a list.")
    _refuse_bare_date(text)
    try:
        text.encode()
        tokens = Tokenizer().tokenize(text)
    except (SqlglotError, UnicodeError):
        raise RuleError(f"a quote or comment is not closed, or a character is broken. {_QUOTING}") from None
    if not tokens:
        raise RuleError("the expression is empty.")
    _screen(tokens)
    _refuse_unclear_is(tokens)
    try:
        tree = _Parser().parse_into(Condition, tokens, text)[0]
    except ParseError as error:
        near = error.errors[0].get("highlight") if error.errors else None
        raise RuleError(f'this is not SQL, at "{(near or text)[:60]}". {_QUOTING}') from None
    if tree is None:
        raise RuleError(f"this is not an expression. {_QUOTING}")
    return tree


def _refuse_bare_date(text: str) -> None:
    """To SQL, 2024-01-01 is 2022."""
    if not (found := _DATE.search(outside_quotes(text))):
        return
    is_iso = re.match(r"\d{4}-\d\d-\d\d", date := found[0])
    quoted = f"'{date if is_iso else 'YYYY-MM-DD'}'"
    quoted = f'"{quoted}"' if date == text.strip() else quoted
    raise RuleError(
        f"{date} would be arithmetic. Put a date in quotes, {quoted}, or spaces around the signs."
    )


def _screen(tokens: list[Token]) -> None:
    depth = 0
    for at, token in enumerate(tokens):
        kind = token.token_type
        following = tokens[at + 1].token_type if at + 1 < len(tokens) else None
        if kind in _QUERIES:
            raise RuleError("an expression cannot hold a query. Use a lookup to reach another table.")
        if kind in _FOREIGN:
            raise RuleError(f'an expression cannot hold "{token.text}". {_QUOTING}')
        if token.comments:
            # "a--1" would silently be "a".
            raise RuleError("an expression cannot hold a comment (-- or /*). Use `about`.")
        if kind == TokenType.COMMA and following in (TokenType.COMMA, TokenType.R_PAREN):
            raise RuleError("a value is missing after a comma.")
        depth += (kind in (TokenType.L_PAREN, TokenType.CASE)) - (kind == TokenType.R_PAREN)
        depth -= kind == TokenType.END and depth > 0
        if depth > MAX_NESTING:
            raise RuleError(TOO_DEEP)
        # sqlglot would try each of these as a type first, and so double its work at every level.
        is_name = following in (TokenType.L_PAREN, TokenType.LT) and kind in Parser.TYPE_TOKENS
        if is_name and (at == 0 or tokens[at - 1].token_type not in _BEFORE_TYPE) and kind != TokenType.NULL:
            token.token_type = TokenType.VAR
        if kind == TokenType.INTERVAL and following not in (TokenType.STRING, TokenType.NUMBER):
            token.token_type = TokenType.VAR


def _refuse_unclear_is(tokens: list[Token]) -> None:
    """Databases read "a > b is null" as "(a > b) is null", but sqlglot as "a > (b is null)"."""
    is_comparing = [False]
    for kind in (token.token_type for token in tokens):
        if kind == TokenType.L_PAREN:
            is_comparing.append(False)
        elif kind == TokenType.R_PAREN and len(is_comparing) > 1:
            is_comparing.pop()
        elif kind in _COMPARING or kind in _PARTING:
            is_comparing[-1] = kind in _COMPARING
        elif kind == TokenType.IS and is_comparing[-1]:
            raise RuleError("`is` after a comparison needs brackets: (a > b) is null.")
