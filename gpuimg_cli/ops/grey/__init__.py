"""Grey from colour: (299 R + 587 G + 114 B + 500) // 1000, and for floats without the rounding.

Floats are weighed in float64, in that order, and a NaN comes out as the one quiet NaN. Alpha is ignored.
"""

import math
import sys
from typing import Any

from ...backends.base import Stream
from ...model import Array
from ...traverse import clip, is_float, rule, where


@rule(pixels=True)
def _weighed(pixel: Any, *, wide: bool) -> Any:
    if len(pixel) == 2:
        return pixel[:1]
    red, green, blue = pixel[:3]
    weighted = 299 * red + 587 * green + 114 * blue
    if wide:  # float64's largest values overflow on the way
        return [where(abs(weighted) < math.inf, weighted / 1000, lambda: _of_huge(red, green, blue))]
    return [weighted / 1000 if is_float(weighted) else (weighted + 500) // 1000]


def _of_huge(red: Any, green: Any, blue: Any) -> Any:
    small, most = (299 * (red / 1024) + 587 * (green / 1024) + 114 * (blue / 1024)) / 1000, sys.float_info.max
    return where(abs(small) < math.inf, clip(small * 1024, -most, most), small)


def to_grey(stream: Stream, image: Array) -> Array:
    if len(image.shape) == 2:
        return image
    return _weighed.apply(stream, image, dtype=image.dtype.name, channels=1, wide=image.dtype == "float64")
