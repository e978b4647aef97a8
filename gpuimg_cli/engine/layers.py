"""The further images that steps name, such as `--markers FILE`."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from .. import formats
from ..errors import UsageError
from ..model import Array, Spec
from ..operation import Step
from ..ops.numbering import as_labels
from .graph import Node, source

if TYPE_CHECKING:
    import numpy as np

    from ..backends.base import Backend, Stream

Decoded: TypeAlias = "np.ndarray | formats.Coded"


def upload(stream: Stream, plane: Decoded) -> Array:
    """The backend finishes what the reader left to it."""
    if finish := getattr(plane, "upload", None):
        return finish(stream)
    with stream.stage("upload"):
        return stream.upload(plane)  # type: ignore[arg-type]


def paths(steps: Sequence[Step]) -> list[str]:
    return list(dict.fromkeys(path for step in steps for path in step.layers.values()))


def planes_of(file: formats.Source) -> list[np.ndarray]:
    """A palette gives its indices. Where there is no data, there is no marker and no mask."""
    planes = list(file.planes(indices=True))
    if voids := file.spec.no_data_in_band:
        return [plane * ((plane < voids[0]) | (voids[1] < plane)) for plane in planes]
    return planes


class Layers:
    """Each file is decoded once. One plane serves all planes of an input; a stack serves plane by plane."""

    def __init__(self, steps: Sequence[Step], max_pixels: int | None, folder: str = "") -> None:
        self._markers = {step.layers["markers"] for step in steps if "markers" in step.layers}
        self._stacks: dict[str, list[np.ndarray]] = {}
        self.notices: list[str] = []
        for path in paths(steps):  # each is held whole, so the limit for a plane is its limit
            file = formats.inspect(Path(folder, path), max_pixels or formats.DEFAULT_MAX_PIXELS)
            self._stacks[path] = planes_of(file)
            self.notices += [f"{path}: {notice}" for notice in file.notices]

    def sources(self) -> dict[str, Node]:
        return {
            path: source(Spec.of_plane(first.shape, first.dtype.name))
            for path, (first, *_) in self._stacks.items()
        }

    def planes(self, number: int) -> list[np.ndarray]:
        """For each of the `sources`, what goes with an input's plane of this number."""
        return [planes[number % len(planes)] for planes in self._stacks.values()]

    def check_values(self, backend: Backend) -> None:
        """Markers that are no labels are refused once, and not by every file of a batch."""
        for path in self._markers:
            for plane in self._stacks[path]:
                with backend.stream() as stream:
                    try:
                        as_labels(stream, upload(stream, plane))
                    except UsageError as error:
                        raise UsageError(f"--markers {path}: {error}") from None

    def check_fit(self, spec: Spec) -> None:
        """Refuse an input that they do not fit."""
        for path, planes in self._stacks.items():
            height, width = planes[0].shape[:2]
            if (height, width) != (spec.height, spec.width):
                raise UsageError(
                    f"it has {spec.width}x{spec.height} pixels, and {path} has {width}x{height}; "
                    "make them alike"
                )
            if len(planes) not in (1, spec.planes):
                raise UsageError(
                    f"{path} has {len(planes)} planes, and this file {spec.planes}; give it as many, or one"
                )
