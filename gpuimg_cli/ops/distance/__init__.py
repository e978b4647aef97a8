"""The exact Euclidean distance transform.

A pixel's gap is its distance to the background within its own column. Its squared distance is then the
least (x - c)**2 + gap(c)**2 over the columns c of its row. All of that is done in integers, and only the
root is rounded: to float64 and then to float32.
"""

from ...backends.base import Stream
from ...model import Array, Plane
from ...operation import Operation, derives
from ..grey import to_grey
from ..no_data import restore_no_data
from ..threshold import foreground

HELP = """Give each pixel its distance to the background.

The input is a mask, such as threshold makes, or labels: background is the grey at or below 0. The result is
float32: the exact Euclidean distance between pixel centres, and 0 on the background. Nothing beyond the
border is background, and an image without any is infinite everywhere. NaN stays, and is no background.
"""


def distance(stream: Stream, grey: Array) -> Array:
    background = foreground(stream, grey, 0, invert=True)
    return restore_no_data(stream, grey, stream.load(__name__).distance(background))


def apply(stream: Stream, source: Plane) -> Plane:
    return Plane(distance(stream, to_grey(stream, source.pixels)))


OPERATION = Operation(
    "distance",
    HELP,
    (),
    apply,
    describe=derives("float32", grey=True),
    reach="whole",
    example="mask.png distance.tif",
)
