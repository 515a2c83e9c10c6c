"""The tutorial, followed block by block."""

import shlex
from fnmatch import fnmatchcase

from kit.harvest import Harvest
from manual import blocks


def test_the_tutorial_works_as_written(tmp_path):
    here, answer, compared = Harvest(tmp_path), None, 0
    for block in blocks("docs/tutorial.md"):
        lines = block.text.splitlines()
        if block.file:
            here.write(block.file, block.text)
        elif block.language == "sh":
            for line in lines:
                here = type_in(here, *shlex.split(line))
        elif block.language == "console":
            printed = here.command(*shlex.split(lines[0].removeprefix("$ "))).stdout
            assert fnmatchcase(printed.strip(), "\n".join(lines[1:]).replace("...", "*"))
        elif block.language == "sql":
            rows = here.rows(block.text)
            answer = ["|".join("" if cell is None else str(cell) for cell in row) for row in rows]
        elif block.language == "text":
            assert answer == lines
            compared += 1
    assert compared == 3


def type_in(here, program, *arguments):
    """Run a command, and return the folder that the user is then in."""
    if program == "cd":
        assert (here.path / arguments[0] / "scrapy.cfg").is_file()
        return Harvest(here.path / arguments[0])
    if program == "mkdir":
        (here.path / arguments[0]).mkdir()
    else:
        here.command(program, *arguments)
    return here
