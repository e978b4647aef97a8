import math

import numpy as np

from ...backends import progress
from .shapes import Shapes


def mask(image: np.ndarray, shapes: Shapes, mode: str, invert: bool) -> np.ndarray:
    height, width = image.shape[:2]
    result = np.zeros((height, width), bool) if mode == "binary" else image.copy()
    white = np.iinfo(result.dtype).max if result.dtype.kind in "iu" else 1
    pixels, fill = result.reshape(height, width, -1), 0 if mode == "keep" else white
    for y in progress.rows(height):
        for x in range(width):
            inside = covers(shapes, x, y) != invert
            if inside != (mode == "keep"):
                pixels[y, x] = [value if math.isnan(value) else fill for value in pixels[y, x]]
    return result


def covers(shapes: Shapes, x: int, y: int) -> bool:
    for x0, y0, inner, outer in shapes.rings:
        dx, dy = x - x0, y - y0
        if inner * inner <= dx * dx + dy * dy <= outer * outer:
            return True
    for x0, y0, cos, sin, half_length, half_width in shapes.bars:
        dx, dy = x - x0, y - y0
        if abs(dy * cos - dx * sin) <= half_width and abs(dx * cos + dy * sin) <= half_length:
            return True
    return False
