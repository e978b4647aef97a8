"""Files that are whole or absent: written under a temporary name, then renamed.

A writer holds a lock on its temporary file, which the system lifts however the process ends. So a temporary
file that can be locked is a leftover.
"""

from __future__ import annotations

import errno
import itertools
import os
import re
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from io import BufferedWriter
from pathlib import Path
from typing import BinaryIO

from ..errors import FileError

if sys.platform != "win32":  # where an open file cannot be removed, and so needs no lock
    import fcntl

_TEMPORARY = re.compile(r"\.gpuimg-[0-9a-f]{16}\.tmp")
_WORKSHOP = ".parts"
_SWEEPS, _QUIET_SECONDS = 20, 0.1
_WAYS_OUT: dict[int | None, str] = {
    errno.EACCES: "close any program that has it open, or " * (sys.platform == "win32")
    + "check the folder's permissions",
    errno.ENOSPC: "free some space",
    errno.EDQUOT: "free some space",
    errno.EFBIG: "raise the limit on a file's size, or choose another disk",
    errno.ENAMETOOLONG: "choose a shorter name",
}


@dataclass
class _Temporary:
    #: Held while the file is created. One lock for all files would make a batch's threads queue.
    creating: threading.RLock = field(default_factory=threading.RLock)
    file: BufferedWriter | None = None


_lock = threading.RLock()  # these are reentrant, since a signal handler may interrupt their holder
_in_flight: dict[Path, _Temporary] = {}
_workshops: set[Path] = set()
_abandoned = threading.Event()


@dataclass
class Care:
    """Two questions about an old file that is not empty. Each gets its path, and the new one's."""

    #: Whether it is left as it is, and the new one dropped.
    stays: Callable[[Path, Path], bool] | None = None
    #: Whether its bytes are kept under another name.
    precious: Callable[[Path, Path], bool] | None = None
    #: Afterwards: that name, and the status of the file that stayed or was put in its place.
    backup: Path | None = None
    status: os.stat_result | None = None


_cares: ContextVar[Mapping[Path, Care]] = ContextVar("cares")


