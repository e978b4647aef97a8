"""What travels between the command and its workers: paths as text, steps and rows, never pixels."""

import functools
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from .. import backends
from ..engine import Pipeline
from ..timing import Timings
from .jobs import Job
from .report import Engine, Report
from .runner import Batch


@dataclass(frozen=True)
class Order:
    """What holds for a whole batch."""

    pipeline: Pipeline
    backend: str
    device: int
    #: As `Batch` takes it.
    threads: int | None
    timed: bool
    name: str = field(default_factory=lambda: os.urandom(16).hex())

    def batch(self, jobs: Iterable[Job], timings: Timings) -> Batch:
        opening = functools.partial(backends.choose, self.backend, self.device)
        clock, expected = timings if self.timed else None, backends.expected(self.backend)
        return Batch(jobs, self.pipeline, opening, self.threads, clock, expected=expected)


class Receipt(NamedTuple):
    """A worker's answer to a chunk of jobs."""

    #: What it is called. That stays the same when it is restarted.
    worker: str
    engine: Engine
    reports: list[Report]
    #: How much later the worker's next chunk ends for this one.
    seconds: float
    #: The stages' seconds since the worker's last receipt, and those of what a process pays once.
    stages: dict[str, float]
    once: dict[str, float]
    #: The inputs that do not exist, as far as a worker on another machine can see.
    unseen: Sequence[str] = ()
