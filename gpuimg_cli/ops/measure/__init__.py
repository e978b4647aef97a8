"""A table of objects: where each lies, and how bright it is."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ...backends.base import Stream
from ...model import Array, Later, Plane
from ..grey import to_grey
from ..numbering import as_labels, compact

if TYPE_CHECKING:
    from .tallies import Columns

COLUMNS = (
    *("label", "area", "x", "y", "width", "height", "centroid_x", "centroid_y"),
    *("weighted_x", "weighted_y", "mean", "min", "max", "sum"),
    "touches_border",
)


def measure(stream: Stream, labels: Plane, intensities: Array | None) -> Later[Columns]:
    """A row for each label present. Labels of the kind "values" are a user's, and are checked on the way.

    `intensities` has their height and width. Without it, the columns from `weighted_x` to `sum` are left out.
    """
    from .tallies import columns

    backend, image = stream.load(__name__), labels.pixels
    grey = None if intensities is None else to_grey(stream, intensities)
    shape, floats = image.shape, grey is not None and grey.dtype.kind == "f"

    def counted_first() -> Later[Columns]:
        dense, highest, numbers = compact(
            stream, as_labels(stream, image) if labels.kind == "values" else labels
        )
        tallies = backend.tally(dense, int(highest), grey)
        return lambda: columns(tallies(), shape, numbers, floats)

    if stream.backend_name != "cuda" or labels.gaps or len(shape) > 2 or image.dtype.kind == "f":
        return counted_first()
    tallies = backend.tally(image, backend.room_for(image), grey)

    def table() -> Columns:
        if found := tallies():
            return columns(found, shape, None, floats)
        again = counted_first()
        stream.wait()
        return again()

    return table
