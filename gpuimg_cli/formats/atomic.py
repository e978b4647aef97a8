"""Files that are whole or absent: written under a temporary name, then renamed.

A writer holds a lock on its temporary file, which the system lifts however the process ends. So a temporary
file that can be locked is a leftover.
"""

import errno
import os
import re
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from ..errors import FileError

if sys.platform != "win32":  # where an open file cannot be removed, and so needs no lock
    import fcntl

_TEMPORARY = re.compile(r"\.gpuimg-[0-9a-f]{16}\.tmp")
_WAYS_OUT: dict[int | None, str] = {
    errno.EACCES: "check the folder's permissions",
    errno.ENOSPC: "free some space",
    errno.EDQUOT: "free some space",
    errno.EFBIG: "raise the limit on a file's size, or choose another disk",
    errno.ENAMETOOLONG: "choose a shorter name",
}

_lock = threading.RLock()  # reentrant, since a signal handler may interrupt its holder
_in_flight: set[Path] = set()
_abandoned = threading.Event()


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that becomes `path` if the block succeeds, and is removed if not. Folders are made as needed."""
    try:
        if path.exists() and not path.is_file():
            raise FileError(f"{path}: a folder or a device has this name; choose another")
        if path.exists() and not os.access(path, os.W_OK):
            raise FileError(f"{path}: this file is write-protected; remove it, or choose another name")
        path.parent.mkdir(parents=True, exist_ok=True)
        with ExitStack() as held:
            temporary, file = _create(path, held)
            with file:
                if path.exists():
                    with suppress(OSError):  # not every file system has permissions
                        temporary.chmod(path.stat().st_mode & 0o777)
                yield file
            temporary.replace(path)
    except (FileExistsError, NotADirectoryError) as error:
        raise FileError(
            f"{path}: a file is in the place of one of its folders; choose another path"
        ) from error
    except OSError as error:
        cause = str(error.strerror or error).lower()
        way_out = _WAYS_OUT.get(error.errno, "choose another folder")
        raise FileError(f"{path}: cannot be written ({cause}); {way_out}") from error


@contextmanager
def token(folder: Path) -> Iterator[Path]:
    """An empty temporary file, by which another machine can tell that it sees this very folder."""
    folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as held:
        yield _create(folder / "token", held)[0]


def _create(path: Path, held: ExitStack) -> tuple[Path, BinaryIO]:
    """A temporary file beside `path`. It stays locked, even once it is closed, until `held` removes it."""
    while True:
        temporary = path.parent / f".gpuimg-{os.urandom(8).hex()}.tmp"
        held.callback(_remove, temporary)
        with _lock:
            if _abandoned.is_set():
                raise FileError(f"{path}: interrupted before it was written; run again")
            _in_flight.add(temporary)
            file = held.enter_context(temporary.open("xb"))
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
                    Path(entry).unlink()


def abandon() -> None:
    """Remove all temporary files and allow no new one: the last call, from any thread, before `os._exit`."""
    with _lock:
        _abandoned.set()
        for temporary in _in_flight.copy():
            _remove(temporary)


def _remove(temporary: Path) -> None:
    with suppress(OSError):
        temporary.unlink()
    _in_flight.discard(temporary)