@contextmanager
def caring(cares: Mapping[Path, Care]) -> Iterator[None]:
    """Within the block, `replacing` treats these paths so, whichever writer of this thread calls it."""
    before = _cares.set(cares)
    try:
        yield
    finally:
        _cares.reset(before)


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that becomes `path` if the block succeeds, and is removed if not. Folders are made as needed."""
    care = care_of(path)
    with explained(path):
        if replaces := path.exists():
            if not path.is_file():
                raise FileError(f"{path}: a folder or a device has this name; choose another")
            if not care.stays:
                refuse_protected(path)
        elif not path.parent.is_dir():
            path.parent.mkdir(parents=True, exist_ok=True)
        with ExitStack() as held:
            temporary, file = _create(path, held)
            with file:
                if replaces and os.access(path, os.W_OK):
                    with suppress(OSError):  # not every file system has permissions
                        temporary.chmod(path.stat().st_mode & 0o777)
                yield file
            _put(temporary, path, care)  # once it is closed: Windows renames no open file


def care_of(path: Path) -> Care:
    return _cares.get({}).get(path) or Care()


@contextmanager
def explained(path: Path) -> Iterator[None]:
    try:
        yield
    except (FileExistsError, NotADirectoryError) as error:
        raise FileError(
            f"{path}: a file is in the place of one of its folders; choose another path"
        ) from error
    except OSError as error:
        cause = str(error.strerror or error).lower()
        way_out = _WAYS_OUT.get(error.errno, "choose another folder")
        raise FileError(f"{path}: cannot be written ({cause}); {way_out}") from error


def refuse_protected(path: Path) -> None:
    if path.exists() and not os.access(path, os.W_OK):
        raise FileError(f"{path}: this file is write-protected; remove it, or choose another name")


def _put(new: Path, path: Path, care: Care) -> None:
    old = path.stat() if (care.stays or care.precious) and path.exists() else None
    backup = None
    with ExitStack() as undo:
        if old and old.st_size:
            if care.stays and care.stays(path, new):
                care.status = old
                return
            refuse_protected(path)
            if care.precious and care.precious(path, new) and not same_bytes(path, new):
                backup = _back_up(path, undo)
        care.status = new.stat()
        new.replace(path)
        undo.pop_all()
    care.backup = backup


def backup_names(path: Path) -> Iterator[Path]:
    """NAME~, then NAME.~2~ and so on."""
    yield path.with_name(f"{path.name}~")
    yield from (path.with_name(f"{path.name}.~{number}~") for number in itertools.count(2))


def _back_up(path: Path, undo: ExitStack) -> Path:
    """The file keeps its own name too."""
    names = backup_names(path)
    while True:
        try:
            _duplicate(path, backup := next(names))
        except FileExistsError:
            if not backup.is_symlink() and backup.is_file() and same_bytes(path, backup):
                return backup
        else:
            undo.callback(_remove, backup)
            return backup


def _duplicate(path: Path, name: Path) -> None:
    """FileExistsError if the name is taken."""
    try:
        os.link(path, name, follow_symlinks=False)
    except FileExistsError:
        raise
    except (OSError, NotImplementedError):  # not every file system has hard links
        import shutil

        with ExitStack() as held:
            copy, file = _create(path, held)
            with file, path.open("rb") as old:
                shutil.copyfileobj(old, file)
            with suppress(OSError):
                shutil.copystat(path, copy)
            name.touch(exist_ok=False)
            copy.replace(name)


def same_bytes(one: Path, other: Path) -> bool:
    """False too where one may not be read."""
    if one.stat().st_size != other.stat().st_size:
        return False
    with suppress(PermissionError), one.open("rb") as first, other.open("rb") as second:
        return all(piece == second.read(len(piece)) for piece in iter(lambda: first.read(1 << 20), b""))
    return False


@contextmanager
def token(folder: Path) -> Iterator[Path]:
    """An empty temporary file, by which another machine can tell that it sees this very folder."""
    folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as held:
        yield _create(folder / "token", held)[0]


@contextmanager
def workshop(path: Path) -> Iterator[Path]:
    """A temporary folder beside `path`. It belongs to a temporary file, and goes when that does."""
    with ExitStack() as held:
        folder = _create(path, held)[0].with_suffix(_WORKSHOP)
        held.callback(_remove_tree, folder)
        with _lock:
            refuse_if_abandoned(path)
            _workshops.add(folder)
            folder.mkdir()
        yield folder


def _create(path: Path, held: ExitStack) -> tuple[Path, BinaryIO]:
    """A temporary file beside `path`. It stays locked, even once it is closed, until `held` removes it."""
    while True:
        temporary = path.parent / f".gpuimg-{os.urandom(8).hex()}.tmp"
        held.callback(_remove, temporary)
        with (entry := _Temporary()).creating:
            with _lock:
                refuse_if_abandoned(path)
                _in_flight[temporary] = entry
            file = entry.file = held.enter_context(temporary.open("xb"))
        if sys.platform != "win32":
            descriptor = os.dup(file.fileno())
            held.callback(os.close, descriptor)
            with suppress(OSError):  # not every file system has locks
                fcntl.flock(descriptor, fcntl.LOCK_EX)
        if temporary.exists():  # else it was taken for a leftover before it could be locked
            return temporary, file


def clear_leftovers(folder: str) -> None:
    """Remove the temporary files of writers that were killed. Those of living ones stay."""
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if _TEMPORARY.fullmatch(entry.name) and entry.is_file(follow_symlinks=False):
                with suppress(OSError), ExitStack() as held:
                    if sys.platform != "win32":
                        file = held.enter_context(Path(entry).open("r+b"))
                        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    _remove_tree(Path(entry).with_suffix(_WORKSHOP))
                    Path(entry).unlink()
            elif entry.name.endswith(_WORKSHOP):
                owner = Path(entry).with_suffix(".tmp")
                if _TEMPORARY.fullmatch(owner.name) and not os.path.exists(owner):
                    _remove_tree(Path(entry))


def refuse_if_abandoned(path: Path) -> None:
    with _lock:  # which `abandon` holds while it works, so that the error does not overtake it
        if _abandoned.is_set():
            raise FileError(f"{path}: interrupted before it was written; run again")


def abandon() -> None:
    """Remove all temporary files and allow no new one: the last call, from any thread, before `os._exit`."""
    with _lock:
        _abandoned.set()
    for entry in _in_flight.copy().values():
        with entry.creating:  # not under `_lock`, which a signal handler on the creating thread would need
            pass
    with _lock:
        folders = _workshops.copy()
        for _ in range(_SWEEPS):  # a library's threads bring a folder back while they have chunks to write
            if not any(map(os.path.exists, folders)):
                break
            for folder in folders:
                _remove_tree(folder)
            time.sleep(_QUIET_SECONDS)
        for temporary, entry in _in_flight.copy().items():
            if sys.platform == "win32" and entry.file:
                with suppress(OSError):
                    entry.file.raw.close()  # past the buffer, whose lock a thread may hold
            _remove(temporary)


def _remove_tree(folder: Path) -> None:
    import shutil

    shutil.rmtree(folder, ignore_errors=True)
    _workshops.discard(folder)


def _remove(temporary: Path) -> None:
    with suppress(OSError):
        temporary.unlink()
    _in_flight.pop(temporary, None)
