"""`gleanery status`: finds the sources and their databases, and judges each."""

from collections.abc import Sequence
from contextlib import ExitStack, closing

from gleanery.stored.which_database import database_for, folder_unless_given
from pipelines.errors import GleaneryError, SourceError, suggest
from pipelines.health.model import SourceHealth
from pipelines.health.source import judge_source
from pipelines.source.folder import Folder
from pipelines.source.load import SourceFile
from pipelines.store.address import Address
from pipelines.store.bookkeeping.run_log import fed_by_spider, harvested_sources
from pipelines.store.database import Database


def judge(names: Sequence[str], db: str | None) -> list[SourceHealth]:
    folder = folder_unless_given(db)
    files = folder.names() if folder else []
    with ExitStack() as stack:
        opened: dict[Address, Database | None] = {}

        def database_of(file: SourceFile | None) -> Database | None:
            if (address := database_for(folder, file, db)) not in opened:
                database = Database.existing(address)
                opened[address] = database and stack.enter_context(closing(database))
            return opened[address]

        harvested, orphans = [], set[str]()
        if common := database_of(None):
            with common.reading() as connection:
                harvested = harvested_sources(connection)
                orphans = {
                    n for n in harvested if files and n not in files and not fed_by_spider(connection, n)
                }
        elif db or not folder:
            raise GleaneryError(f"Nothing has been harvested into {database_for(folder, None, db)}.")
        known = sorted({*files, *harvested})
        for name in (name for name in names if name not in known):
            raise GleaneryError(f'There is no source "{name}". {suggest(name, known, lead="There are")}')
        judged = []
        for name in dict.fromkeys(names or known):
            file, mistakes = _load(folder, name)
            health = judge_source(database_of(file), name, file.source if file else None)
            if mistakes:
                health.status, health.problems = "failing", [*mistakes, *health.problems]
            elif name in orphans and not names:
                health.status = "no_file"
            elif health.status == "never_ran":
                health.problems.append(f"{database_for(folder, file, db)} has no run of it.")
            judged.append(health)
        return judged


def _load(folder: Folder | None, name: str) -> tuple[SourceFile | None, list[str]]:
    """A source file with a mistake stops every run before it is recorded, so it is a failure too."""
    try:
        return folder.load(name) if folder and name in folder.names() else None, []
    except SourceError as error:
        return None, str(error).splitlines()
