"""`gleanery status`: judges each source."""

from collections.abc import Sequence

from gleanery.stored.subjects import find_subjects, opened
from pipelines.health.model import SourceHealth


def judge(names: Sequence[str], db: str | None) -> list[SourceHealth]:
    subjects = find_subjects(names, db)
    with opened(subjects, frozen=False):
        return [subject.judge(str(subject.address)) for subject in subjects]
