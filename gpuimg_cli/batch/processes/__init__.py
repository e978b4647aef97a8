"""Batches on the processes of this machine.

A small file costs more in Python than in its kernels, and a process runs Python on one core at a time.
"""

import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, closing, nullcontext, suppress
from dataclasses import replace

from ...cores import cores
from ...errors import GpuimgError
from ...timing import ONCE, Timings
from ..dispatch import Dispatch, Ended, deadly
from ..jobs import Job
from ..messages import Order
from ..report import Engine, Report
from . import room
from .pool import Pool

#: Files are small if they have at most so many pixels on average. Threads serve most larger ones well.
SMALL = 1 << 21
#: Up to so many, they are so nearly all Python that a worker is quicker without threads.
TINY = 1 << 19
#: Workers leave a file of more pixels to the command, since many such at once might not fit the memory.
LARGE = 1 << 22
#: Where the card also codes the files, Python bounds larger ones too: up to so many pixels, if they keep at
#: most this share of the cores busy. So many workers then fill the card.
CODED, _FEW_CORES, _FEEDERS = 1 << 24, 2 / 3, 6
#: Workers pay for their start where one process would need so many seconds more.
WORTHWHILE = 2.5
#: No more workers start than would each save so many seconds.
_LEAST_SHARE = 0.25
#: The pace is believed once it has been watched for so many files, and so many seconds.
_SAMPLE, _WATCH = 4, 0.03
#: Large files are under way side by side, and the first ones end in bursts.
_LARGE_SAMPLE = 32


def on_cards(count: int, jobs: Sequence[Job], order: Order, timings: Timings) -> Dispatch:
    """`--device all`: a worker for each card."""
    order = replace(order, threads=order.threads or -(-cores() // count))
    pool = Pool({f"GPU {card}": replace(order, device=card) for card in range(count)})
    return Dispatch(pool, jobs, timings)


class _Pace:
    """What the files so far say of the others. The first pays for the start, and is not timed."""

    def __init__(self) -> None:
        self._files = self._pixels = 0
        self._start = self._seconds = self._start_on_cpu = 0.0

    def note(self, report: Report) -> None:
        if not report.error:
            now = time.perf_counter() - ONCE["compile"]
            if not self._files:
                self._start, self._start_on_cpu = now, time.process_time()
            self._seconds = now - self._start
            self._files += 1
            self._pixels += report.pixels

    @property
    def mean_pixels(self) -> float:
        return self._pixels / self._files

    @property
    def _cores_used(self) -> float:
        return (time.process_time() - self._start_on_cpu) / self._seconds

    @property
    def is_all_python(self) -> bool:
        """Whether threads have nothing to do side by side: neither codecs, nor waiting for a slow disk."""
        return self.mean_pixels <= TINY and self._cores_used > 0.7

    def seconds_for(self, files: int, backend: str) -> float:
        """Those that workers could shorten, or 0 until that is known.

        Of large files it is only the idle cores' share, and nothing if the cores or the disk hold them up.
        """
        if self._files <= _SAMPLE or self._seconds < _WATCH:
            return 0
        seconds = files * self._seconds / (self._files - 1)
        if self.mean_pixels <= SMALL:
            return seconds
        coded = backend == "cuda" and self.mean_pixels <= CODED and self._files > _LARGE_SAMPLE
        busy = self._cores_used
        return seconds * (1 - busy / cores()) if coded and 1 < busy < cores() * _FEW_CORES else 0


class Spreading:
    """A batch that starts in this process, and moves to workers if its files prove small and many.

    By then the first files have filled the cache of compiled code, and the workers only load from it.
    """

    def __init__(self, jobs: Sequence[Job], order: Order, timings: Timings) -> None:
        self._jobs = jobs
        self._order = order
        self._timings = timings
        self._first = order.batch(jobs, timings)
        self._engine: Engine | None = None

    @property
    def engine(self) -> Engine:
        return self._engine or self._first.engine

    def run(self) -> Generator[Report, None, None]:
        done, pace, pool = 0, _Pace(), None
        with ExitStack() as held:
            with closing(self._first.run()) as reports:
                for done, report in enumerate(reports, 1):
                    yield report
                    pace.note(report)
                    left = len(self._jobs) - done
                    if not pool and (seconds := pace.seconds_for(left, self.engine.backend)) > WORTHWHILE:
                        orders = self._orders(min(left, int(seconds / _LEAST_SHARE)), pace)
                        pool = held.enter_context(Pool(orders))
                    if pool and pool.count:
                        break  # the workers start again on the files that are under way here
            if pool:
                with suppress(GpuimgError):  # where the workers have given up, this process tries
                    for report in held.enter_context(closing(self._spread(pool, self._jobs[done:]))):
                        done += 1
                        yield report
        yield from self._here(self._jobs[done:])

    def _here(self, jobs: Sequence[Job]) -> Generator[Report, None, None]:
        if jobs:
            yield from self._order.batch(jobs, self._timings).run()

    def _orders(self, most: int, pace: _Pace) -> dict[str, Order]:
        """One for each worker. They share out the readers and writers that this process would have had."""
        order, backend = self._order, self.engine.backend
        threads = order.threads or cores()
        largest = LARGE
        if pace.mean_pixels > SMALL:
            most, largest = min(most, _FEEDERS), 2 * CODED
        count = min(most, threads, room.workers(backend, order.device))
        if count < 2:
            return {}
        threads = (
            0 if threads == count or (pace.is_all_python and not order.threads) else -(-threads // count)
        )
        pipeline = replace(order.pipeline, max_pixels=min(order.pipeline.max_pixels or largest, largest))
        order = replace(order, pipeline=pipeline, backend=backend, threads=threads)
        return {str(number): order for number in range(count)}

    def _spread(self, pool: Pool, jobs: Sequence[Job]) -> Generator[Report, None, None]:
        dispatch = Dispatch(nullcontext(pool), jobs, self._timings)
        with closing(dispatch.stretches()) as stretches:
            for stretch in stretches:
                yield from self._retried(stretch)
        if count := len(dispatch.engines):
            hardware = f"{self.engine.hardware}, {count} process{'es' * (count > 1)}"
            self._engine = dispatch.engine._replace(hardware=hardware)

    def _retried(self, stretch: list[Ended]) -> Iterator[Report]:
        """A file that fails in a worker may be too large for its share. This process has the last word."""
        with closing(self._here([job for job, report in stretch if report and report.error])) as again:
            for job, report in stretch:
                yield deadly(job) if not report else next(again) if report.error else report
