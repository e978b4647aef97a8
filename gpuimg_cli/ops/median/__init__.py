from ...backends.base import Stream
from ...model import Plane
from ...operation import Operation, Param, filters
from ...params import Integer
from ..alpha import restore_alpha

HELP = """Replace each pixel by the median of its square window.

Removes specks and keeps edges. Each colour channel is filtered alone, and alpha stays as it is. Beyond
the border the edge pixel repeats. NaN stays where it is and is left out of other windows; of an even
count the lower middle value wins.
"""


def apply(stream: Stream, source: Plane, size: int) -> Plane:
    filtered = stream.load(__name__).median(source.pixels, size)
    return Plane(restore_alpha(stream, source.pixels, filtered))


OPERATION = Operation(
    "median",
    HELP,
    (Param("size", Integer(1, 255, odd=True), 3, "The window's width and height: odd, from 1 to 255.", "K"),),
    apply,
    describe=filters(),
    reach=lambda size: size // 2,
    example="photos/ clean/ --size 5",
)
