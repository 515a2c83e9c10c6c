"""Learned rules as a rule file that people can read and edit."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from cleaning.rules.learning.proposal import Conform, Forbid, Pattern, Proposal, Replace, Rewrite, Step
from pipelines.rules.load import MOST_RULES
from pipelines.source.yaml_file import MAX_BYTES, MAX_VALUES

_HEAD = """\
# Proposed by `gleanery rules learn`. Read them, and delete what is wrong for your data.
# `support` counts the rows that bear a rule out. `gleanery clean --dry-run` counts what each would change.
"""
# Room for the user's own rules.
_BYTES, _VALUES = MAX_BYTES * 0.95, MAX_VALUES * 0.95
# Whole rules are left out before any is cut to fewer corrections than this.
_FEW = 20
# YAML reads no longer key on one line.
_LONGEST_KEY = 1000
_WORDS_OF_YAML = ("null", "true", "false", "yes", "no", "on", "off", "y", "n")


def as_rule_file(proposals: Sequence[Proposal]) -> tuple[str, list[str]]:
    """Return the YAML, and notes on what a rule file has no room for. The rarest is left out first."""
    kept, notes = _fitted(proposals)
    lines = [f"# {note}" for note in notes] + ["rules:" if kept else "rules: []"]
    for proposal, after in zip(kept, _predecessors(kept), strict=True):
        lines += ["", *_rule(proposal, after)]
    return _HEAD + "\n".join(lines) + "\n", notes


def _fitted(proposals: Sequence[Proposal]) -> tuple[list[Proposal], list[str]]:
    possible = [one for one in proposals if all(map(_can_be_key, one.reads)) and _fits([_cut(one, _FEW)])]
    # Repairs come before checks, and a rule of many rows before one of few.
    ranked = sorted(possible, key=lambda one: (not one.writes, -one.support))[: MOST_RULES // 2]
    longest = max((len(_entries(one)) for one in ranked), default=1)
    while not _fits([_cut(one, longest) for one in ranked]):
        if longest > _FEW:
            longest = longest * 4 // 5
        else:
            ranked = ranked[: len(ranked) * 4 // 5]
    chosen = {one.id for one in ranked}
    kept = [_cut(one, longest) for one in proposals if one.id in chosen]
    notes = []
    if len(kept) < len(proposals):
        notes.append(f"Left out, as a rule file cannot hold them: {len(proposals) - len(kept):,} rules.")
    if lost := sum(max(len(_entries(one)) - longest, 0) for one in ranked):
        notes.append(
            f"Left out, as a rule file can be at most 1 MiB: the {lost:,} rarest corrections."
            " Clean the table and learn again to get them."
        )
    return kept, notes


def _can_be_key(column: str) -> bool:
    # In YAML << merges maps, however it is quoted.
    return column not in ("", "<<") and "\0" not in column and len(_text(column)) < _LONGEST_KEY


def _fits(proposals: Sequence[Proposal]) -> bool:
    size = values = 0
    for proposal, after in zip(proposals, _predecessors(proposals), strict=True):
        size += sum(len(line.encode()) + 1 for line in _rule(proposal, after))
        values += 30 + len(after) + len(_entries(proposal)) * (len(proposal.reads) + 1)
        if size > _BYTES or values > _VALUES:
            return False
    return True


def _entries(proposal: Proposal) -> Sequence[object] | Mapping[str, str]:
    match proposal.action:
        case Replace(rows=rows):
            return rows
        case Rewrite(steps=(Mapping() as spellings,)):
            return spellings
    return ()


def _cut(proposal: Proposal, length: int) -> Proposal:
    if len(entries := _entries(proposal)) <= length:
        return proposal
    if isinstance(entries, Mapping):
        return replace(proposal, action=Rewrite((dict(list(entries.items())[:length]),)))
    assert isinstance(proposal.action, Replace)
    return replace(proposal, action=replace(proposal.action, rows=proposal.action.rows[:length]))


def _predecessors(proposals: Sequence[Proposal]) -> Iterator[list[str]]:
    """A rule comes after the last that wrote what it reads, and after those that read what it writes."""
    writer: dict[str, str] = {}
    readers: dict[str, list[str]] = defaultdict(list)
    for proposal in proposals:
        after = [writer[column] for column in proposal.reads if column in writer]
        for column in proposal.reads:
            readers[column].append(proposal.id)
        if proposal.writes:
            after += [id for id in readers.pop(proposal.column) if id != proposal.id]
            writer[proposal.column] = proposal.id
        yield list(dict.fromkeys(after))


def _rule(proposal: Proposal, after: Sequence[str]) -> Iterator[str]:
    yield f"  - id: {_text(proposal.id)}"
    yield f"    about: {_text(proposal.about)}"
    yield f"    support: {proposal.support}"
    yield "    examples:"
    yield from (f"      - {_text(example)}" for example in proposal.examples)
    if after:
        yield f"    after: {_list(after)}"
    yield from (f"    {line}" for line in _action(proposal))


def _action(proposal: Proposal) -> Iterator[str]:
    column = proposal.column
    match action := proposal.action:
        case Conform():
            yield f"check: {_sql(f'regexp_like({_name(column)}, {_literal(action.pattern)})')}"
        case Forbid():
            values = ", ".join(map(_literal, action.values))
            yield f"check: {_sql(f'{_name(column)} not in ({values})')}"
            if action.empties:
                yield f"empty: {_list([column])}"
        case Rewrite():
            yield "fix:"
            yield f"  {_text(column)}:"
            yield from (f"    {line}" for step in action.steps for line in _step(step))
        case Replace():
            right = column
            while right in action.on:
                right = f"right_{right}"
            written = _list([column]) if right == column else _map([(column, right)])
            yield "lookup:"
            yield f"  on: {_list(action.on)}"
            yield f"  {'fill' if action.only_empty else 'replace'}: {written}"
            yield "  rows:"
            yield from (f"    - {_map(zip((*action.on, right), row, strict=True))}" for row in action.rows)


def _step(step: Step) -> Iterator[str]:
    if isinstance(step, str):
        yield f"- {step}"
    elif isinstance(step, Pattern):
        yield f"- {_map([('pattern', step.pattern), ('to', step.to)])}"
    else:
        yield "- translate:"
        for wrong, right in step.items():
            key = _text(wrong)
            yield from [f"    {key}: {_text(right)}"] if len(key) < _LONGEST_KEY else _long(key, right)


def _long(key: str, value: str) -> list[str]:
    return [f"    ? {key}", f"    : {_text(value)}"]


def _name(column: str) -> str:
    # Always in quotes, since any word may be one of SQL's.
    return '"' + column.replace('"', '""') + '"'


def _literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def _sql(expression: str) -> str:
    """As a block, so that the quotes of SQL need no quoting in turn."""
    return f">-\n      {expression}" if expression.isprintable() else _text(expression)


def _list(texts: Iterable[str]) -> str:
    return f"[{', '.join(map(_text, texts))}]"


def _map(pairs: Iterable[tuple[str, str]]) -> str:
    return "{" + ", ".join(f"{_text(key)}: {_text(value)}" for key, value in pairs) + "}"


def _text(text: str) -> str:
    """Quote whatever any YAML reader could take for something else."""
    if not text.isprintable():
        return '"' + "".join(map(_escaped, text)) + '"'
    if re.fullmatch(r"[^\W\d](?:[\w ./()-]*[\w.)])?", text) and text.lower() not in _WORDS_OF_YAML:
        return text
    return _literal(text)


def _escaped(character: str) -> str:
    if character in '"\\':
        return f"\\{character}"
    return character if character.isprintable() else character.encode("unicode_escape").decode()
