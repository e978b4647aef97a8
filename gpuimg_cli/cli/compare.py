"""`gpuimg compare`: the same steps on every backend, checked against each other and timed."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import click

from .. import backends
from ..backends.base import Backend
from ..engine import Graph, Pipeline, chained, layers, source
from ..errors import BackendError, FileError, UsageError
from ..model import Spec
from ..operation import Step
from ..timing import Timings
from . import console, options
from .benchmark import duration

if TYPE_CHECKING:
    import numpy as np

#: The python backend gets larger and larger parts of the image, until one takes this many seconds.
_PYTHON_SECONDS = 0.5
#: The others get the best of so many runs, unless one takes this many seconds.
_RUNS, _SLOW = 5, 1.0


class Run(NamedTuple):
    kernel: float
    with_copies: float
    result: np.ndarray


class Work:
    """Steps on an image and on their layers."""

    def __init__(self, steps: Sequence[Step], spec: Spec, images: Sequence[np.ndarray]) -> None:
        self.steps, self.spec, self.images = steps, spec, images
        image, *further = sources = [
            source((Spec.of_plane(each.shape, "") if number else spec).holding(each.shape, each.dtype.name))
            for number, each in enumerate(images)
        ]
        named = dict(zip(layers.paths(steps), further, strict=True))
        self._graph = Graph(sources, chained(steps, image, named)[-1:])

    def middle(self, side: int) -> Work:
        top, left = (max(length - side, 0) // 2 for length in self.images[0].shape[:2])
        return Work(
            self.steps, self.spec, [each[top : top + side, left : left + side] for each in self.images]
        )

    def run(self, backend: Backend) -> Run:
        staged = [backend.allocate(each.shape, each.dtype) for each in self.images]
        for copy, image in zip(staged, self.images, strict=True):
            copy[...] = image
        timings = Timings()
        with backend.stream(timings) as stream:
            images = [layers.upload(stream, each) for each in staged]
            (plane,) = self._graph.run(stream, *images)
            with stream.stage("download"):
                result = stream.download(plane.pixels)
        return Run(timings["kernel"], timings["kernel"] + timings["upload"] + timings["download"], result)


def _best(backend: Backend, work: Work) -> Run:
    best = work.run(backend)
    for _ in range(_RUNS - 1):
        if best.kernel < _SLOW:
            best = min(best, work.run(backend), key=lambda run: run.kernel)
    return best


def _python(work: Work) -> tuple[Work, Run]:
    """The part in the image's middle that the python backend has time for, and its run on that."""
    side = 4
    while True:
        run = (part := work.middle(side)).run(backends.choose("python"))
        if part.images[0].shape == work.images[0].shape or run.kernel >= _PYTHON_SECONDS:
            return part, run
        side *= 2


def _same(a: np.ndarray, b: np.ndarray) -> bool:
    return (a.shape, a.dtype) == (b.shape, b.dtype) and a.tobytes() == b.tobytes()


@click.command(
    cls=options.TakesSteps,
    short_help="Check and time steps on every backend.",
    params=[options.WINDOW, options.SERIES, options.HDU, options.MAX_PIXELS, options.DEVICE, options.QUIET],
)
@click.argument("input", type=options.PATH)
@click.argument("steps")
def compare(
    input: str,
    steps: str,
    window: str | None,
    series: int | None,
    hdu: str | None,
    max_pixels: int,
    device: int,
    quiet: bool,
) -> None:
    """Run steps on every backend, check that they agree, and time them.

    STEPS is an operation with its options, in quotes, or several with | between them. On a large image the
    python backend is timed on a part, and its time is an estimate.

    \b
    Example:
      gpuimg compare in.png 'median --size 5'
    """
    options.check_part(hdu, series, several=False)
    pipeline = Pipeline(options.parse_steps(steps, window), max_pixels=max_pixels, hdu=hdu, series=series)
    with console.notices(quiet), console.progress_bars(1, quiet):
        try:
            file = pipeline.inspect(input, None)
        except UsageError as error:
            raise FileError(f"{input}: {error}") from None
        image = next(file.planes())
        for notice in (*file.notices, *["only the first plane is compared"] * (file.spec.planes > 1)):
            console.notice(f"{input}: {notice}")
        work = Work(pipeline.steps, file.spec.plane(), [image, *pipeline.layers.planes(0)])
        fast = {}
        for name in ("multicore", "cuda"):
            try:
                fast[name] = backends.choose(name, device)
            except BackendError as error:
                console.notice(f"Leaving out {name}. {error}")
        sample, slow = _python(work)
        runs = {name: _best(backend, work) for name, backend in fast.items()}
        differing = [
            name
            for name, backend in fast.items()
            if not _same(runs[name].result, runs["multicore"].result)
            or not _same(sample.run(backend).result, slow.result)
        ]

    part = sample.images[0]
    baseline = slow.kernel * image.size / part.size
    estimate = f"estimated from {part.shape[1]}x{part.shape[0]} pixels" if part.size < image.size else ""
    rows: list[tuple[str, ...]] = [("backend", "kernel", "speed-up", "with copies", "speed-up", "")]
    rows += [("python", "~" * bool(estimate) + duration(baseline), "1x", "", "", estimate)]
    for name, run in runs.items():
        times = [run.kernel, run.with_copies] if name == "cuda" else [run.kernel]
        cells = [cell for seconds in times for cell in (duration(seconds), f"{baseline / seconds:,.0f}x")]
        rows.append((name, *cells, *[""] * (4 - len(cells)), fast[name].hardware))
    for row in rows:
        console.result("{:10}{:>12}{:>13}{:>13}{:>11}  {}".format(*row).rstrip())
    if differing:
        raise BackendError(f"The result of {' and '.join(differing)} differs. Please report this fault.")
    console.result("The results are identical" + ("; python's was checked on its part." if estimate else "."))
