"""`rules graph`: the chain as text, a picture or PNML, and PNML as a rule file."""

from collections.abc import Sequence
from pathlib import Path

from cleaning.rules.drawing.dot import as_dot
from cleaning.rules.drawing.pnml import as_pnml
from cleaning.rules.drawing.svg import as_svg
from cleaning.rules.drawing.text import as_text
from gleanery.rules.preparing import files_of, named_rules
from gleanery.terminal.lines import printable, say
from pipelines.errors import GleaneryError, suggest
from pipelines.local_files.outputs import check_outputs, write_piped, write_whole
from pipelines.rules.nets import portable_definitions, rule_file_of
from pipelines.rules.reading import is_net
from pipelines.rules.verdicts import errors_in, verdict_on
from pipelines.wording import plural

_DRAWINGS = {"txt": as_text, "svg": as_svg, "dot": as_dot}
_FORMATS = (*_DRAWINGS, "pnml", "yml")
_ALSO_SPELT = {"text": "txt", "gv": "dot", "yaml": "yml", "xml": "pnml"}


def graph(names: Sequence[str], output: Path | None, asked: str | None) -> int:
    output = None if str(output) == "-" else output
    format = _format(asked or (output.suffix if output else "txt"))
    rule_set, folder = named_rules(names), output.parent if output else Path()
    for one in files_of(rule_set) if output else ():
        check_outputs({"The output": output or Path()}, {"an input": one})
    if format == "yml":
        if names[1:] or not is_net(Path(names[0])):
            raise GleaneryError("A rule file is made from one .pnml file.")
        if output and output.exists():
            raise GleaneryError(f"{output} exists, and may hold your own rules. Choose another name.")
        text = rule_file_of(Path(names[0]), names[0], folder)
    else:
        verdict = verdict_on(rule_set, None)
        if not verdict.chain:
            for line in [*errors_in(verdict), "The rules are not sound, so there is no chain to draw."]:
                say(printable(line), to_stderr=True)
            return 1
        if format == "pnml":
            text = as_pnml(verdict.chain, portable_definitions(rule_set, folder))
        else:
            text = _DRAWINGS[format](verdict.chain)
    content = (text.rstrip("\n") + "\n").encode()
    if output:
        write_whole({output: lambda file: file.write(content)})
        say(printable(f"{plural(len(rule_set.rules), 'rule')} written to {output}"))
    else:
        write_piped(lambda file: file.write(content))
    return 0


def _format(word: str) -> str:
    word = word.lower().removeprefix(".")
    if (format := _ALSO_SPELT.get(word, word)) not in _FORMATS:
        raise GleaneryError(f'A chain cannot be written as "{word}". {suggest(word, _FORMATS)}')
    return format
