"""Grey from colour: (299 R + 587 G + 114 B + 500) // 1000, and for floats without the rounding.

Floats are weighed in float64, in that order, and a NaN comes out as the one quiet NaN. Alpha is ignored.
"""

from typing import Any

from ...backends.base import Stream
from ...model import Array
from ...traverse import is_float, rule


@rule(pixels=True)
def _weighed(pixel: Any) -> Any:
    if len(pixel) == 2:
        return pixel[:1]
    red, green, blue = pixel[:3]
    weighted = 299 * red + 587 * green + 114 * blue
    return [weighted / 1000 if is_float(weighted) else (weighted + 500) // 1000]


def to_grey(stream: Stream, image: Array) -> Array:
    return (
        image if len(image.shape) == 2 else _weighed.apply(stream, image, dtype=image.dtype.name, channels=1)
    )
