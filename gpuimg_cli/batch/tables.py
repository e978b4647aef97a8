"""`--table` and `--summary`: each file's rows, and the two files that they stream into."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from io import BufferedWriter, RawIOBase
from pathlib import Path
from typing import cast

from ..engine import Processed
from ..formats import atomic
from ..model import Spec
from ..ops.measure import COLUMNS
from .report import Report

_STATISTICS = ("pixels", "mean", "variance", "min", "max", "saturated")
_SUMMARY = ("file", "plane", "status", "error", "width", "height", "objects", "threshold", *_STATISTICS)
#: The system takes a table in large pieces for a third less than in each file's rows.
_BUFFER = 1 << 18
#: In place of rows, it empties that buffer.
_FLUSH = [b""]


def add_rows(report: Report, spec: Spec, number: int, plane: Processed) -> None:
    """Those of the plane of this number."""
    from . import cells

    start = b"%b,%d" % (_name(report.source), number)
    if plane.columns is not None:
        report.table += cells.rows(start, [plane.columns[name] for name in COLUMNS])
    if plane.summary:
        figures = spec.width, spec.height, plane.facts.objects, plane.facts.level, *plane.summary
        report.summary += [b"%b,ok,,%b\n" % (start, b",".join(map(cells.number, figures)))]


def _failure_row(source: str, error: str) -> bytes:
    from . import cells

    cause = cells.text(error.removeprefix(f"{source}: "))
    return b"%b,,error,%b%b\n" % (_name(source), cause, b"," * len(_SUMMARY[4:]))


def _name(source: str) -> bytes:
    """With ./ before it, a name such as =1.png is text to a spreadsheet and still the file's path."""
    from . import cells

    return cells.text(source, guard="./")


@contextmanager
def writing(table: str | None, summary: str | None) -> Iterator[Callable[[Report], None]]:
    """Gives the function that appends a report's rows. The files appear when the block ends well."""
    with ExitStack() as files:
        add_objects = files.enter_context(_appending(table, ("file", "plane", *COLUMNS)))
        add_summary = files.enter_context(_appending(summary, _SUMMARY))

        def add(report: Report) -> None:
            add_objects(report.table)
            if summary:
                add_summary([_failure_row(report.source, report.error)] if report.error else report.summary)

        yield add
        add_objects(_FLUSH)  # if it does not fit, the summary must not have appeared


@contextmanager
def _appending(path: str | None, header: Sequence[str]) -> Iterator[Callable[[Iterable[bytes]], None]]:
    """The file lives in a coroutine, so that no error but its own is blamed on it."""
    if path is None:
        yield lambda rows: None
        return

    def receive() -> Generator[None, Iterable[bytes] | None, None]:
        with atomic.replacing(Path(path)) as opened, BufferedWriter(cast(RawIOBase, opened), _BUFFER) as file:
            file.write(",".join(header).encode() + b"\n")
            while (rows := (yield)) is not None:
                file.writelines(rows)
                if rows is _FLUSH:
                    file.flush()

    with closing(receive()) as receiver:
        next(receiver)
        yield receiver.send
        with suppress(StopIteration):
            receiver.send(None)
