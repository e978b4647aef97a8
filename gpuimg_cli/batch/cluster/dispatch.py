"""Jobs go out in chunks, a few for each worker at a time, and their outcomes come back in order.

Which worker gets a chunk, and what becomes of the chunks of one that dies, is Dask's business.
"""

import logging
import pickle
from collections import Counter, defaultdict, deque
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import Future
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass
from pathlib import Path

from ...errors import FileError
from ...formats import atomic
from ...pipeline import layers
from ...timing import ONCE, Timings
from ..clashes import split
from ..jobs import Job
from ..outcome import Engine, Outcome
from ..runner import UNREPORTED
from .connection import Connection
from .messages import Chunk, Order, Receipt, not_shared, stamp

#: For each worker: one that is being finished, one that is being read, and one on its way.
_CHUNKS_IN_FLIGHT = 3
#: A chunk is sized to take so long: Dask's milliseconds for a task do not count, and progress still shows.
_SECONDS = 0.3
_MOST_FILES = 512
#: So many windows of chunks may overtake a slow one.
_OVERTAKING = 16


@dataclass
class _Sent:
    jobs: list[Job]
    done: bool = False
    #: None where its workers died.
    outcomes: list[Outcome] | None = None
    nbytes: int = 0


class Dispatch:
    def __init__(
        self, cluster: AbstractContextManager[Connection], jobs: Sequence[Job], order: Order, timings: Timings
    ) -> None:
        self._opening = cluster
        self._jobs = jobs
        self._order = order
        self._pickled = pickle.dumps(order)
        self._timings = timings
        self._token: Path | None = None
        self._taken = 0
        self._size = 1
        self._running: dict[Future[bytes], _Sent] = {}
        self._unreported: deque[_Sent] = deque()
        self._engines: dict[str, Engine] = {}
        self._once: defaultdict[str, defaultdict[str, float]] = defaultdict(lambda: defaultdict(float))

    @property
    def engine(self) -> Engine:
        backends, hardware, overlaps, threads = zip(*self._engines.values(), strict=True)
        workers = "; ".join(f"{count} x {name}" for name, count in sorted(Counter(hardware).items()))
        return Engine("+".join(sorted(set(backends))), workers, sum(overlaps), sum(threads))

    def run(self) -> Generator[Outcome, None, None]:
        if not self._jobs:
            return
        with ExitStack() as held:
            held.callback(self._clear_leftovers)
            with ONCE.measure("startup"):
                cluster = held.enter_context(self._opening)
            cluster.listen(self._order)
            if target := next((target for _, target in self._jobs if target), None):
                self._token = _token(Path(target).parent, held)
            while self._taken < len(self._jobs) or self._unreported:
                self._fill(cluster)
                if not self._unreported[0].done:
                    self._receive(cluster)
                elif (sent := self._unreported.popleft()).outcomes is None:
                    yield from self._one_by_one(cluster, sent.jobs)
                else:
                    yield from sent.outcomes
        for stage, workers in self._once.items():
            ONCE.add(stage, max(workers.values()))

    def _fill(self, cluster: Connection) -> None:
        window = _CHUNKS_IN_FLIGHT * max(cluster.workers, 1)
        while (
            (left := len(self._jobs) - self._taken)
            and len(self._running) < window
            and len(self._unreported) < _OVERTAKING * window
            and sum(sent.nbytes for sent in self._unreported) < UNREPORTED
        ):
            size = min(self._size, -(-left // window))  # smaller towards the end, so that all finish together
            self._unreported.append(self._send(cluster, self._jobs[self._taken : self._taken + size]))
            self._taken += size

    def _send(self, cluster: Connection, jobs: Sequence[Job]) -> _Sent:
        paths = jobs[0].source, *layers.paths(self._order.pipeline.steps)
        chunk = Chunk(list(jobs), {path: stamp(Path(path)) for path in paths}, self._token)
        sent = self._running[cluster.submit(self._pickled, chunk)] = _Sent(chunk.jobs)
        return sent

    def _receive(self, cluster: Connection) -> None:
        for task in cluster.wait(self._running):
            sent = self._running.pop(task)
            sent.done = True
            if receipt := cluster.receipt(task):
                self._note(receipt)
                sent.outcomes = receipt.outcomes
                sent.nbytes = sum(outcome.nbytes for outcome in receipt.outcomes)

    def _drain(self, cluster: Connection) -> None:
        while self._running:
            self._receive(cluster)

    def _note(self, receipt: Receipt) -> None:
        for source in receipt.unseen:
            if stamp(Path(source)):
                raise FileError(not_shared(receipt.worker, Path(source).absolute()))
        self._engines[receipt.worker] = receipt.engine
        for stage, seconds in receipt.stages.items():
            self._timings.add(stage, seconds)
        for stage, seconds in receipt.once.items():
            self._once[stage][receipt.worker] += seconds
        # A chunk that overlapped with the one before seems to take no time, so the size grows step by step.
        paced = min(
            len(receipt.outcomes) * _SECONDS / max(receipt.seconds, 1e-6), 2 * self._size, _MOST_FILES
        )
        self._size = max(int(paced), 2 * receipt.engine.threads)  # enough for its readers and its writers

    def _one_by_one(self, cluster: Connection, jobs: list[Job]) -> Iterator[Outcome]:
        """Dask blames every task that a dead worker had. So a file is blamed only once it has run alone."""
        logging.getLogger("gpuimg").info("Workers keep dying. Their files are tried again, one at a time.")
        self._drain(cluster)
        for job in jobs:
            sent = self._send(cluster, [job])
            self._drain(cluster)
            cause = "every worker that took it died; give them more memory, or try it without the cluster"
            yield from sent.outcomes or [Outcome(job.source, f"{job.source}: {cause}")]

    def _clear_leftovers(self) -> None:
        """Those of workers that were killed."""
        for folder in {split(target)[0] for _, target in self._jobs if target}:
            atomic.clear_leftovers(folder)


def _token(folder: Path, held: ExitStack) -> Path:
    try:
        return held.enter_context(atomic.token(folder.absolute()))
    except OSError as error:
        cause = str(error.strerror).lower()
        raise FileError(f"{folder}: this folder cannot be written ({cause}); choose another") from error
