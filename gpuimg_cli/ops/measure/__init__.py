"""A table of objects: where each lies, and how bright it is."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from ...backends.base import Stream
from ...model import Array, Plane
from ..grey import to_grey
from ..numbering import compact

if TYPE_CHECKING:
    from .tallies import Columns

COLUMNS = (
    *("label", "area", "x", "y", "width", "height", "centroid_x", "centroid_y"),
    *("weighted_x", "weighted_y", "mean", "min", "max", "sum"),
    "touches_border",
)


def measure(stream: Stream, labels: Plane, grey: Array | None) -> Callable[[], Columns]:
    """Queue the work. Once the stream has been waited for, the callable gives a row for each label present.

    `grey` has the labels' height and width. Without it, the columns from `weighted_x` to `sum` are left out.
    """
    from .tallies import columns

    image, highest, numbers = compact(stream, labels)
    grey = None if grey is None else to_grey(stream, grey)
    shape, floats = image.shape, grey is not None and grey.dtype.kind == "f"
    tallies = stream.load(__name__).tally(image, highest, grey)
    return lambda: columns(tallies(), shape, numbers, floats)
