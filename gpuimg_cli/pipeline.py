"""One file's way through a backend: one upload, every step, render, one download."""

from __future__ import annotations

from collections.abc import Generator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, cast

from . import formats
from .backends.base import Image, Stream
from .errors import UsageError
from .operation import Result, Step
from .render import render

if TYPE_CHECKING:
    import numpy as np

    from .backends.cuda.memory import Image as CardImage
    from .backends.cuda.stream import CudaStream
    from .formats.png_container import Scanlines


class Output(Protocol):
    """A result that is ready for a writer thread."""

    @property
    def nbytes(self) -> int: ...

    def write(self, path: Path) -> None: ...


@dataclass(frozen=True)
class Planes:
    stack: formats.Stack

    @property
    def nbytes(self) -> int:
        return sum(plane.nbytes for plane in self.stack.planes)

    def write(self, path: Path) -> None:
        formats.write(path, self.stack)


@dataclass
class Findings:
    """What the user is told of a file."""

    pixels: int = 0
    #: For each plane of labels, how many there are, and whether "objects" or "regions".
    counts: list[tuple[int, str]] = field(default_factory=list)
    #: What of the file was left unread, or how its picture was made.
    notices: list[str] = field(default_factory=list)
    #: Hints about the parameters. They hold for a whole batch.
    advice: list[str] = field(default_factory=list)


def run_steps(stream: Stream, image: Image, steps: Sequence[Step], preview: bool = False) -> Result:
    """With `preview`, the last step may give something to look at in place of its exact values."""
    result = Result(image)
    with stream.stage("kernel"):
        for number, step in enumerate(steps, 1):
            result = step.apply(stream, result, preview and number == len(steps))
    return result


@dataclass(frozen=True)
class Pipeline:
    steps: tuple[Step, ...]
    render: str = "auto"

    def __post_init__(self) -> None:
        if self.render not in ("auto", "raw") and not (self.steps and self.steps[-1].operation.labels):
            raise UsageError(f"--render {self.render} draws labels, which only label and watershed make.")

    def process(
        self,
        stream: Stream,
        decoded: formats.Stack | Scanlines,
        target: formats.Format | None,
        findings: Findings,
    ) -> Generator[None, None, Output | None]:
        """Each `yield` asks the caller to wait for the stream. It can serve other streams meanwhile."""
        stack = decoded if isinstance(decoded, formats.Stack) else None
        planes: Sequence[np.ndarray | Scanlines] = stack.planes if stack else [cast("Scanlines", decoded)]
        if target and target.picture and len(planes) > 1:
            raise UsageError(f"{target.name} cannot hold its {len(planes)} planes; write .tif or .npy")
        preview = bool(target and target.picture and self.render == "auto")
        drawn = self.steps[-1:] if preview and self.steps and self.steps[-1].draws else ()
        computed = self.steps[: len(self.steps) - len(drawn)]
        findings.notices += stack.notices if stack else ()

        arrays = []
        for plane in planes:
            source = upload(stream, plane)
            yield
            result = run_steps(stream, source, computed, preview)
            findings.pixels += source.shape[0] * source.shape[1]
            findings.counts += [(result.count, result.kind)] if result.kind != "values" else []
            findings.advice += result.notices
            if target is None:
                continue
            with stream.stage("render"):
                shown = render(stream, source, replace(result, notices=()), self.render, target)
            findings.notices += shown.notices
            image = run_steps(stream, shown.image, drawn).image
            if _card_encodes(stream, target, image):
                from .formats import png_cuda

                return (yield from png_cuda.encode(cast("CardImage", image)))
            with stream.stage("download"):
                arrays.append(stream.download(image))
        yield
        if target is None:
            return None
        return Planes(replace(stack, planes=arrays) if stack else formats.Stack(arrays))


def _card_encodes(stream: Stream, target: formats.Format, image: Image) -> bool:
    return stream.backend_name == "cuda" and target is formats.PNG and max(image.shape) <= target.max_side


def upload(stream: Stream, plane: np.ndarray | Scanlines) -> Image:
    from .arrays import check_size

    check_size(plane.shape)
    if isinstance(plane, tuple):
        from .formats import png_cuda

        return png_cuda.unfilter(cast("CudaStream", stream), plane)
    with stream.stage("upload"):
        return stream.upload(plane)
