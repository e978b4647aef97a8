"""What is done to each file of a batch."""

from __future__ import annotations

import functools
from collections.abc import Generator, Sequence
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .. import chain, formats
from ..backends.base import Stream
from ..errors import UsageError
from ..model import Array, Plane
from ..operation import Step
from ..ops import OPERATIONS
from ..render import render
from . import measuring, transfers
from .layers import Layers
from .steps import advance, displayed_after, is_window, run_steps, with_own_window
from .transfers import Output

if TYPE_CHECKING:
    import numpy as np

    from ..formats.png_container import Scanlines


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


@dataclass
class Product:
    """All that comes back from the backend for one file."""

    findings: Findings = field(default_factory=Findings)
    output: Output | None = None
    #: One for each plane, if a table is wanted.
    measured: list[measuring.Measured] = field(default_factory=list)

    @property
    def nbytes(self) -> int:
        return sum(part.nbytes for part in (self.output, *self.measured) if part)


@dataclass
class _Trail:
    """One plane on its way through the steps. It keeps only the images that are needed at the end."""

    result: Plane
    display: formats.Display
    #: What labels are drawn over, and how that is shown: the input, or what a window made of it.
    backdrop: tuple[Array, formats.Display]
    intensities: Array

    def take(self, stream: Stream, step: Step, measured: bool = False, preview: bool = False) -> _Trail:
        result, display = advance(stream, self.result, step, preview), displayed_after(step, self.display)
        backdrop = (result.pixels, display) if is_window(step) else self.backdrop
        return _Trail(result, display, backdrop, result.pixels if measured else self.intensities)


@dataclass(frozen=True)
class Pipeline:
    """It is checked when it is made, and pickles in a few kilobytes."""

    steps: tuple[Step, ...]
    render: str = "auto"
    table: bool = False
    summary: bool = False
    measure_after: str | None = None
    max_pixels: int | None = None
    hdu: str | None = None
    #: Where relative paths start. A worker's own working folder is not the user's.
    folder: str = ""

    def __post_init__(self) -> None:
        if not (self.steps and self.steps[-1].operation.labels):
            *others, last = (name for name, operation in OPERATIONS.items() if operation.labels)
            makers = f"The last step must be {', '.join(others)} or {last}"
            if self.render not in ("auto", "raw"):
                raise UsageError(f"--render {self.render} draws labels. {makers}.")
            if self.table:
                raise UsageError(f"--table lists labelled objects. {makers}; or ask for a --summary.")
        if self._measured_step is not None and not self.measures:
            raise UsageError("--measure-after picks the intensities of a table. Add --table or --summary.")

    def __reduce__(self) -> tuple[Any, ...]:
        """Without the layers' pixels."""
        return Pipeline, tuple(getattr(self, each.name) for each in fields(self))

    @property
    def measures(self) -> bool:
        return self.table or self.summary

    @functools.cached_property
    def layers(self) -> Layers:
        return Layers(self.steps, self.max_pixels, Path(self.folder))

    @functools.cached_property
    def _measured_step(self) -> int | None:
        return None if self.measure_after is None else measuring.position(self.steps, self.measure_after)

    @functools.cached_property
    def _history(self) -> str:
        return chain.spell(self.steps)

    def inspect(self, path: str) -> formats.Source:
        return formats.inspect(Path(self.folder, path), self.max_pixels, self.hdu)

    def process(
        self, stream: Stream, decoded: formats.Stack | Scanlines, target: formats.Format | None
    ) -> Generator[None, None, Product]:
        """Each `yield` asks the caller to wait for the stream. It can serve other streams meanwhile."""
        stack = decoded if isinstance(decoded, formats.Stack) else formats.Stack([])
        planes: Sequence[np.ndarray | Scanlines]
        planes = decoded.planes if isinstance(decoded, formats.Stack) else [decoded]
        if target and target.picture and len(planes) > 1:
            raise UsageError(f"{target.name} cannot hold its {len(planes)} planes; write .tif or .npy")
        self.layers.check_fit(len(planes), planes[0].shape)
        settled = with_own_window(self.steps, stack.display)

        product, arrays = Product(Findings(notices=list(stack.notices))), []
        for number in range(len(planes)):
            source = transfers.upload(stream, planes[number])
            steps = [self.layers.bind(stream, step, number) for step in settled]
            yield
            image = self._plane(stream, source, steps, stack.display, target, product)
            if image is not None and target and (encode := target.encoder(stream.backend_name, image.shape)):
                encoded = encode(stream, image)
                yield
                product.output = transfers.Picture(encoded())
            elif image is not None:
                arrays.append(transfers.download(stream, image))
            del source, steps, image  # the next plane can have their memory
        if not product.output:
            yield
        if arrays:
            product.output = transfers.Planes(replace(stack, planes=arrays, history=self._history))
        return product

    def _plane(
        self,
        stream: Stream,
        source: Array,
        steps: Sequence[Step],
        display: formats.Display,
        target: formats.Format | None,
        product: Product,
    ) -> Array | None:
        """Run the steps and measure. Gives the image to write, if one is wanted."""
        before = _Trail(Plane(source), display, (source, display), source)
        for number, step in enumerate(steps[:-1]):
            before = before.take(stream, step, number == self._measured_step)

        # For a picture the last step may draw over its input's, or give a preview. Tables get the real thing.
        last = steps[-1] if steps else None
        looked_at = last if target and target.picture and self.render == "auto" else None
        drawn = [looked_at] if looked_at and looked_at.draws else []
        previewed = looked_at if looked_at and looked_at.operation.preview else None
        exact = before
        if last and (self.measures or not (drawn or previewed)):
            exact = before.take(stream, last, len(steps) - 1 == self._measured_step)
        if self.measures:
            product.measured.append(self._measure(stream, before.result, last, exact))
        shown = before if drawn else before.take(stream, previewed, preview=True) if previewed else exact

        findings, result = product.findings, shown.result
        findings.pixels += source.shape[0] * source.shape[1]
        findings.counts += [(int(result.count), result.kind)] if last and last.operation.labels else []
        findings.advice += [
            text for hint in result.advice if (text := hint()) and text not in findings.advice
        ]
        if target is None:
            return None
        backdrop, display = (source, shown.display) if result.kind == "values" else shown.backdrop
        with stream.stage("render"):
            picture = render(
                stream,
                backdrop,
                result,
                self.render,
                target,
                display,
                lambda image: run_steps(stream, image, drawn).pixels,
            )
        findings.notices += [notice for notice in picture.notices if notice not in findings.notices]
        return picture.pixels

    def _measure(self, stream: Stream, before: Plane, last: Step | None, exact: _Trail) -> measuring.Measured:
        result, intensities, under = exact.result, exact.intensities, None
        if result.kind != "values":
            under = result.pixels
        elif last and last.operation.covers:
            with stream.stage("measure"):
                under = last.operation.covers(stream, before, **dict(last.values))
        elif self.measure_after is None:
            intensities = result.pixels
        return measuring.measure(stream, result, intensities, under, self.table, self.summary)
