"""The commands that turn files into files: one for each operation, and `convert`."""

from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

import click

from .. import backends
from ..batch.jobs import Plan, plan
from ..batch.runner import Batch, Task
from ..cores import cores
from ..errors import UsageError
from ..operation import Operation, Step
from ..pipeline import Pipeline
from ..timing import Timings
from . import console, options
from .benchmark import Benchmark

_PATHS = """INPUT is a file or a folder. One file goes to the file OUTPUT; a folder or several inputs go
into the folder OUTPUT. An OUTPUT of null: writes no images."""


def _command(name: str, help: str, own: list[click.Option], callback: Callable[..., None]) -> click.Command:
    paths = click.Argument(["paths"], nargs=-1, metavar="INPUT... OUTPUT")
    return click.Command(
        name,
        help=help,
        short_help=help.splitlines()[0],
        epilog=_PATHS,
        params=[paths, *own, *options.SHARED],
        callback=callback,
    )


def operation_command(operation: Operation) -> click.Command:
    def callback(**values: Any) -> None:
        step = options.take_step(operation, values)
        process((step,), **values)

    return _command(operation.name, operation.help, [*map(options.option, operation.params)], callback)


convert = _command(
    "convert", "Read and write, with no step between.", [], lambda **values: process((), **values)
)


def process(
    steps: tuple[Step, ...],
    paths: tuple[str, ...],
    backend: str | None,
    cpu: bool,
    benchmark: bool,
    benchmark_json: str | None,
    recursive: bool,
    format: str | None,
    render: str,
    jobs: int | None,
    device: int,
    max_pixels: int,
    quiet: bool,
) -> None:
    if len(paths) < 2:
        raise click.UsageError("Give an INPUT and an OUTPUT.")
    if cpu and backend not in (None, "python"):
        raise UsageError(f"--cpu means --backend python, not {backend}. Give one of the two.")
    name = backends.resolve("python" if cpu else backend)
    pipeline = Pipeline(steps, render)
    report = Path(benchmark_json) if benchmark_json else None
    work = plan(paths[:-1], paths[-1], recursive, format, report)

    timings = Timings() if benchmark or report else None
    batch = Batch(
        work.jobs, pipeline, lambda: backends.choose(name, device), jobs or cores(), max_pixels, timings
    )
    measured = Benchmark(batch, timings) if timings else None
    failures = 0
    with console.notices(quiet), console.progress_bars(len(work.jobs), quiet) as advance:
        _say_what_is_passed_over(work)
        if name == "python":
            console.notice("These are plain Python loops. The fast way without a GPU is --backend multicore.")
        with closing(batch.run()) as tasks:
            for task in tasks:
                _report(task)
                failures += bool(task.error)
                if measured and not task.error:
                    measured.count(task.findings.pixels)
                advance()
    if measured and measured.images:
        measured.publish(benchmark, report)
    if failures and len(work.jobs) > 1:
        console.error(f"{failures} of {len(work.jobs)} files failed.")
    if failures or work.failures:
        click.get_current_context().exit(1)


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def _say_what_is_passed_over(work: Plan) -> None:
    for failure in work.failures:
        console.error(str(failure))
    if work.other_files:
        console.notice(f"Passed over {_counted(work.other_files, 'file')}: hidden, or not named as an image.")
    if work.subfolders:
        console.notice(f"Passed over {_counted(work.subfolders, 'folder')}: --recursive goes into folders.")


def _report(task: Task) -> None:
    if task.error:
        console.error(str(task.error))
        return
    source, findings = task.job.source, task.findings
    for plane, (count, kind) in enumerate(findings.counts):
        where = f"{source}, plane {plane}" if len(findings.counts) > 1 else source
        console.result(f"{where}: {_counted(count, kind.removesuffix('s'))}")
    for notice in findings.notices:
        console.notice(f"{source}: {notice}")
    for advice in findings.advice:
        console.notice(advice)
