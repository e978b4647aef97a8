"""A batch in one process. Each thread takes a file from reading to writing, and they share the backend."""

from __future__ import annotations

import contextvars
import sys
import threading
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, nullcontext
from operator import length_hint
from pathlib import Path
from queue import SimpleQueue
from typing import TYPE_CHECKING, TypeVar

from .. import formats
from ..backends.base import Backend, Stream
from ..chain import INPUT
from ..cores import cores
from ..engine import Pipeline, Reached, tiles
from ..errors import BackendError, FileError, GpuimgError, OutOfMemory, UsageError
from ..model import Later
from ..timing import Timings
from . import existing, journal, tables
from .budget import Budget, Turn
from .jobs import Job
from .report import Engine, Report
from .rows import Rows

if TYPE_CHECKING:
    from ..engine.tiles.sweep import Runner as SweepRunner

_Result = TypeVar("_Result")

#: The most bytes of pixels on the host, of inputs on the backend, and of tables' rows that wait for their
#: turn. A file that is larger than a budget has it to itself.
ON_HOST, ON_BACKEND, UNREPORTED = 2048 << 20, 192 << 20, 256 << 20
#: So many files may overtake a slow one.
_OVERTAKING = 4096
#: A small file is mostly Python, for which more threads only fight. A large one is mostly its codecs.
_FEWEST_THREADS, _BYTES_PER_THREAD = 3, 200_000
#: So many threads take turns.
_IN_TURNS = 4


class _Stopped(Exception):
    """Nobody is waiting for the reports any more."""


