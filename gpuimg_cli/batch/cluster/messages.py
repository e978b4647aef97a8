"""What travels between the client and its workers: paths, steps and rows, never pixels.

It travels as pickled bytes, which the scheduler does not open. So the scheduler needs no gpuimg.
"""

import uuid
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from ...pipeline import Pipeline
from ..jobs import Job
from ..outcome import Engine, Outcome

#: The topic of Dask's events under which workers send (order's name, notice).
NOTICES = "gpuimg"


@dataclass(frozen=True)
class Order:
    """What holds for a whole batch."""

    pipeline: Pipeline
    backend: str
    device: int
    #: None is one for each of the worker's cores.
    threads: int | None
    timed: bool
    name: str = field(default_factory=lambda: uuid.uuid4().hex)


class Chunk(NamedTuple):
    jobs: list[Job]
    #: Some of the inputs, with the `stamp` that the client sees.
    landmarks: dict[str, tuple[int, int] | None]
    #: A file that the client keeps in the output folder.
    token: Path | None


class Receipt(NamedTuple):
    #: What it is called. That stays the same when it is restarted.
    worker: str
    engine: Engine
    outcomes: list[Outcome]
    #: The inputs that do not exist, as far as the worker can see.
    unseen: list[str]
    #: How much later the worker's next chunk ends for this one.
    seconds: float
    #: The stages' seconds since the worker's last receipt, and those of what a process pays once.
    stages: dict[str, float]
    once: dict[str, float]


def stamp(path: Path) -> tuple[int, int] | None:
    """Size and time of change, by which two machines tell that a path leads both to the same file."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_size, int(status.st_mtime)


def not_shared(worker: str, path: Path) -> str:
    return f"The worker {worker} does not see this machine's {path}. Mount it on every worker, at this path."
