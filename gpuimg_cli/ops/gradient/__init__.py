"""The Sobel gradient's magnitude.

It is worked out in float64 and rounded once, so that the squares of float32 values neither overflow
nor vanish.
"""

import operator
from collections.abc import Callable
from typing import Any

from ...backends.base import Stream
from ...model import Array, Plane
from ...operation import Operation, derives
from ...traverse import is_float, isnan, real, rule, single, sqrt, where

HELP = """Measure the slope: the Sobel magnitude, divided by 8.

The result is float32, in values per pixel. Each colour channel is filtered alone, and alpha stays as it is.
Beyond the border the edge pixel repeats. NaN stays where it is, and as a neighbour counts as equal to the
pixel.
"""


def _squared(window: Any, rise: Callable[[Any, Any], Any], widen: Callable[[Any], Any] = real) -> Any:
    nw, n, ne, w, _, e, sw, s, se = window
    across = widen(rise(ne, nw) + 2 * rise(e, w) + rise(se, sw))
    down = widen(rise(sw, nw) + 2 * rise(s, n) + rise(se, ne))
    return across * across + down * down


def _squared_with_care(window: Any) -> Any:
    centre = real(window[4])
    present = [where(isnan(value), centre, value) for value in map(real, window)]
    square = _squared(present, lambda end, start: where(end == start, 0.0, end - start))
    return where(isnan(centre), centre, square)


@rule(radius=1)
def _slope(window: Any, *, of_bytes: bool) -> Any:
    if of_bytes:  # the square is exact in float32, and its root rounds alike there
        return single(sqrt(_squared(window, operator.sub, lambda whole: whole))) * 0.125
    square = _squared(window, operator.sub)
    if is_float(window[4]):
        square = where(isnan(square) | isnan(window[4]), lambda: _squared_with_care(window), square)
    return sqrt(square) * 0.125


def gradient(stream: Stream, image: Array) -> Array:
    """As float32. Equal infinities are level."""
    return _slope.apply(stream, image, dtype="float32", of_bytes=image.dtype.itemsize == 1)


def apply(stream: Stream, source: Plane) -> Plane:
    return Plane(gradient(stream, source.pixels))


OPERATION = Operation(
    "gradient", HELP, (), apply, describe=derives("float32"), reach=1, example="part.png edges.png"
)
