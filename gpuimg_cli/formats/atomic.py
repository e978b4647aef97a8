"""Files that are whole or absent: written under a temporary name, then renamed."""

import errno
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from ..errors import FileError

_WAYS_OUT: dict[int | None, str] = {
    errno.EACCES: "check the folder's permissions",
    errno.ENOSPC: "free some space",
    errno.EDQUOT: "free some space",
    errno.ENAMETOOLONG: "choose a shorter name",
}

_lock = threading.RLock()  # reentrant, since a signal handler may interrupt its holder
_in_flight: set[Path] = set()
_abandoned = threading.Event()


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that becomes `path` if the block succeeds, and is removed if not. Folders are made as needed."""
    temporary = path.parent / f".gpuimg-{os.urandom(8).hex()}.tmp"
    try:
        if path.exists() and not path.is_file():
            raise FileError(f"{path}: a folder or a device has this name; choose another")
        if path.exists() and not os.access(path, os.W_OK):
            raise FileError(f"{path}: this file is write-protected; remove it, or choose another name")
        path.parent.mkdir(parents=True, exist_ok=True)
        with _lock:
            if _abandoned.is_set():
                raise FileError(f"{path}: interrupted before it was written; run again")
            _in_flight.add(temporary)
            file = temporary.open("xb")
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
    finally:
        _remove(temporary)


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
