"""From the options to plain geometry. Every backend tests these same float64 numbers in the same order."""

import math
from typing import NamedTuple

Values = tuple[float, ...]

#: How far outside an edge a pixel's centre may lie, so that rounding never decides.
SLACK = 1e-6


class Ring(NamedTuple):
    """Holds a point if its squared distance from (x, y) lies from `inner` squared to `outer` squared."""

    x: float
    y: float
    inner: float
    outer: float


class Bar(NamedTuple):
    """Holds a point within `half_length` of (x, y) along the direction, and `half_width` across it."""

    x: float
    y: float
    cos: float
    sin: float
    half_length: float
    half_width: float


class Shapes(NamedTuple):
    rings: list[Ring]
    bars: list[Bar]


def layout(
    width: int,
    height: int,
    center: Values | None,
    rings: tuple[Values, ...] | None,
    spokes: tuple[Values, ...] | None,
    segments: tuple[Values, ...] | None,
) -> Shapes:
    x, y = center or (width / 2, height / 2)
    if rings is spokes is segments is None:
        radius = 0.75 * min(width, height) / 2
        rings = ((radius, 10),)
        spokes = tuple((degrees, radius, 10) for degrees in (-90, -45, 0, 45, 90))
    bars = [_bar(x, y, math.radians(degrees % 360), length, half) for degrees, length, half in spokes or ()]
    bars += [
        _bar(x0, y0, math.atan2(y1 - y0, x1 - x0), math.hypot(x1 - x0, y1 - y0), half)
        for x0, y0, x1, y1, half in segments or ()
    ]
    return Shapes([_ring(x, y, radius, half + SLACK) for radius, half in rings or ()], bars)


def _ring(x: float, y: float, radius: float, half_width: float) -> Ring:
    return Ring(x, y, max(radius - half_width, 0.0), radius + half_width)


def _bar(x: float, y: float, angle: float, length: float, half_width: float) -> Bar:
    cos, sin = math.cos(angle), math.sin(angle)
    return Bar(x + cos * length / 2, y + sin * length / 2, cos, sin, length / 2 + SLACK, half_width + SLACK)