class Batch:
    def __init__(
        self,
        jobs: Iterable[Job],
        pipeline: Pipeline,
        open_backend: Callable[[], Backend],
        threads: int | None,
        timings: Timings | None = None,
        sweep: SweepRunner | None = None,
        expected: str = "",
    ) -> None:
        """`jobs` may also be an iterator that waits for more. Its owner then closes `run`, and ends it.

        At most `threads` files are read at once, and as many are written. With None it is one for each core,
        or fewer while the files are small. With 0 the host works on one small file at a time, in the caller's
        thread, or in a few that take turns while the others wait for a card. `sweep` takes tiles elsewhere.
        """
        self._count = length_hint(jobs, sys.maxsize)
        self._jobs = iter(jobs)
        self._pipeline = pipeline
        self._open_backend, self._sweep, self.expected = open_backend, sweep, expected
        self._timings = timings
        self._timed = timings.measure if timings else nullcontext
        self._at_once = max(min(cores() if threads is None else threads, self._count), 1)
        self._most_threads = 0 if threads == 0 else min(2 * self._at_once + 1, self._count)
        self._first_threads = _FEWEST_THREADS if threads is None else self._most_threads
        self._threads = 0
        self._turn = Turn(threads == 0)
        self._hiring = threading.Lock()
        self._turns = {stage: threading.Semaphore(self._at_once) for stage in ("read", "write")}
        self._opened: Future[tuple[Backend, Budget]] = Future()
        self._on_host = Budget(min(ON_HOST, pipeline.memory or ON_HOST), sys.maxsize)
        self._unreported = Budget(UNREPORTED, self._most_threads + _OVERTAKING)
        self._taking = threading.Lock()
        self._in_order: SimpleQueue[Future[Report] | None] = SimpleQueue()
        self._stopped = False

    @property
    def engine(self) -> Engine:
        backend, _ = self._opened.result()
        return Engine(backend.name, backend.hardware, backend.overlap, self._at_once)

    def run(self) -> Generator[Report, None, None]:
        """Each job's report, in the order of the jobs. A fault of the backend itself is raised."""
        if not self._count:
            return
        try:
            if not (self._most_threads and _started(self._open)):
                self._open()
            if self._turn.matters:
                self._overlap()
            self._hire(self._first_threads)
            self._opened.result()
            if not self._threads:
                yield from map(self._report, self._jobs)
                return
            while report := self._in_order.get():
                yield report.result()
                self._unreported.release(report)
        finally:
            self._stopped = True
            self._unreported.close()

    def _open(self) -> None:
        try:
            self._pipeline.check_markers(backend := self._open_backend())
            self._opened.set_result((backend, Budget(ON_BACKEND, backend.overlap)))
        except BaseException as error:
            self._opened.set_exception(error)

    def _overlap(self) -> None:
        """A card serves one process at a time, and a small file uses little of it. So it gets several.

        No thread may wait for a budget while it has the turn. So few small files need none.
        """
        backend, budget = self._opened.result()
        if backend.overlap > 1:
            self._first_threads = self._most_threads = min(_IN_TURNS, self._count)
            budget.close()
            self._on_host.close()

    def _hire(self, wanted: int) -> None:
        with self._hiring:
            while self._threads < min(wanted, self._most_threads):
                if _started(self._work):
                    self._threads += 1
                else:
                    self._most_threads = self._threads

    def _work(self) -> None:
        """A report's room comes before its job, so the job whose turn it is never waits for any."""
        while True:
            report: Future[Report] = Future()
            self._unreported.admit(report, 0)
            with self._taking:
                job = None if self._stopped else next(self._jobs, None)
                self._in_order.put(job and report)
            if not job:
                return
            try:
                done = self._report(job)
            except BaseException as error:
                report.set_exception(error)
                return
            else:
                self._unreported.resize(report, done.nbytes)
                report.set_result(done)

    def _report(self, job: Job) -> Report:
        try:
            with self._turn:
                return self._process(job)
        except Exception as error:
            if self._opened.exception() or (
                isinstance(error, BackendError) and not isinstance(error, OutOfMemory)
            ):
                raise  # every other file would fail too
            message = _message(job, error, self._pipeline.folder)
            where = "" if job.series is None else f" (series {job.series})"
            return Report(job.source, message + where, job.series, job.fields)

    def _process(self, job: Job) -> Report:
        """Rows are made before the outputs appear, so those are always of a job that succeeded."""
        if job.fault:
            raise UsageError(job.fault)
        pipeline = self._pipeline
        outputs = list(zip((job.target, *job.saves), pipeline.histories, strict=True))
        paths = {name: Path(pipeline.folder, name) for name, _ in outputs if name}
        report = Report(
            job.source, None, job.series, job.fields, tables=[Rows() for _ in pipeline.measures.tables]
        )
        stamps = journal.wanted(pipeline, job) and journal.input_stamps(job.inputs, pipeline.folder)
        targets = [formats.for_name(paths[name]) if name else None for name, _ in outputs]
        targets = [target and target.set(pipeline.settings) for target in targets]
        cares = {name: existing.care_of_image(job, history) for name, history in outputs if name}
        with ExitStack() as held:
            with self.reading():
                task, files, specs, report.advice = pipeline.check(
                    job.image, job.partners, targets, job.series
                )
            spec = files[INPUT].spec
            report.pixels = spec.planes * spec.height * spec.width
            self._hire(spec.planes * spec.plane_bytes // _BYTES_PER_THREAD)
            task, nbytes = tiles.fitted(task, pipeline, targets, self, self._sweep)
            held.enter_context(self._on_host.holding(nbytes))
            held.enter_context(formats.atomic.caring({paths[name]: cares[name] for name in cares}))
            writers = {
                number: held.enter_context(formats.writer(paths[name], result, history, pipeline.settings))
                for number, ((name, history), result) in enumerate(zip(outputs, specs, strict=True))
                if name and result
            }
            takers = task.in_slices(writers, specs)
            for plane in held.enter_context(closing(task.run(self))):
                with self._stage("write"):
                    _add(report, job, pipeline, plane, takers)
                plane.clear()
            with self._stage("write"):
                held.close()
        report.advice += task.advice
        report.notices[:0] = files[INPUT].notices
        for name, partner in zip(pipeline.own_partners, job.partners, strict=True):
            report.notices += [f"{partner.name}: {notice}" for notice in files[name].notices]
        report.backups = [(name, care.backup.name) for name, care in cares.items() if care.backup]
        if stamps:
            written = [journal.output_stamp(care.status) for care in cares.values()]
            report.entry = journal.opening(journal.name(job, stamps, written), report)
        return report

    @contextmanager
    def _stage(self, name: str) -> Iterator[None]:
        with self._turns[name], self._timed(name):
            yield

    # What a task needs of its batch

    def reading(self) -> AbstractContextManager[None]:
        return self._stage("read")

    def backend(self, wait: bool) -> Backend | None:
        return self._opened.result()[0] if wait or self._opened.done() else None

    def compute(self, size: int, work: Callable[[Stream], Later[_Result]]) -> _Result:
        """Work that runs out of the card's memory in company gets a second try alone.

        The time of planes that had to wait for the backend is its "backlog": it shows that reading is ahead.
        """
        backend, budget = self._opened.result()

        def attempt(size: int) -> _Result:
            with budget.holding(size) as waited, self._timed("backlog" if waited else "feeding"):
                if self._stopped:
                    raise _Stopped
                with backend.stream(self._timings) as stream:
                    result = work(stream)
                    with self._turn.given_up():
                        stream.wait()
                    return result()

        try:
            return attempt(size)
        except OutOfMemory:
            pass  # until the handler ends, the error holds on to the first try's memory
        return attempt(ON_BACKEND + 1)


def _started(work: Callable[[], None]) -> bool:
    """The system may have no more threads to give. Fewer then do the work."""
    try:
        threading.Thread(target=contextvars.copy_context().run, args=(work,), daemon=True).start()
    except RuntimeError:
        return False
    return True


def _add(
    report: Report,
    job: Job,
    pipeline: Pipeline,
    plane: list[Reached],
    writers: Mapping[int, Callable[..., object]],
) -> None:
    for reached in plane:
        goal, value = reached.goal, reached.value
        if goal.kind == "facts" and (facts := value).objects is not None:
            report.counts.append((facts.objects, goal.subject.spec.kind))
        if goal.kind == "table":
            tables.add_objects(report, job, pipeline, reached)
        elif goal.kind == "summary":
            tables.add_summary(report, job, pipeline, reached, facts)
        else:
            report.advice += [hint for hint in value.advice if hint not in report.advice]
        if goal.kind == "output":
            report.notices += [notice for notice in value.notices if notice not in report.notices]
            writers[goal.number](value.plane)


def _message(job: Job, error: Exception, folder: str) -> str:
    """It starts with the file's path, as the user gave that."""
    source = job.source
    if isinstance(error, FileError):
        for path in (source, *job.inputs, *job.targets):
            if str(error).startswith(opened := f"{Path(folder, path)}:"):
                return f"{path}:{str(error).removeprefix(opened)}"
        return str(error)
    if isinstance(error, MemoryError):
        return f"{source}: not enough memory; free some, or lower --jobs"
    if isinstance(error, GpuimgError):
        return f"{source}: {error}"
    return f"{source}: {error!r:.200}; this is a fault in gpuimg, please report it"
