"""`gleanery listen`: follows a broker, or runs any other source again and again."""

import gc
import signal
import time
from collections.abc import Callable
from contextlib import closing, suppress

from gleanery.api import address_of
from gleanery.crawls.child import Stopped, crawl_in_child
from gleanery.crawls.telling import tell
from gleanery.shared_names import share
from gleanery.stored.which_database import database_for
from gleanery.terminal.lines import printable, say
from pipelines.errors import GleaneryError, StoreError
from pipelines.source.folder import Folder
from pipelines.source.values import duration
from pipelines.store.database import Database

_LOOK_SECONDS = 0.1


def listen(name: str, every: str | None, db: str | None, is_stopped: Callable[[], bool]) -> int:
    """Return the exit code."""
    folder = Folder.around()
    # A hand-written spider needs no source file.
    file = None if every and name not in folder.names() else folder.load(name)
    if file and file.source.is_pushed:
        if every:
            raise GleaneryError(f"{name}: a broker sends its messages by itself. Leave out --every.")
        share("crawler")
        from crawler.brokers.listener import Listener

        listener = Listener(file, database_for(folder, file, db), _warn, is_stopped)
        gc.freeze()
        return tell(listener.listen())
    if not every:
        raise GleaneryError(f"{name}: it has no broker to follow. To poll it, add --every, like --every 30s.")
    seconds = _seconds(every)
    with closing(Database(database_for(folder, file, db))) as database:
        database.hold_polling(name)
        with suppress(KeyboardInterrupt):
            _interrupt_at_first_signal()
            if not is_stopped():
                _poll(folder, name, seconds, db)
    return 0


def _interrupt_at_first_signal() -> None:
    """That is how a run is told to store what it has."""
    earlier = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}

    def interrupt(*_: object) -> None:
        for number, handler in earlier.items():
            signal.signal(number, handler)
        raise KeyboardInterrupt

    for number in earlier:
        signal.signal(number, interrupt)


def _seconds(every: str) -> float:
    try:
        seconds = duration(every).total_seconds()
    except ValueError as error:
        raise GleaneryError(f"--every: {error}") from None
    if not seconds:
        raise GleaneryError("--every: it must be more than 0.")
    return seconds


def _poll(folder: Folder, name: str, seconds: float, db: str | None) -> None:
    """Only a first run that is refused ends it. A later one is told of, and the next may do better."""
    settings = {"GLEANERY_SEATING": {"is_poll": True}} | ({"GLEANERY_DB": address_of(db)} if db else {})
    is_first = True
    while True:
        due = time.monotonic() + seconds
        try:
            tell(crawl_in_child(folder.path, name, {}, settings))
        except Stopped as stop:
            tell(stop.outcome)
            return
        except GleaneryError as error:
            if is_first and not isinstance(error, StoreError):
                raise
            tell(error)
        is_first = False
        while (left := due - time.monotonic()) > 0:
            time.sleep(min(left, _LOOK_SECONDS))


def _warn(text: str) -> None:
    say(printable(text), to_stderr=True)
