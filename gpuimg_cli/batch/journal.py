"""The reports of finished files, kept in the cache so that a resumed batch need not make them again.

Each run appends to a file of its own, so two commands need no lock. It copies the entries that it replays,
and removes the earlier files of its batch when it ends. Whatever goes wrong with a journal costs only time.

A file is `_MAGIC` and then entries. An entry is a `_HEAD`, the CRC-32 of that, and three parts: the report's
other fields as JSON, its rows of the tables, and its rows of the summary.
"""

import json
import os
import struct
import sys
import time
import zlib
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import fields
from itertools import accumulate, chain, pairwise
from pathlib import Path
from typing import BinaryIO, Self

from .. import __version__
from ..backends import cache
from ..engine import Pipeline
from ..formats import stores
from .jobs import NOWHERE, Job
from .report import Report
from .rows import Rows

_MAGIC = b"gpuimg journal 1\n"
#: The entry's name, the lengths of its parts, and their CRC-32.
_HEAD = struct.Struct("<16s3QI")
#: So many pieces of entries go into one write.
_PIECES = 256
#: A journal of more bytes is large, and first makes room for itself.
_SMALL = 1 << 20
#: For one journal, and for all the others together.
MOST_BYTES = 2 << 30
MOST_FILES, _MOST_SECONDS = 200, 30 * 86400
#: So many broken runs of one batch are looked at.
_MOST_EARLIER = 16

Stamp = tuple[int, ...]


def wanted(pipeline: Pipeline, job: Job) -> bool:
    """Otherwise the output is all that there is to keep, or there is nothing."""
    return bool(pipeline.measures) or (not job.target and pipeline.chain.makes_labels(pipeline.chain.result))


def input_stamp(path: str | Path) -> Stamp:
    """It changes with the file, even where a copy keeps the size and the date. Empty where there is none."""
    try:
        if stores.is_store(path):
            return stores.stamp(path)
        status = os.stat(path)  # noqa: PTH116
    except OSError:
        return ()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def input_stamps(paths: Iterable[str], folder: str = "") -> list[Stamp]:
    return [input_stamp(os.path.join(folder, path)) for path in paths]  # noqa: PTH118


def output_stamp(status: os.stat_result | None) -> Stamp:
    """It is taken before the file has its name, and a rename changes `st_ctime`."""
    return (status.st_ino, status.st_size, status.st_mtime_ns) if status else ()


def name(job: Job, inputs: list[Stamp], outputs: list[Stamp]) -> bytes:
    """Of the entry that holds while the job's files stay as they are."""
    targets = [path.rpartition(os.sep)[2] for path in job.targets]
    return _digest((job.inputs, job.fields, targets, job.series, job.first_plane, inputs, outputs))


def _digest(facts: object) -> bytes:
    import hashlib

    return hashlib.blake2b(ascii(facts).encode(), digest_size=16).digest()


def opening(name: bytes, report: Report) -> bytes:
    """An entry up to its rows. A worker makes it, so that the command has only to write."""
    lengths = [rows.nbytes for rows in report.tables]
    rest = json.dumps(
        [report.pixels, report.counts, report.notices, report.advice, lengths, *report.verdicts]
    ).encode()
    checksum = _checksum(chain([rest], report.pieces()))
    head = _HEAD.pack(name, len(rest), sum(lengths), report.summary.nbytes, checksum)
    return head + zlib.crc32(head).to_bytes(4, "little") + rest


def _checksum(pieces: Iterable[bytes]) -> int:
    checksum = 0
    for piece in pieces:
        checksum = zlib.crc32(piece, checksum)
    return checksum


def _read(file: BinaryIO) -> tuple[bytes, list[bytes] | None]:
    """The next entry's name, and its opening and rows if they are whole. ValueError where none begins."""
    head, check = file.read(_HEAD.size), file.read(4)
    if len(head) < _HEAD.size or check != zlib.crc32(head).to_bytes(4, "little"):
        raise ValueError
    name, *lengths, checksum = _HEAD.unpack(head)
    if sum(lengths) > MOST_BYTES:
        raise ValueError
    rest, *rows = parts = [file.read(length) for length in lengths]
    return name, [head + check + rest, *rows] if _checksum(parts) == checksum else None


def _write(file: BinaryIO, pieces: Sequence[bytes]) -> int:
    """How many bytes fitted."""
    if sys.platform == "win32":
        return sum(map(file.write, pieces))
    return os.writev(file.fileno(), pieces)


