"""The overlapped batch: reader threads decode, one thread feeds the backend, writer threads finish the files.

Every job ends in exactly one `_finish`, whichever stage fails, so nothing waits for a file that never comes.
"""

from __future__ import annotations

import contextvars
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future
from dataclasses import dataclass
from operator import length_hint
from pathlib import Path
from queue import SimpleQueue
from typing import TYPE_CHECKING

from .. import formats
from ..backends.base import Backend, Stream
from ..errors import BackendError, FileError, GpuimgError, OutOfMemory
from ..pipeline import Pipeline, Product
from ..timing import Timings
from . import tables
from .budget import Budget
from .jobs import Job
from .outcome import Engine, Outcome

if TYPE_CHECKING:
    from ..formats.png_container import Scanlines

#: The most bytes of inputs that are read ahead, of inputs on the backend, of results not yet written, and of
#: tables' rows that wait for their turn. A file that is larger than a budget has it to itself.
READ_AHEAD, UNDER_WAY, UNWRITTEN, UNREPORTED = 1280 << 20, 192 << 20, 768 << 20, 256 << 20
#: Small files could fill those by the thousand. Beyond one for each thread, so many are enough.
_SPARE_FILES = 10
#: So many files may overtake a slow one.
_OVERTAKING = 4096


@dataclass(eq=False)
class _Task:
    """A job on its way."""

    job: Job
    number: int
    #: Its share of the budget for outcomes.
    ticket: object
    nbytes: int = 0
    decoded: formats.Stack | Scanlines | None = None
    product: Product | None = None


