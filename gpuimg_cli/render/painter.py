"""The passes that make a picture. Only the boxes have code for each backend: the rest are rules."""

import colorsys
import functools
import operator
from typing import Any

import numpy as np

from ..backends.base import Stream
from ..backends.host import compiled
from ..model import Array
from ..ops.window import Conversion, convert
from ..traverse import rule, where

#: Lines are a cyan that shows on black, white and every grey, and is rare in photographs. On a pixel
#: that differs from it by less than _TOO_ALIKE, summed over the channels, they take the second colour.
INK = (0, 200, 255)
SECOND_INK = (255, 32, 32)
_TOO_ALIKE = 160

#: A label's colour is the palette's entry `label & (_PALETTE_SIZE - 1)`, and 0 is black.
_PALETTE_SIZE = 4096


class Painter:
    def __init__(self, stream: Stream) -> None:
        self._stream = compiled(stream)

    def convert(self, image: Array, conversion: Conversion) -> Array:
        return convert(self._stream, image, conversion)

    def colour(self, labels: Array) -> Array:
        return _coloured.apply(self._stream, labels, _palette(), dtype="uint8", channels=3)

    def borders(self, labels: Array) -> Array:
        return _on_border.apply(self._stream, labels, dtype="bool")

    def boxes(self, labels: Array, count: int) -> Array:
        """The outermost pixels of each label's bounding box."""
        return self._stream.load(__package__).boxes(labels, count)

    def ink(self, picture: Array, marks: Array, width: int) -> Array:
        """Each mark inks a square of this width, up to 5. An even one reaches further right and down."""
        if width > 1:
            marks = _widened.apply(self._stream, marks, dtype="bool", width=width)
        return _inked.apply(self._stream, picture, marks, dtype="uint8")


@functools.cache
def _palette() -> np.ndarray:
    """Bright colours, as R, G, B in turn. Hues step by the golden angle, which keeps near numbers apart.

    Saturation and value take irrational steps too, and tell apart the numbers whose hues meet again.
    """
    golden = (5**0.5 - 1) / 2
    colours = [
        colorsys.hsv_to_rgb(n * golden % 1, 0.95 - 0.5 * (n * 2**0.5 % 1), 1 - 0.25 * (n * 3**0.5 % 1))
        for n in range(_PALETTE_SIZE)
    ]
    return np.rint(np.ravel(colours) * 255).astype(np.uint8)


@rule(pixels=True)
def _coloured(pixel: Any, palette: Any) -> Any:
    (label,) = pixel
    return [where(label != 0, palette[3 * (label & _PALETTE_SIZE - 1) + channel], 0) for channel in range(3)]


@rule(radius=1)
def _on_border(labels: Any) -> Any:
    """Between two labels the left or upper pixel is marked; against the background, the labelled one."""
    _, above, _, left, label, right, _, below, _ = labels
    return (label != 0) & ((right != label) | (below != label) | (left == 0) | (above == 0))


@rule(radius=2)
def _widened(marks: Any, *, width: int) -> Any:
    reach = range(2 - width // 2, 2 - width // 2 + width)
    return functools.reduce(operator.or_, (marks[5 * y + x] for x in reach for y in reach))


@rule(pixels=True)
def _inked(pixel: Any, mark: Any) -> Any:
    alike = sum(abs(sample - ink) for sample, ink in zip(pixel, INK, strict=True)) < _TOO_ALIKE
    inks = [where(alike, second, first) for first, second in zip(INK, SECOND_INK, strict=True)]
    return [where(mark[0], ink, sample) for ink, sample in zip(inks, pixel, strict=True)]
