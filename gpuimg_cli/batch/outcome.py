"""What a batch gives back, wherever it runs."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from ..pipeline import Findings


@dataclass(frozen=True)
class Outcome:
    """How a job ended. It holds no pixels, and pickles."""

    source: str
    #: The whole message, if the file failed. It then has no findings and no rows.
    error: str | None = None
    findings: Findings = field(default_factory=Findings)
    #: Its lines of the two tables, in pieces.
    table: Sequence[bytes] = ()
    summary: Sequence[bytes] = ()

    @property
    def nbytes(self) -> int:
        return sum(map(len, (*self.table, *self.summary)))


class Engine(NamedTuple):
    """What did the work, for `--benchmark`."""

    backend: str
    hardware: str
    #: How many files the backend has under way at once, and how many readers (and writers) serve it.
    overlap: int
    threads: int


class Runner(Protocol):
    def run(self) -> Generator[Outcome, None, None]:
        """Each job's outcome, in the order of the jobs. A fault that would fail them all is raised."""

    @property
    def engine(self) -> Engine:
        """Known once a file has succeeded."""
