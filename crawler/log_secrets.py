"""Keeps secrets out of every log line of this process, whoever writes it."""

import logging
from typing import Any

from pipelines.source.secrets import Secrets


def hide_in_logs(secrets: Secrets) -> None:
    make_record = logging.getLogRecordFactory()

    def make_clean_record(*args: Any, **kwargs: Any) -> logging.LogRecord:
        record = make_record(*args, **kwargs)
        record.msg, record.args = secrets.hide_in_url(record.getMessage()), ()
        if record.exc_info:
            record.exc_text = secrets.hide_in_url(logging.Formatter().formatException(record.exc_info))
            record.exc_info = None
        return record

    logging.setLogRecordFactory(make_clean_record)
