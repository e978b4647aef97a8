"""The overlapped batch: reader threads decode, one thread feeds the backend, writer threads finish the files.

Every job ends in exactly one `_finish`, whichever stage fails, so nothing waits for a file that never comes.
"""

from __future__ import annotations

import contextvars
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from queue import SimpleQueue
from typing import TYPE_CHECKING

from .. import formats
from ..backends.base import Backend, Stream
from ..errors import BackendError, FileError, GpuimgError, OutOfMemory
from ..pipeline import Findings, Output, Pipeline
from ..timing import Timings
from .budget import Budget
from .jobs import Job

if TYPE_CHECKING:
    from ..formats.png_container import Scanlines

#: The most bytes of inputs that are read ahead, of inputs on the backend, and of results not yet written.
#: A file that is larger than a budget has it to itself.
READ_AHEAD, UNDER_WAY, UNWRITTEN = 1280 << 20, 192 << 20, 768 << 20
#: Small files could fill those by the thousand. Beyond one for each thread, so many are enough.
_SPARE_FILES = 10


@dataclass(eq=False)
class Task:
    """A job on its way, and in the end its outcome."""

    number: int
    job: Job
    findings: Findings = field(default_factory=Findings)
    error: GpuimgError | None = None
    nbytes: int = 0
    decoded: formats.Stack | Scanlines | None = None
    output: Output | None = None


class Batch:
    def __init__(
        self,
        jobs: Sequence[Job],
        pipeline: Pipeline,
        open_backend: Callable[[], Backend],
        threads: int,
        max_pixels: int = formats.DEFAULT_MAX_PIXELS,
        timings: Timings | None = None,
    ) -> None:
        self._count = len(jobs)
        self._pipeline = pipeline
        self._open_backend = open_backend
        self._max_pixels = max_pixels
        self._timings = timings
        self._clock = timings or Timings()
        #: Of readers, and of writers.
        self.threads = min(threads, len(jobs))
        self.backend: Future[Backend] = Future()
        self._inputs = Budget(READ_AHEAD, self.threads + _SPARE_FILES)
        self._outputs = Budget(UNWRITTEN, self.threads + _SPARE_FILES)
        self._overlap = 1
        self._unread = deque(enumerate(jobs))
        self._decoded: SimpleQueue[Task | None] = SimpleQueue()
        self._computed: SimpleQueue[Task | None] = SimpleQueue()
        self._finished: SimpleQueue[Task | BaseException] = SimpleQueue()
        self._stopped = False

    def run(self) -> Generator[Task, None, None]:
        """Each job's outcome, in the order of the jobs. A fault of the backend itself is raised."""
        try:
            for work in (self._feed, *[self._read, self._write] * self.threads):
                context = contextvars.copy_context()
                threading.Thread(target=context.run, args=(self._guard, work), daemon=True).start()
            early: dict[int, Task] = {}
            for number in range(self._count):
                while number not in early:
                    finished = self._finished.get()
                    if isinstance(finished, BaseException):
                        raise finished
                    early[finished.number] = finished
                yield early.pop(number)
        finally:
            self._stopped = True
            self._inputs.close()
            self._outputs.close()
            self._decoded.put(None)
            for _ in range(self.threads):
                self._computed.put(None)

    def _guard(self, work: Callable[[], None]) -> None:
        try:
            work()
        except BaseException as error:
            self._finished.put(error)

    def _read(self) -> None:
        while not self._stopped:
            try:
                task = Task(*self._unread.popleft())
            except IndexError:
                return
            try:
                with self._clock.measure("read"):
                    source = formats.inspect(task.job.source, self._max_pixels)
                task.nbytes = source.nbytes
                self._inputs.admit(task, 2 * task.nbytes)  # its pixels, and for a while its bytes
                if self._stopped:
                    return
                with self._clock.measure("read"):
                    task.decoded = self._decode(source)
            except Exception as error:
                self._finish(task, error)
            else:
                self._inputs.shrink(task, task.nbytes)
                self._decoded.put(task)

    def _decode(self, source: formats.Source) -> formats.Stack | Scanlines:
        """The first files are decoded while the backend opens, and so without its help."""
        if not self.backend.done():
            return source.decode()
        backend = self.backend.result()
        if backend.name == "cuda" and source.format is formats.PNG:
            from ..formats.png_container import scanlines

            return scanlines(source, backend.allocate) or source.decode(backend.allocate)
        return source.decode(backend.allocate)

    def _feed(self) -> None:
        """Keep several files under way, and give each a turn once its stream has caught up.

        Time spent while decoded files wait is the backend's "backlog": it shows that the readers are ahead.
        """
        backend = self._open_backend()
        self._overlap = backend.overlap
        self.backend.set_result(backend)
        under_way: deque[tuple[Task, Iterator[bool]]] = deque()
        while not self._stopped:
            room = len(under_way) < self._overlap and sum(task.nbytes for task, _ in under_way) < UNDER_WAY
            if not under_way or (room and not self._decoded.empty()):
                if (task := self._decoded.get()) is None:
                    return
                turns = self._turns(backend, task)
            else:
                task, turns = under_way.popleft()
            with self._clock.measure("feeding" if self._decoded.empty() else "backlog"):
                if next(turns, False):
                    under_way.append((task, turns))

    def _turns(self, backend: Backend, task: Task) -> Iterator[bool]:
        alone = self._overlap == 1
        with backend.stream(self._timings) as stream:
            try:
                yield from self._compute(stream, task)
            except Exception as error:
                if isinstance(error, OutOfMemory) and not alone:  # try again, one file at a time
                    self._overlap, task.findings = 1, Findings()
                    self._decoded.put(task)
                else:
                    self._finish(task, error)
                return
        task.decoded = None
        with self._clock.measure("stalled"):  # writers always drain, so this wait ends
            self._outputs.admit(task, task.output.nbytes if task.output else 0)
        self._inputs.release(task)
        self._computed.put(task)

    def _compute(self, stream: Stream, task: Task) -> Iterator[bool]:
        assert task.decoded
        target = formats.for_suffix(task.job.target.suffix) if task.job.target else None
        process = self._pipeline.process(stream, task.decoded, target, task.findings)
        try:
            while True:
                next(process)
                yield True
                stream.wait()
        except StopIteration as done:
            task.output = done.value

    def _write(self) -> None:
        while (task := self._computed.get()) and not self._stopped:
            try:
                if task.output and task.job.target:
                    with self._clock.measure("write"):
                        task.output.write(task.job.target)
            except Exception as error:
                self._finish(task, error)
            else:
                self._finish(task)

    def _finish(self, task: Task, error: Exception | None = None) -> None:
        if isinstance(error, BackendError) and not isinstance(error, OutOfMemory):
            raise error  # every other file would fail too
        task.error = _blamed_on(task.job, error) if error else None
        task.decoded = task.output = None
        self._inputs.release(task)
        self._outputs.release(task)
        self._finished.put(task)


def _blamed_on(job: Job, error: Exception) -> FileError:
    """A new error, since the old one's traceback keeps the file's pixels alive."""
    if isinstance(error, FileError):
        return FileError(str(error))
    if isinstance(error, MemoryError):
        return FileError(f"{job.source}: not enough memory; free some, or lower --jobs")
    if isinstance(error, GpuimgError):
        return FileError(f"{job.source}: {error}")
    return FileError(f"{job.source}: {error!r}; this is a fault in gpuimg, please report it")
