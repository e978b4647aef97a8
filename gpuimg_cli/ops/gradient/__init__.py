"""The Sobel gradient's magnitude.

It is worked out in float64 and rounded once, so that the squares of float32 values neither overflow
nor vanish.
"""

import functools
import operator
from collections.abc import Callable
from typing import Any

from ...backends.base import Stream
from ...model import Array, Plane
from ...operation import Operation, derives
from ...traverse import is_float, isnan, real, rule, single, sqrt, where

HELP = """Measure edge strength: the Sobel magnitude, divided by 8.

The result is the slope in grey values per pixel, as float32.

Each colour channel is filtered separately, and alpha is unchanged. Beyond the border, the edge pixel is
repeated. A NaN pixel stays NaN. A NaN neighbour counts as equal to the pixel being filtered.

In a volume the window is a cube, and the magnitude is divided by 32. The result is then in grey values per
voxel, whatever the spacing.
"""


def _squared(window: Any, rise: Callable[[Any, Any], Any], widen: Callable[[Any], Any] = real) -> Any:
    """Along each axis in turn, the rise is smoothed along the others. A stride is a step in the window."""

    def smoothed(at: int, stride: int, others: list[int]) -> Any:
        if not others:
            return rise(window[at + stride], window[at - stride])
        before, middle, after = (smoothed(at + side * others[0], stride, others[1:]) for side in (-1, 0, 1))
        return before + 2 * middle + after

    strides = (1, 3) if len(window) == 9 else (1, 3, 9)
    slopes = (
        widen(smoothed(len(window) // 2, stride, [each for each in strides if each != stride]))
        for stride in strides
    )
    return functools.reduce(operator.add, (slope * slope for slope in slopes))


def _squared_with_care(window: Any) -> Any:
    centre = real(window[len(window) // 2])
    present = [where(isnan(value), centre, value) for value in map(real, window)]
    return _squared(present, lambda end, start: where(end == start, 0.0, end - start))


@rule(radius=1)
def _slope(window: Any, *, of_bytes: bool) -> Any:
    centre, scale = window[len(window) // 2], 1 / 8 if len(window) == 9 else 1 / 32
    if of_bytes:  # in a plane the square is exact in float32, and its root rounds alike there
        return single(sqrt(_squared(window, operator.sub, lambda whole: whole))) * scale
    square = _squared(window, operator.sub)
    if not is_float(centre):
        return sqrt(square) * scale
    square = where(isnan(square), lambda: _squared_with_care(window), square)
    return where(isnan(centre), centre, single(sqrt(square) * scale))


def gradient(stream: Stream, image: Array, slices: int = 0) -> Array:
    """As float32. Equal infinities are level."""
    return _slope.apply(stream, image, dtype="float32", slices=slices, of_bytes=image.dtype.itemsize == 1)


def apply(stream: Stream, source: Plane) -> Plane:
    return Plane(gradient(stream, source.pixels, source.slices))


OPERATION = Operation(
    "gradient",
    HELP,
    (),
    apply,
    describe=derives("float32"),
    reach=1,
    example="part.png edges.png",
)
