"""Keeping what the codecs log off the user's terminal."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_records: ContextVar[list[logging.LogRecord] | None] = ContextVar("records", default=None)


@contextmanager
def captured() -> Iterator[list[logging.LogRecord]]:
    """Collect what tifffile and imagecodecs log in this thread. Their other callers are not affected."""
    records: list[logging.LogRecord] = []
    token = _records.set(records)
    try:
        yield records
    finally:
        _records.reset(token)


def _let_through(record: logging.LogRecord) -> bool:
    records = _records.get()
    if records is not None:
        records.append(record)
    return records is None


logging.getLogger("imagecodecs").addFilter(_let_through)
logging.getLogger("tifffile").addFilter(_let_through)
