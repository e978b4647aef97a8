"""Progress, notices and errors. All go to stderr, and none tears a progress bar."""

import logging
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TextIO

from ..backends import progress


def _line(text: str, file: TextIO) -> None:
    # A file's name may hold a line break, or bytes that are not text.
    text = "".join(
        char if char.isprintable() or (char.isspace() and char >= " ") else ascii(char)[1:-1] for char in text
    )
    if module := sys.modules.get("tqdm"):
        module.tqdm.write(text, file=file)
    else:
        file.write(text + "\n")


def result(text: str) -> None:
    _line(text, sys.stdout)


def error(text: str) -> None:
    _line(f"Error: {text}", sys.stderr)


def notice(text: str) -> None:
    logging.getLogger("gpuimg").info("%s", text)


class _Notices(logging.Handler):
    """Says each thing once."""

    def __init__(self) -> None:
        super().__init__()
        self._said: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if (text := record.getMessage()) not in self._said:
            self._said.add(text)
            _line(text, sys.stderr)


@contextmanager
def notices(quiet: bool) -> Iterator[None]:
    log, handler = logging.getLogger("gpuimg"), logging.NullHandler() if quiet else _Notices()
    level = log.level
    log.setLevel(logging.INFO)
    log.addHandler(handler)
    try:
        yield
    finally:
        log.removeHandler(handler)
        log.setLevel(level)


@contextmanager
def progress_bars(files: int, quiet: bool) -> Iterator[Callable[[], Any]]:
    """A bar over the files if there are several, and one over the rows of the python backend's loops.

    Gives the function to call after each file.
    """
    if quiet or not sys.stderr.isatty():
        yield lambda: None
        return

    def bar(items: Iterable[int] | None, **options: Any) -> Any:
        from tqdm import tqdm  # slow to import, and one file on a fast backend shows no bar

        return tqdm(items, file=sys.stderr, dynamic_ncols=True, **options)

    watching = progress.watcher.set(lambda rows: bar(rows, unit="row", leave=False, delay=0.2))
    try:
        if files == 1:
            yield lambda: None
        else:
            with bar(None, total=files, unit="file") as over_files:
                yield over_files.update
    finally:
        progress.watcher.reset(watching)
