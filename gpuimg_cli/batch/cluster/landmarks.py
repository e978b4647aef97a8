"""What a worker on another machine needs beside its order, to tell that it sees the client's files.

All travels as pickled bytes, which the scheduler does not open. So the scheduler needs no gpuimg.
"""

from pathlib import Path
from typing import NamedTuple

from ..jobs import Job

#: The topic of Dask's events under which workers send (order's name, notice).
NOTICES = "gpuimg"


class Chunk(NamedTuple):
    jobs: list[Job]
    #: Some of the inputs, with the `stamp` that the client sees.
    landmarks: dict[str, tuple[int, int] | None]
    #: A file that the client keeps in the output folder.
    token: str | None


def stamp(path: Path) -> tuple[int, int] | None:
    """Size and time of change, by which two machines tell that a path leads both to the same file."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_size, int(status.st_mtime)


def not_shared(worker: str, path: Path) -> str:
    return f"The worker {worker} does not see this machine's {path}. Mount it on every worker, at this path."
