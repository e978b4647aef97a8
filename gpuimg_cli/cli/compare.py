"""`gpuimg compare`: the same steps on every backend, checked against each other and timed."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from .. import backends
from ..backends.base import Backend
from ..batch.jobs import NOWHERE, Job, Plan
from ..chain import INPUT
from ..engine import Pipeline, tiles
from ..engine.goals import Goal
from ..engine.inputs import upload
from ..engine.passes import Pass
from ..engine.terms import ancestry, planes
from ..errors import BackendError, FileError, UsageError
from ..model import Spec
from ..ops import crop
from ..timing import Timings
from . import console, options
from .benchmark import duration
from .planning import planned
from .request import Request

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
    """A chain on one plane or volume of each image that it reads."""

    def __init__(self, walk: Pass, images: Sequence[np.ndarray]) -> None:
        self.walk, self.images, self._graph = walk, images, walk.graph(images)

    def middle(self, side: int) -> Work:
        """Through every slice. Or all, where the chain does not fit such a part."""

        def part(image: np.ndarray, spec: Spec) -> np.ndarray:
            slices = image.reshape(spec.slices or 1, -1, *image.shape[1:])
            top, left = (max(length - side, 0) // 2 for length in slices.shape[1:3])
            cut = slices[:, top : top + side, left : left + side]
            return cut.reshape(-1, *cut.shape[2:])

        if any(term.step and term.step.operation is crop.OPERATION for term in ancestry(self.walk.terms)):
            return self
        return Work(self.walk, [*map(part, self.images, self.walk.specs)])

    def run(self, backend: Backend) -> Run:
        staged = [backend.allocate(each.shape, each.dtype) for each in self.images]
        for copy, image in zip(staged, self.images, strict=True):
            copy[...] = image
        timings = Timings()
        with backend.stream(timings) as stream:
            images = [upload(stream, each) for each in staged]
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


def _first_plane(source: str, pipeline: Pipeline, request: Request) -> Work:
    pipeline, plan = planned(pipeline, request, None if request.volume else Plan([Job(source, None)]))
    job, *others = plan.jobs
    if others:
        raise UsageError(f"{source} has {len(plan.jobs)} images. Name one, or pick a series with --series.")
    if any(link.step.reach == "stack" for link in pipeline.chain.links):
        raise UsageError("compare takes one plane, and project needs a whole stack. Leave that step out.")
    try:
        if job.fault:
            raise UsageError(job.fault)
        task, files, *_ = pipeline.check(job.image, job.partners)
        if excess := tiles.over_limit(task, pipeline):
            raise UsageError(excess)
    except UsageError as error:
        raise FileError(f"{source}: {error}") from None
    result = task.passes[0].goals[0].subject
    walk = Pass(result.dims, [Goal("output", 0, result, lambda node: node, [result])], task.grid)
    images = next(task.planes(walk, None))
    first = f"only the first {'volume' if walk.z else 'plane'} is compared"
    for notice in (*files[INPUT].notices, *[first] * (planes(walk.dims) > 1)):
        console.notice(f"{source}: {notice}")
    return Work(walk, cast("list[np.ndarray]", images))


def compare(input: str, steps: str, device: int, **values: Any) -> None:
    request = Request((input, NOWHERE), **values)
    options.check_part(request.hdu, request.series, several=False)
    pipeline = request.pipeline(request.steps(steps))
    with console.notices(request.quiet), console.progress_bars(1, request.quiet):
        image = (work := _first_plane(input, pipeline, request)).images[0]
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
    axes = work.walk.specs[0].holding(part.shape, part.dtype.name).axes
    sides = "x".join(str(axis.length) for axis in reversed(axes))
    estimate = f"estimated from {sides} pixels" if part.size < image.size else ""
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
