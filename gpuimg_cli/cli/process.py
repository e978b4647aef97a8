"""From a command's options to a batch, and from its reports to tables, lines and an exit status."""

import functools
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import click

from .. import backends
from ..batch import clashes, cluster, existing, journal, processes, resuming, tables
from ..batch.jobs import Job, Plan
from ..batch.messages import Order
from ..batch.processes import room
from ..batch.report import Report, Runner
from ..chain import Chain
from ..engine import Pipeline
from ..formats import atomic, for_name
from ..settings import refuse_unused
from ..timing import Timings
from . import console
from .benchmark import Benchmark
from .planning import planned
from .request import Request


def process(steps: Chain, request: Request, work: Plan | None = None) -> None:
    """By default each image of the inputs is a job."""
    backend = backends.resolve("python" if request.cpu else request.backend)
    timings = Timings()
    with console.notices(request.quiet), ExitStack() as held:
        pipeline, work = planned(request.pipeline(steps), request, work)
        table_paths = [path for _, path in request.tables(steps)]
        reports = [("--table", path) for path in table_paths]
        reports += [("--summary", request.summary)] if request.summary is not None else []
        reports += [("--benchmark-json", request.benchmark_json)] if request.benchmark_json else []
        stamps, record = journal.input_stamps(pipeline.common_paths), None  # before those files are read
        _prepare(pipeline, request, work, reports)
        held.enter_context(_keeping_originals([path for _, path in reports]))
        if backend == "python":
            console.notice("These are plain Python loops. The fast way without a GPU is --backend multicore.")
        if work.jobs and journal.wanted(pipeline, work.jobs[0]):
            others = (*table_paths, request.summary, *(path for _, path in request.saves))
            record = held.enter_context(journal.Journal(journal.key(pipeline, stamps, request.paths, others)))
        elif request.skip_existing:
            work.jobs = resuming.remaining(work.jobs, pipeline.histories)
        start = functools.partial(_runner, pipeline, backend, request, timings)
        runner = (
            resuming.Resumed(work.jobs, record, start)
            if record and request.skip_existing
            else start(work.jobs)
        )
        benchmark = Benchmark(runner, timings) if request.timed else None
        failures = judged = rejected = 0
        with (
            tables.writing(table_paths, request.summary, pipeline.measures) as add_rows,
            console.progress_bars(len(work.jobs), request.quiet) as advance,
            closing(runner.run()) as done,
        ):
            for report in done:
                if record:
                    record.add(report)
                _tell(report)
                add_rows(report)
                failures += bool(report.error)
                judged += len(report.verdicts)
                rejected += sum(map(bool, report.verdicts))
                if benchmark and not (report.error or report.replayed):
                    benchmark.count(report.pixels)
                advance()
        if benchmark and failures < len(work.jobs):
            benchmark.publish(
                request.benchmark, Path(request.benchmark_json) if request.benchmark_json else None
            )
    if failures and len(work.jobs) > 1:
        console.error(f"{failures} of {len(work.jobs)} {'images' if request.match else 'files'} failed.")
    if failures or work.failures:
        click.get_current_context().exit(1)
    if rejected:
        console.warning(f"{rejected} of {judged} did not pass --require.")
        click.get_current_context().exit(3)


def _prepare(pipeline: Pipeline, request: Request, work: Plan, reports: Sequence[tuple[str, str]]) -> None:
    """All that can be refused is refused before anything is changed."""
    if pipeline.settings and work.jobs:
        refuse_unused(pipeline.settings, (for_name(Path(path)) for job in work.jobs for path in job.targets))
    if request.skip_existing:
        work.jobs = resuming.without_outputs(work.jobs)
    folders = clashes.refuse(work.jobs, pipeline.common_paths, reports)
    for key, image in pipeline.shared(work.jobs[0].series if work.jobs else None).items():
        for notice in image.file.notices:
            console.notice(f"{pipeline.common[key].name}: {notice}")
    if any(job.image.are_frames and len(job.image.axes[0][1]) == 1 for job in work.jobs[:1]):
        console.notice("There is only one image to combine. To reduce the planes of one file, use project.")
    for failure in work.failures:
        console.error(str(failure))
    for count, noun, cause in (
        (work.other_files, "file", "hidden, or not named as an image"),
        (work.unmatched, "file", "the name does not fit --match"),
        (work.beside, "file", "no part of the DICOM series"),
        (work.scouts, "file", "a scout or a lone picture, and no part of a volume"),
        (work.subfolders, "folder", "--recursive goes into folders"),
        (work.links, "link", "each folder is taken once"),
    ):
        if count:
            console.notice(f"Passed over {_counted(count, noun)}: {cause}.")
    if request.skip_existing:
        for folder in folders:
            atomic.clear_leftovers(folder)


@contextmanager
def _keeping_originals(reports: Sequence[str]) -> Iterator[None]:
    """A file that has a report's name, and is no such report, is kept as a backup."""
    cares = {Path(name): existing.care_of_report() for name in reports}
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
    if pipeline.memory:
        return order.batch(jobs, timings)  # each worker would take as much again
    if len(jobs) > 1 and any(existing.may_back_up(job, pipeline.histories[0]) for job in jobs):
        return order.batch(jobs, timings)  # a move to workers drops some reports, and each may name a backup
    return processes.Spreading(jobs, order, timings)


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def _tell_backup(path: str, backup: str, kind: str) -> None:
    console.warning(f"{path} was not {kind}, so the old file is kept as {Path(path).with_name(backup)}.")


def _tell(report: Report) -> None:
    for backup in report.backups:
        _tell_backup(*backup, "marked as a result of these operations")
    if report.error:
        console.error(report.error)
        return
    source = report.source if report.series is None else f"{report.source}, series {report.series}"
    counts = [_counted(count, kind.removesuffix("s")) for count, kind in report.counts]
    for texts in counts, [shortfall and f"did not pass, since {shortfall}" for shortfall in report.verdicts]:
        for plane, text in enumerate(texts):
            if text:
                console.result(f"{source}, plane {plane}: {text}" if len(texts) > 1 else f"{source}: {text}")
    for notice in report.notices:
        named = notice.startswith((f"{source}: ", f"{source} and "))  # by an image in several files
        console.notice(notice if named else f"{source}: {notice}", once=False)
    for advice in report.advice:
        console.notice(advice)
