"""From a command's options to a batch, and from its reports to tables, lines and an exit status."""

import functools
import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import click

from .. import backends
from ..batch import clashes, cluster, existing, journal, processes, resuming, tables
from ..batch.jobs import Job, Plan, plan
from ..batch.messages import Order
from ..batch.processes import room
from ..batch.report import Report, Runner
from ..batch.series import each_series
from ..engine import Pipeline, layers
from ..errors import UsageError
from ..formats import FITS, atomic
from ..operation import Step
from ..timing import Timings
from . import console, options
from .benchmark import Benchmark


@dataclass(frozen=True)
class Request:
    """The paths and the shared options, as Click parsed them."""

    paths: tuple[str, ...]
    recursive: bool
    series: int | Literal["all"] | None
    hdu: str | None
    max_pixels: int | None
    format: str | None
    render: str
    table: str | None
    summary: str | None
    measure_after: str | None
    skip_existing: bool
    backend: str | None
    cpu: bool
    jobs: int | None
    device: int | Literal["all"]
    scheduler: str | None
    benchmark: bool
    benchmark_json: str | None
    quiet: bool

    def __post_init__(self) -> None:
        if len(self.paths) < 2:
            raise click.UsageError("Give an INPUT and an OUTPUT.")
        options.check_part(self.hdu, self.series)
        if self.cpu and self.backend not in (None, "python"):
            raise UsageError(f"--cpu means --backend python, not {self.backend}. Give one of the two.")
        if self.scheduler is not None and self.device == "all":
            raise UsageError(
                "--device all is for this machine's GPUs, --scheduler for a cluster's. Give one of the two."
            )

    @property
    def timed(self) -> bool:
        return bool(self.benchmark or self.benchmark_json)

    @property
    def reports(self) -> dict[str, str]:
        """The files that are written beside the images, by option."""
        timed = self.benchmark_json or None
        named = {"--table": self.table, "--summary": self.summary, "--benchmark-json": timed}
        return {option: path for option, path in named.items() if path is not None}


def process(steps: tuple[Step, ...], request: Request) -> None:
    backend = backends.resolve("python" if request.cpu else request.backend)
    pipeline = Pipeline(
        steps,
        request.render,
        request.table is not None,
        request.summary is not None,
        request.measure_after,
        request.max_pixels,
        None if request.hdu == "all" else request.hdu,
        None if request.series == "all" else request.series,
    )
    timings = Timings()
    with console.notices(request.quiet), _keeping_originals(request), ExitStack() as held:
        stamps = journal.layer_stamps(pipeline)  # before the layers are read
        work, record = _plan(pipeline, request), None
        if backend == "python":
            console.notice("These are plain Python loops. The fast way without a GPU is --backend multicore.")
        if work.jobs and journal.wanted(pipeline, work.jobs[0]):
            key = journal.key(pipeline, stamps, request.paths, (request.table, request.summary))
            record = held.enter_context(journal.Journal(key))
        elif request.skip_existing:
            work.jobs = resuming.remaining(work.jobs, pipeline.history)
        start = functools.partial(_runner, pipeline, backend, request, timings)
        runner = (
            resuming.Resumed(work.jobs, record, start)
            if record and request.skip_existing
            else start(work.jobs)
        )
        benchmark = Benchmark(runner, timings) if request.timed else None
        failures = 0
        with (
            tables.writing(request.table, request.summary) as add_rows,
            console.progress_bars(len(work.jobs), request.quiet) as advance,
            closing(runner.run()) as reports,
        ):
            for report in reports:
                if record:
                    record.add(report)
                _tell(report)
                add_rows(report)
                failures += bool(report.error)
                if benchmark and not (report.error or report.replayed):
                    benchmark.count(report.pixels)
                advance()
        if benchmark and failures < len(work.jobs):
            benchmark.publish(
                request.benchmark, Path(request.benchmark_json) if request.benchmark_json else None
            )
    if failures and len(work.jobs) > 1:
        console.error(f"{failures} of {len(work.jobs)} files failed.")
    if failures or work.failures:
        click.get_current_context().exit(1)


def _plan(pipeline: Pipeline, request: Request) -> Plan:
    """The jobs that are to be done. All that can be refused is refused before anything is changed."""
    work = plan(request.paths[:-1], request.paths[-1], request.recursive, request.format)
    if "all" in (request.series, request.hdu):
        work.jobs = list(each_series(work.jobs, FITS if request.hdu else None))
    if request.skip_existing:
        work.jobs = resuming.without_outputs(work.jobs)
    folders = clashes.refuse(work.jobs, layers.paths(pipeline.steps), request.reports)
    for notice in pipeline.layers.notices:
        console.notice(notice)
    for failure in work.failures:
        console.error(str(failure))
    if work.other_files:
        console.notice(f"Passed over {_counted(work.other_files, 'file')}: hidden, or not named as an image.")
    if work.subfolders:
        console.notice(f"Passed over {_counted(work.subfolders, 'folder')}: --recursive goes into folders.")
    if work.links:
        console.notice(f"Passed over {_counted(work.links, 'link')}: each folder is taken once.")
    if request.skip_existing:
        for folder in folders:
            atomic.clear_leftovers(folder)
    return work


@contextmanager
def _keeping_originals(request: Request) -> Iterator[None]:
    """A file that has a report's name, and is no such report, is kept as a backup."""
    cares = {Path(name): existing.care_of_report() for name in request.reports.values()}
    try:
        with atomic.caring(cares):
            yield
    finally:
        for path, care in cares.items():
            if care.backup:
                _tell_backup(str(path), care.backup.name, "such a report")


def _runner(
    pipeline: Pipeline, backend: str, request: Request, timings: Timings, jobs: Sequence[Job]
) -> Runner:
    order = Order(
        pipeline, backend, 0 if request.device == "all" else request.device, request.jobs, request.timed
    )
    if request.scheduler is not None:
        return cluster.runner(request.scheduler, jobs, order, timings)
    if request.device == "all" and (cards := min(room.cards(backend), len(jobs))) > 1:
        return processes.on_cards(cards, jobs, order, timings)
    guarded = (Path(job.target) for job in jobs if job.guarded and job.target and os.path.exists(job.target))
    if len(jobs) > 1 and any(existing.is_original(path, pipeline.history) for path in guarded):
        return order.batch(jobs, timings)  # a move to workers drops some reports, and each may name a backup
    return processes.Spreading(jobs, order, timings)


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def _tell_backup(path: str, backup: str, kind: str) -> None:
    console.warning(f"{path} was not {kind}, so the old file is kept as {Path(path).with_name(backup)}.")


def _tell(report: Report) -> None:
    if report.backup:
        _tell_backup(*report.backup, "marked as a result of these operations")
    if report.error:
        console.error(report.error)
        return
    source = report.source if report.series is None else f"{report.source}, series {report.series}"
    for plane, (count, kind) in enumerate(report.counts):
        where = f"{source}, plane {plane}" if len(report.counts) > 1 else source
        console.result(f"{where}: {_counted(count, kind.removesuffix('s'))}")
    for notice in report.notices:
        console.notice(f"{source}: {notice}", once=False)
    for advice in report.advice:
        console.notice(advice)