def key(
    pipeline: Pipeline, stamps: Sequence[Stamp], paths: Sequence[str], tables: Sequence[str | None]
) -> str:
    """What all runs of one batch have in common. The inputs' folders stand in for `null:`."""
    *inputs, output = paths
    places = {output}
    if output == NOWHERE:
        places = {path if stores.is_folder(path) else path.rpartition(os.sep)[0] for path in inputs}
    facts = (
        __version__,
        sorted(set(map(os.path.realpath, places))),
        [path and os.path.realpath(path) for path in tables],
        [(step.operation.name, step.values, *refs) for step, *refs in pipeline.chain.links],
        (pipeline.chain.result, pipeline.chain.start),
        [getattr(pipeline, each.name) for each in fields(pipeline) if each.name not in ("chain", "memory")],
        stamps,
    )
    return _digest(facts).hex()


class Journal:
    def __init__(self, key: str) -> None:
        self._folder = cache.folder() / "journals"
        self._path = self._folder / f"{key}-{time.time_ns():020}-{os.urandom(4).hex()}"
        names = []
        with suppress(OSError):
            names = os.listdir(self._folder)  # noqa: PTH208
        self._earlier = [self._folder / name for name in sorted(names) if name.startswith(key)]
        self._crowded = len(names) >= MOST_FILES
        self._places: dict[bytes, tuple[BinaryIO, int]] = {}
        self._held = ExitStack()
        self._file: BinaryIO | None = None
        self._pending: list[bytes] = []
        self._size, self._room = 0, MOST_BYTES

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: object, *_: object) -> None:
        """The journal of a run that has ended well takes the place of the earlier ones."""
        with suppress(OSError):
            self._held.close()
        for path in self._earlier if not error and 0 < self._size <= self._room else ():
            with suppress(OSError):
                path.unlink()

    def load(self) -> None:
        """Note where the whole entries of earlier runs are. Their rows stay on the disk."""
        for path in filter(os.path.isfile, self._earlier[-_MOST_EARLIER:]):
            with suppress(OSError, ValueError):
                file = self._held.enter_context(path.open("rb"))
                ours = file.read(len(_MAGIC)) == _MAGIC
                while ours:
                    place = file, file.tell()
                    name, parts = _read(file)
                    if parts:
                        self._places[name] = place

    def __contains__(self, name: bytes) -> bool:
        return name in self._places

    def report(self, name: bytes, job: Job) -> Report | None:
        """None if the entry has been damaged since it was loaded."""
        file, offset = self._places[name]
        with suppress(OSError, ValueError, TypeError):
            file.seek(offset)
            found, parts = _read(file)
            if parts and found == name:
                report = Report(job.source, None, job.series, job.fields, entry=parts[0], replayed=True)
                rest = json.loads(parts[0][_HEAD.size + 4 :])
                report.pixels, counts, report.notices, report.advice, lengths, *report.verdicts = rest
                report.counts = [(count, kind) for count, kind in counts]
                ends = pairwise(accumulate(lengths, initial=0))
                report.tables, report.summary = [Rows([parts[1][a:b]]) for a, b in ends], Rows(parts[2:])
                return report
        return None

    def add(self, report: Report) -> None:
        """Reports that came together are written together, at half the cost. They then outlive a kill."""
        for piece in chain([report.entry], report.pieces()) if report.entry else ():
            self._pending.append(piece)
            if len(self._pending) >= _PIECES or len(piece) > _SMALL:
                self._flush()
        if not report.followed:
            self._flush()

    def _flush(self) -> None:
        try:
            self._append(sum(map(len, self._pending)))
        except OSError:
            self._room = -1
        self._pending.clear()

    def _append(self, size: int) -> None:
        before, self._size = self._size, self._size + size
        if size and before <= self._room:
            file = self._file or self._create()
            if before <= _SMALL < self._size:
                self._make_room()
            if self._size <= self._room and _write(file, self._pending) < size:
                raise OSError

    def _create(self) -> BinaryIO:
        """Only its owner may read it, since it has names and measurements."""
        self._folder.mkdir(parents=True, exist_ok=True)
        if self._crowded:
            self._drop_old()
        file = open(self._path, "xb", 0, opener=lambda path, flags: os.open(path, flags, 0o600))  # noqa: SIM115
        self._file = self._held.enter_context(file)
        file.write(_MAGIC)
        return file

    def _make_room(self) -> None:
        """The outputs may be on the same disk, and come first."""
        import shutil

        self._drop_old()
        self._room = min(MOST_BYTES, shutil.disk_usage(self._folder).free // 4)

    def _drop_old(self) -> None:
        """A quarter of the places is left free, so that few commands have to do this."""
        found = []
        for path in self._folder.iterdir():
            with suppress(OSError):
                status = path.stat()
                found.append((status.st_mtime, status.st_size, path))
        total, oldest = 0, time.time() - _MOST_SECONDS
        for number, (changed, size, path) in enumerate(sorted(found, reverse=True)):
            total += size
            if path != self._path and (
                number >= MOST_FILES * 3 // 4 or total > MOST_BYTES or changed < oldest
            ):
                with suppress(OSError):
                    path.unlink()
