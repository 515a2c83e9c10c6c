"""What `status` says of a source's listeners."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from pipelines.store.bookkeeping.listeners import Listed, unattended
from pipelines.wording import plural


@dataclass
class Listening:
    count: int = 0
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def judge_listeners(listed: Sequence[Listed], taken: Sequence[int]) -> Listening:
    """`taken` are the seats of those that are alive."""
    if not taken:
        # The last of a group to be stopped keeps its share, and any next listener takes that.
        sharing = [one for one in listed if one.has_share]
        problems = [unattended(one.seat) for one in sharing if sharing[1:] or one.was_cut_short]
        return Listening(0, problems, ["no listener is running."] if listed else [])
    found = Listening(len(taken), notes=[f"{plural(len(taken), 'listener')} running."])
    for one in listed:
        if one.seat in taken and one.problem:
            found.problems.append(f"listener {one.seat}: {one.problem}")
        elif one.seat not in taken and one.topics:
            found.problems.append(unattended(one.seat))
    return found
