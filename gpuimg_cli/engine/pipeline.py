"""What is done to each plane of a batch's files, and the graph that does it."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from .. import chain, formats
from ..backends.base import Stream
from ..errors import UsageError
from ..model import Spec
from ..operation import Step
from ..ops import OPERATIONS, window
from ..ops.summary import Summary
from ..render.previews import to_look_at
from . import measuring, output
from .graph import Graph, applied, chained, source
from .layers import Decoded, Layers, upload

if TYPE_CHECKING:
    import numpy as np

#: So many kinds of file keep their graph, and with it their plans.
_GRAPHS = 64


class Processed(NamedTuple):
    """All that comes back from the backend for one plane. What was not asked for is None."""

    facts: measuring.Facts
    columns: dict[str, np.ndarray] | None
    summary: Summary | None
    output: output.Output | None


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
    series: int | None = None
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
        """Without the graphs, and the layers' pixels."""
        return Pipeline, tuple(getattr(self, each.name) for each in fields(self))

    @property
    def measures(self) -> bool:
        return self.table or self.summary

    @functools.cached_property
    def layers(self) -> Layers:
        return Layers(self.steps, self.max_pixels, self.folder)

    @functools.cached_property
    def history(self) -> str:
        return chain.spell(self.steps)

    @functools.cached_property
    def _measured_step(self) -> int | None:
        return None if self.measure_after is None else measuring.position(self.steps, self.measure_after)

    def inspect(self, path: str, target: formats.Format | None, series: int | None = None) -> formats.Source:
        """A file's header, and with it the whole job on that file, checked."""
        series = self.series if series is None else series
        file = formats.inspect(Path(self.folder, path), self.max_pixels, self.hdu, series)
        if target and (objection := target.objection(file.spec)):
            raise UsageError(objection)
        self.layers.check_fit(file.spec)
        self._graph(file.spec.plane(), file.spec.plane_shape, file.spec.dtype, target)
        return file

    def describe(self, spec: Spec) -> Spec:
        """Of the result for an image of this spec."""
        return functools.reduce(lambda before, step: step.describe(before), self.steps, spec)

    def advice(self, file: formats.Source, result: Spec, target: formats.Format | None) -> Iterator[str]:
        """What the header shows to be guessed, or lost on the way to the output."""
        if file.doubt and self.steps:
            yield file.doubt
        if target == formats.JPEG and result.dtype == "bool":
            yield "JPEG is lossy, and gives a mask grey fringes. --format png keeps it exact."
        if target and (voids := result.no_data_in_band) and target.holds(result.dtype, result.samples):
            declared = target == formats.FITS and voids[0] == voids[1] and "int" in result.dtype
            if not (declared or target == formats.TIFF):
                values = " to ".join(dict.fromkeys(f"{end:g}" for end in voids))
                yield f"{target.name} cannot say that {values} means no data. TIFF can."

    def process(
        self, stream: Stream, spec: Spec, number: int, plane: Decoded, target: formats.Format | None
    ) -> Processed:
        """One plane of an image, to be written in the `target` format or not at all."""
        graph = self._graph(spec.plane(), plane.shape, plane.dtype.name, target)
        images = [upload(stream, each) for each in (plane, *self.layers.planes(number))]
        results = graph.run(stream, *images)
        stream.wait()
        return Processed(*(later and later() for later in results))

    @functools.cached_property
    def _graph(self) -> Callable[..., Graph]:
        return functools.lru_cache(_GRAPHS)(self._build)

    def _build(self, spec: Spec, shape: tuple[int, ...], dtype: str, target: formats.Format | None) -> Graph:
        """The pixels have the last word on their shape and type."""
        steps, layers = self.steps, self.layers.sources()
        nodes = chained(steps, source(spec.holding(shape, dtype)), layers)
        shown, overlay = nodes[-1], None
        if steps and target and target.picture and self.render == "auto":
            preview, overlay = to_look_at(steps[-1])
            if preview is not steps[-1]:
                shown = applied(preview, nodes[-2], layers) if preview else nodes[-2]
        windowed = [
            node for step, node in zip(steps, nodes[1:], strict=True) if step.operation is window.OPERATION
        ]
        backdrop = (windowed or nodes[:1])[-1] if shown.spec.kind != "values" else shown
        intensities = None if self._measured_step is None else nodes[self._measured_step + 1]
        results = (
            measuring.facts(nodes[-1] if self.measures else shown),
            measuring.table(nodes[-1], intensities or nodes[0]) if self.table else None,
            measuring.summary(steps, nodes, intensities) if self.summary else None,
            output.encoded(output.rendered(shown, backdrop, self.render, target, overlay), target)
            if target
            else None,
        )
        return Graph([nodes[0], *layers.values()], results)
