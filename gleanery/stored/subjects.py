"""The sources that `status` and `report` are about, each with its source file and its database."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from gleanery.stored.which_database import database_for, folder_unless_given
from pipelines.errors import GleaneryError, SourceError, suggest
from pipelines.health.model import SourceHealth
from pipelines.health.source import judge_source
from pipelines.source.folder import Folder
from pipelines.source.load import SourceFile
from pipelines.store.address import Address
from pipelines.store.bookkeeping.run_log import fed_by_spider, harvested_sources
from pipelines.store.overview.snapshot import Snapshot


@dataclass
class Subject:
    name: str
    file: SourceFile | None
    # A source file with a mistake stops every run before it is recorded, so it is a failure too.
    mistakes: list[str]
    address: Address
    # It was harvested, has no source file here, and was not asked for by name.
    is_orphan: bool
    database: Snapshot | None = None

    @property
    def place(self) -> str:
        """For a report, which is passed around, and so does not say where a file lies."""
        return self.address.name if isinstance(self.address, Path) else str(self.address)

    def judge(self, place: str) -> SourceHealth:
        """`place` is what to call its database."""
        health = judge_source(self.database, self.name, self.file.source if self.file else None)
        if self.mistakes:
            health.status, health.problems = "failing", [*self.mistakes, *health.problems]
        elif self.is_orphan:
            health.status = "no_file"
        elif health.status == "never_ran":
            health.problems.append(f"{place} has no run of it.")
        return health


def find_subjects(names: Sequence[str], db: str | None, home: Path | None = None) -> list[Subject]:
    folder = Folder(home) if home else folder_unless_given(db)
    files, common = folder.names() if folder else [], database_for(folder, None, db)
    harvested, orphans = [], set[str]()
    if database := Snapshot.existing(common):
        with closing(database), database.reading() as connection:
            harvested = harvested_sources(connection)
            orphans = {n for n in harvested if files and n not in files and not fed_by_spider(connection, n)}
    elif db or not folder:
        raise GleaneryError(f"Nothing has been harvested into {common}.")
    known = sorted({*files, *harvested})
    for name in (name for name in names if name not in known):
        raise GleaneryError(f'There is no source "{name}". {suggest(name, known, lead="There are")}'.strip())
    subjects = []
    for name in dict.fromkeys(names or known):
        try:
            file, mistakes = folder.load(name) if folder and name in files else None, []
        except SourceError as error:
            file, mistakes = None, str(error).splitlines()
        is_orphan = name in orphans and not names
        subjects.append(Subject(name, file, mistakes, database_for(folder, file, db), is_orphan))
    return subjects


@contextmanager
def opened(subjects: Sequence[Subject], *, frozen: bool) -> Iterator[None]:
    """Give each its database. If `frozen`, all that share one see it at the same moment."""
    with ExitStack() as stack:
        for address in dict.fromkeys(subject.address for subject in subjects):
            if database := Snapshot.existing(address):
                sharing = [subject for subject in subjects if subject.address == address]
                stack.enter_context(closing(database))
                if frozen:
                    stack.enter_context(database.frozen([subject.name for subject in sharing]))
                for subject in sharing:
                    subject.database = database
        yield
