"""The nodes that make a result ready for its file: rendering, and then encoding or a download."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from ..backends.base import Stream
from ..formats import Encoded, Format
from ..model import Later, Plane
from ..operation import Step
from ..render import Picture, render
from .graph import Node

if TYPE_CHECKING:
    import numpy as np


class Output(NamedTuple):
    """One plane, as its format's writer takes it."""

    plane: np.ndarray | Encoded
    #: How the picture was made, where that is not plain to see.
    notices: tuple[str, ...]


def rendered(result: Node, backdrop: Node, mode: str, target: Format, overlay: Step | None = None) -> Node:
    """Labels are drawn over the `backdrop`, and the `overlay` over the finished picture."""
    display = (result if result.spec.kind == "values" else backdrop).spec.display

    def compute(stream: Stream, shown: Plane, behind: Plane) -> Picture:
        return render(stream, behind.pixels, shown, mode, target, display, overlay)

    return Node(compute, (result, backdrop), result.spec, "render", planned=False)


def encoded(picture: Node, target: Format) -> Node:
    """By the format's codec on this backend, if it has one."""

    def compute(stream: Stream, given: Picture) -> Later[Output]:
        image, notices = given
        if encode := target.encoder(stream.backend_name, image.shape):
            finish = encode(stream, image)
            return lambda: Output(finish(), notices)
        pixels = stream.download(image)
        return lambda: Output(pixels, notices)

    return Node(compute, (picture,), picture.spec, "download", planned=False)
