"""The exact Euclidean distance transform.

A pixel's gap is its distance to the background along the first axis alone. Along each further axis its
squared distance then falls to the least (x - c)**2 + square(c) over the places c of its line. All of that is
done in integers, and only the root is rounded: to float64 and then to float32.
"""

from typing import Any

from ... import lengths
from ...backends.base import Stream
from ...model import Array, Plane, Spec
from ...operation import Operation, derives
from ...traverse import rule, where
from ..grey import to_grey
from ..no_data import restore_no_data

HELP = """Give each pixel its distance to the nearest background pixel.

The input is a mask, such as threshold makes, or a label image. Pixels with a grey value of 0 or less are
background. The result is the exact Euclidean distance between pixel centres, as float32, and is 0 on the
background.

The area beyond the border does not count as background. An image with no background is infinite everywhere.
A NaN pixel stays NaN, and is not background.

Distances are in pixel widths. In a volume, distances along y and z follow the spacing. In a plane,
distances along y follow the spacing only if you give --spacing. With unequal spacing, the last bit of the
float32 may be off by one.
"""


def distance(stream: Stream, grey: Array, slices: int = 0, aspect: lengths.Extent | None = None) -> Array:
    """`aspect` is the step along each axis in pixel widths, and by default 1."""
    from .metric import Metric

    metric = Metric.of(grey.shape, slices, aspect)
    mask = grey if grey.dtype == bool else _not_background.apply(stream, grey, dtype="bool")
    return restore_no_data(stream, grey, stream.load(__name__).distance(mask, metric))


@rule()
def _not_background(value: Any) -> Any:
    return where(value <= 0, False, True)


def settle(spec: Spec, step: str = "distance") -> dict[str, Any]:
    """`step` is the name that errors give."""
    from .metric import Metric

    aspect = lengths.aspect(spec, step)
    Metric.of(spec.plane_shape, spec.slices, aspect)  # refuses what is too uneven
    return {"aspect": aspect}


def apply(stream: Stream, source: Plane, aspect: lengths.Extent | None = None) -> Plane:
    return Plane(distance(stream, to_grey(stream, source.pixels), source.slices, aspect))


OPERATION = Operation(
    "distance",
    HELP,
    (),
    apply,
    describe=derives("float32", grey=True),
    reach="whole",
    settle=settle,
    example="mask.png distance.tif",
)
