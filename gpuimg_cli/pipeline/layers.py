"""The further images that steps name, such as `--markers FILE`."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from .. import formats
from ..errors import UsageError
from ..operation import Step
from ..ops.numbering import as_labels
from .transfers import upload

if TYPE_CHECKING:
    from ..backends.base import Backend, Stream


def paths(steps: Sequence[Step]) -> list[str]:
    return list(dict.fromkeys(path for step in steps for path in step.layers.values()))


class Layers:
    """Each file is decoded once. One plane serves all planes of an input; a stack serves plane by plane."""

    def __init__(self, steps: Sequence[Step], max_pixels: int | None, folder: Path) -> None:
        self._markers = {step.layers["markers"] for step in steps if "markers" in step.layers}
        self.stacks = {
            path: formats.inspect(folder / path, max_pixels).decode(indices=True) for path in paths(steps)
        }

    @property
    def notices(self) -> list[str]:
        return [f"{path}: {notice}" for path, stack in self.stacks.items() for notice in stack.notices]

    def check_values(self, backend: Backend) -> None:
        """Markers that are no labels are refused once, and not by every file of a batch."""
        for path in self._markers:
            for plane in self.stacks[path].planes:
                with backend.stream() as stream:
                    try:
                        as_labels(stream, upload(stream, plane))
                    except UsageError as error:
                        raise UsageError(f"--markers {path}: {error}") from None

    def check_fit(self, planes: int, shape: tuple[int, ...]) -> None:
        """Refuse an input that they do not fit."""
        for path, stack in self.stacks.items():
            height, width = stack.planes[0].shape[:2]
            if (height, width) != shape[:2]:
                raise UsageError(
                    f"it has {shape[1]}x{shape[0]} pixels, and {path} has {width}x{height}; make them alike"
                )
            if len(stack.planes) not in (1, planes):
                raise UsageError(
                    f"{path} has {len(stack.planes)} planes, and this file {planes}; give it as many, or one"
                )

    def bind(self, stream: Stream, step: Step, plane: int, part: tuple[slice, ...] = (slice(None),)) -> Step:
        """The step with images on the backend in the place of its paths."""
        import numpy as np

        images = {}
        for name, path in step.layers.items():
            planes = self.stacks[path].planes
            images[name] = upload(stream, np.ascontiguousarray(planes[plane % len(planes)][part]))
        return step.given(**images)