class Batch:
    def __init__(
        self,
        jobs: Iterable[Job],
        pipeline: Pipeline,
        open_backend: Callable[[], Backend],
        threads: int,
        timings: Timings | None = None,
    ) -> None:
        """`jobs` may also be an iterator that waits for more. Its owner then closes `run`, and ends it."""
        self._count = length_hint(jobs, sys.maxsize)
        self._pipeline = pipeline
        self._open_backend = open_backend
        self._timings = timings
        self._clock = timings or Timings()
        self._threads = min(threads, self._count)
        self._backend: Future[Backend] = Future()
        self._inputs = Budget(READ_AHEAD, self._threads + _SPARE_FILES)
        self._outputs = Budget(UNWRITTEN, self._threads + _SPARE_FILES)
        self._outcomes = Budget(UNREPORTED, self._threads + _OVERTAKING)
        self._unread = enumerate(jobs)
        self._taking = threading.Lock()
        self._decoded: SimpleQueue[_Task | None] = SimpleQueue()
        self._crowded_out: deque[_Task] = deque()
        self._computed: SimpleQueue[_Task | None] = SimpleQueue()
        self._finished: SimpleQueue[tuple[_Task, Outcome] | BaseException] = SimpleQueue()
        self._stopped = False

    @property
    def engine(self) -> Engine:
        backend = self._backend.result()
        return Engine(backend.name, backend.hardware, backend.overlap, self._threads)

    def run(self) -> Generator[Outcome, None, None]:
        """Each job's outcome, in the order of the jobs. A fault of the backend itself is raised."""
        if not self._count:
            return
        try:
            for work in (self._feed, *[self._read, self._write] * self._threads):
                context = contextvars.copy_context()
                threading.Thread(target=context.run, args=(self._guard, work), daemon=True).start()
            early: dict[int, tuple[_Task, Outcome]] = {}
            for number in range(self._count):
                while number not in early:
                    finished = self._finished.get()
                    if isinstance(finished, BaseException):
                        raise finished
                    early[finished[0].number] = finished
                task, outcome = early.pop(number)
                yield outcome
                self._outcomes.release(task.ticket)
        finally:
            self._stopped = True
            for budget in (self._inputs, self._outputs, self._outcomes):
                budget.close()
            self._decoded.put(None)
            for _ in range(self._threads):
                self._computed.put(None)

    def _guard(self, work: Callable[[], None]) -> None:
        try:
            work()
        except BaseException as error:
            self._finished.put(error)

    def _take(self) -> _Task | None:
        """The next job. Its ticket comes first, so the job whose turn it is never waits for one."""
        self._outcomes.admit(ticket := object(), 0)
        with self._taking:
            number, job = next(self._unread, (0, None))
        return _Task(job, number, ticket) if job and not self._stopped else None

    def _read(self) -> None:
        while task := self._take():
            try:
                with self._clock.measure("read"):
                    source = self._pipeline.inspect(task.job.source)
                task.nbytes = source.nbytes
                self._inputs.admit(task, 2 * task.nbytes)  # its pixels, and for a while its bytes
                if self._stopped:
                    return
                with self._clock.measure("read"):
                    task.decoded = self._decode(source)
            except Exception as error:
                self._fail(task, error)
            else:
                self._inputs.resize(task, task.nbytes)
                self._decoded.put(task)

    def _decode(self, source: formats.Source) -> formats.Stack | Scanlines:
        """The first files are decoded while the backend opens, and so without its help."""
        if not self._backend.done():
            return source.decode()
        backend = self._backend.result()
        if backend.name == "cuda" and source.format is formats.PNG:
            plane = next(source.planes(backend.allocate, backend="cuda"))
            return plane if isinstance(plane, tuple) else formats.Stack([plane])  # type: ignore[return-value,list-item]
        return source.decode(backend.allocate)

    def _feed(self) -> None:
        """Keep several files under way, and give each a turn once its stream has caught up.

        Time spent while decoded files wait is the backend's "backlog": it shows that the readers are ahead.
        """
        backend = self._open_backend()
        self._backend.set_result(backend)
        self._pipeline.layers.check_values(backend)
        under_way: deque[tuple[_Task, Iterator[bool]]] = deque()
        while not self._stopped:
            room = len(under_way) < backend.overlap and sum(task.nbytes for task, _ in under_way) < UNDER_WAY
            if self._crowded_out and not under_way:
                deque(self._turns(backend, self._crowded_out.popleft(), alone=True), maxlen=0)
                continue
            if not under_way or (room and not self._crowded_out and not self._decoded.empty()):
                if (task := self._decoded.get()) is None:
                    return
                turns = self._turns(backend, task, alone=backend.overlap == 1)
            else:
                task, turns = under_way.popleft()
            with self._clock.measure("feeding" if self._decoded.empty() else "backlog"):
                if next(turns, False):
                    under_way.append((task, turns))

    def _turns(self, backend: Backend, task: _Task, alone: bool) -> Iterator[bool]:
        """A file that runs out of the card's memory in company gets a second try alone."""
        with backend.stream(self._timings) as stream:
            try:
                product = task.product = yield from self._compute(stream, task)
            except Exception as error:
                if isinstance(error, OutOfMemory) and not alone:
                    self._crowded_out.append(task)
                else:
                    self._fail(task, error)
                return
        task.decoded = None
        with self._clock.measure("stalled"):  # writers always drain, so this wait ends
            self._outputs.admit(task, product.nbytes)
        self._inputs.release(task)
        self._computed.put(task)

    def _compute(self, stream: Stream, task: _Task) -> Generator[bool, None, Product]:
        assert task.decoded
        target = formats.for_name(Path(task.job.target)) if task.job.target else None
        process = self._pipeline.process(stream, task.decoded, target)
        try:
            while True:
                next(process)
                yield True
                stream.wait()
        except StopIteration as done:
            return done.value

    def _write(self) -> None:
        while (task := self._computed.get()) and not self._stopped:
            try:
                with self._clock.measure("write"):
                    outcome = _written(task, Path(self._pipeline.folder))
            except Exception as error:
                self._fail(task, error)
            else:
                self._finish(task, outcome)

    def _fail(self, task: _Task, error: Exception) -> None:
        if isinstance(error, BackendError) and not isinstance(error, OutOfMemory):
            raise error  # every other file would fail too
        self._finish(task, Outcome(task.job.source, _message(task.job, error, Path(self._pipeline.folder))))

    def _finish(self, task: _Task, outcome: Outcome) -> None:
        task.decoded = task.product = None
        self._outcomes.resize(task.ticket, outcome.nbytes)
        self._inputs.release(task)
        self._outputs.release(task)
        self._finished.put((task, outcome))


def _written(task: _Task, folder: Path) -> Outcome:
    """The rows are made first: an output that exists is then always that of a file that succeeded."""
    assert task.product
    (source, target), product = task.job, task.product
    outcome = Outcome(source, None, product.findings, *tables.rows(source, product.measured))
    if product.output and target:
        product.output.write(folder / target)
    return outcome


def _message(job: Job, error: Exception, folder: Path) -> str:
    """It starts with the file's path, as the user gave that."""
    source = job.source
    if isinstance(error, FileError):
        for path in filter(None, job):
            if str(error).startswith(opened := f"{folder / path}:"):
                return f"{path}:{str(error).removeprefix(opened)}"
        return str(error)
    if isinstance(error, MemoryError):
        return f"{source}: not enough memory; free some, or lower --jobs"
    if isinstance(error, GpuimgError):
        return f"{source}: {error}"
    return f"{source}: {error!r:.200}; this is a fault in gpuimg, please report it"
