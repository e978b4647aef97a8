"""The test of a point against a shape, for the fast backends: plain arithmetic on numbers or arrays.

With `margin`, it tells whether the shape comes that close. So a run of pixels is ruled out by one test.
"""

from typing import Any

import numpy as np


def in_ring(ring: Any, x: Any, y: Any, margin: float = 0) -> Any:
    x0, y0, inner, outer = ring
    dx, dy = x - x0, y - y0
    squared = dx * dx + dy * dy
    if not margin:
        return (squared >= inner * inner) & (squared <= outer * outer)
    inner, outer = inner - margin, outer + margin
    return ((squared >= inner * inner) | (inner < 0)) & (squared <= outer * outer)


def in_bar(bar: Any, x: Any, y: Any, margin: float = 0) -> Any:
    x0, y0, cos, sin, half_length, half_width = bar
    dx, dy = x - x0, y - y0
    if margin:
        half_length, half_width = half_length + margin, half_width + margin
    return (abs(dy * cos - dx * sin) <= half_width) & (abs(dx * cos + dy * sin) <= half_length)


def white(dtype: np.dtype) -> np.generic:
    return dtype.type(np.iinfo(dtype).max if dtype.kind in "iu" else 1)
