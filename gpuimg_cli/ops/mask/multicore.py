import numpy as np

from ...backends.bands import over_bands
from .geometry import in_bar, in_ring, white
from .shapes import Shapes

#: Squares of this side are ruled out by their centres, before any of their pixels is tested.
_SQUARE = 16
#: Rows at a time. This bounds the memory that a shape as large as the image takes.
_STRIP = 16 * _SQUARE


def mask(image: np.ndarray, shapes: Shapes, mode: str, invert: bool) -> np.ndarray:
    if mode == "binary":
        image = np.broadcast_to(False, image.shape[:2])
    result = np.empty(image.shape, image.dtype)
    fill = np.broadcast_to(0 if mode == "keep" else white(image.dtype), image.shape)
    inside, outside = (fill, image) if invert == (mode == "keep") else (image, fill)
    over_bands(_compose, len(image), result, inside, outside, shapes)
    if image.dtype.kind == "f":
        np.copyto(result, image, where=np.isnan(image))
    return result


def _compose(
    result: np.ndarray, inside: np.ndarray, outside: np.ndarray, shapes: Shapes, top: int, bottom: int
) -> None:
    result[top:bottom] = outside[top:bottom]
    width = result.shape[1]
    dy, dx = np.mgrid[:_SQUARE, :_SQUARE].reshape(2, -1)
    for first in range(top, bottom, _STRIP):
        ys, xs = np.mgrid[first : min(first + _STRIP, bottom) : _SQUARE, :width:_SQUARE].reshape(2, -1, 1)
        for test, group in ((in_ring, shapes.rings), (in_bar, shapes.bars)):
            for shape in group:
                near = test(shape, xs + _SQUARE / 2, ys + _SQUARE / 2, margin=_SQUARE)[:, 0]
                y, x = ys[near] + dy, xs[near] + dx
                covered = test(shape, x, y) & (y < bottom) & (x < width)
                y, x = y[covered], x[covered]
                result[y, x] = inside[y, x]
