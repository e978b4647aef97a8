"""The nodes that make a result ready for its file: rendering, and then encoding or a download."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

from ..backends.base import Stream
from ..errors import option
from ..formats import FITS, JPEG, NIFTI, TIFF, ZARR, Encoded, Format, affines
from ..lengths import lacks_depth
from ..model import Array, Later, Plane, Spec
from ..operation import Step
from ..ops import statistics
from ..render import Picture, render
from ..render.sections import Sections
from ..traverse import rule
from .graph import Node

if TYPE_CHECKING:
    import numpy as np

#: Cameras and scanners of 14 bits or fewer stay below this.
_DARK = 2**14


class Output(NamedTuple):
    """One plane, as its format's writer takes it."""

    plane: np.ndarray | Encoded
    #: How the picture was made, where that is not plain to see.
    notices: tuple[str, ...]
    #: Hints that hold for a whole batch.
    advice: tuple[str, ...]


def rendered(result: Node, backdrop: Node, mode: str, target: Format, overlay: Step | None = None) -> Node:
    """Labels are drawn over the `backdrop`, and the `overlay` over the finished picture."""
    display = (result if result.spec.kind == "values" else backdrop).spec.display

    to_look_at = target.picture and mode == "auto" and result.spec.kind == "values"
    sections = (
        Sections.of(result.spec, mode) if result.spec.volume and target.picture and mode != "raw" else None
    )

    def compute(stream: Stream, shown: Plane, behind: Plane) -> Picture:
        left_out: tuple[str, ...] = ()
        if sections:
            shown, behind = (sections.cut(stream, each) for each in (shown, behind))
        if to_look_at and result.spec.extra:
            colours = _colours.apply(stream, shown.pixels, dtype=shown.pixels.dtype.name, channels=3)
            shown = replace(shown, pixels=colours)
            left_out = ("The fourth sample is no alpha, so it is left out; TIFF keeps it.",)
        pixels, notices, _ = render(stream, behind, shown, mode, target, display, overlay)
        advice = _if_dark(stream, pixels) if to_look_at else ()
        if sections:
            pixels = sections.parted(stream, pixels, display.bottom_up)
        return Picture(pixels, (*left_out, *notices), advice)

    return Node(compute, (result, backdrop), result.spec, "render", planned=False)


@rule(pixels=True)
def _colours(pixel: Any) -> Any:
    return pixel[:3]


def _if_dark(stream: Stream, picture: Array) -> tuple[str, ...]:
    from ..backends.host import compiled

    ends = statistics.value_range(compiled(stream), picture) if picture.dtype == "uint16" else None
    dark = "The 16-bit values are kept, and so low that the picture looks dark. --window auto stretches them."
    return (dark,) if ends and 0 < ends[1] < _DARK else ()


def encoded(picture: Node, target: Format) -> Node:
    """By the format's codec on this backend, if it has one. A volume's planes are left to their writer."""
    sliced = picture.spec.volume and not target.picture

    def compute(stream: Stream, given: Picture) -> Later[Output]:
        image, *remarks = given
        if not sliced and (encode := target.encoder(stream.backend_name, image.shape)):
            finish = stream.replayed((compute, image.shape, image.dtype), encode, image)
            return lambda: Output(finish(), *remarks)
        pixels = stream.download(image)
        return lambda: Output(pixels, *remarks)

    return Node(compute, (picture,), picture.spec, "download", planned=False)


def downloaded(image: Node) -> Node:
    def compute(stream: Stream, plane: Plane) -> Later[np.ndarray]:
        pixels = stream.download(plane.pixels)
        return lambda: pixels

    return Node(compute, (image,), image.spec, "download", planned=False)


def losses(result: Spec, target: Format) -> Iterator[str]:
    """What the spec alone shows that the format will not keep."""
    if target == JPEG and result.dtype == "bool":
        yield "JPEG is lossy, and gives a mask grey fringes. --format png keeps it exact."
    if (voids := result.no_data_in_band) and target.holds(result.dtype, result.samples):
        declared = target == FITS and voids[0] == voids[1] and "int" in result.dtype
        if not (declared or target in (TIFF, ZARR)):
            values = " to ".join(dict.fromkeys(f"{end:g}" for end in voids))
            yield f"{target.name} cannot say that {values} means no data. TIFF can."
    if target == NIFTI and lacks_depth(result, affines.depth(result)):
        way_out = f"Give the size of a voxel with {option('spacing')}, or write NRRD or TIFF."
        yield f"NIfTI needs a size in z, and gets 1 since the image has none. {way_out}"
    yield from target.caveats(result)
