"""Rendering on the CPU. `kernels` does the same on the card."""

import numpy as np

from ..backends.bands import over_bands
from ..ops.alpha import colours_of
from ..ops.window import Ramp
from .colours import INK, PALETTE_SIZE, SECOND_INK, TOO_ALIKE, palette
from .conversion import Conversion

#: So many pixels at a time keep their float64 values in the cache.
_CHUNK = 2**16


def convert(image: np.ndarray, conversion: Conversion) -> np.ndarray:
    height, width = image.shape[:2]
    source, colours = image.reshape(height, width, -1), colours_of(image)
    source = source[::-1] if conversion.flipped else source
    result = np.empty((height, width, conversion.channels), conversion.dtype)
    step = max(_CHUNK // width, 1)

    def convert_band(top: int, bottom: int) -> None:
        for first in range(top, bottom, step):
            rows = slice(first, min(first + step, bottom))
            shades = _ramped(source[rows, :, :colours], conversion.colour, result.dtype)
            for channel in range(colours_of(result)):
                result[rows, :, channel] = shades[..., min(channel, colours - 1)]
            if conversion.channels % 2 == 0:
                result[rows, :, -1] = _ramped(source[rows, :, -1], conversion.alpha, result.dtype)

    over_bands(convert_band, height)
    return result if conversion.channels > 1 else result.reshape(height, width)


def _ramped(values: np.ndarray, ramp: Ramp, dtype: np.dtype) -> np.ndarray:
    with np.errstate(all="ignore"):
        shades = (values.astype(np.float64) - ramp.low) * ramp.gain + 0.5
    return np.minimum(np.fmax(shades, 0), np.iinfo(dtype).max).astype(dtype)  # fmax turns NaN into 0


def colour(labels: np.ndarray) -> np.ndarray:
    result = np.empty((*labels.shape, 3), np.uint8)
    table = np.vstack([palette(), np.zeros(3, np.uint8)])

    def colour_band(top: int, bottom: int) -> None:
        band = labels[top:bottom]
        table.take(np.where(band, band & PALETTE_SIZE - 1, PALETTE_SIZE), 0, result[top:bottom], "clip")

    over_bands(colour_band, len(labels))
    return result


def borders(labels: np.ndarray) -> np.ndarray:
    """Between two labels the left or upper pixel is marked; against the background, the labelled one."""
    marks = np.zeros(labels.shape, bool)
    background = labels == 0
    marks[:, :-1] |= labels[:, :-1] != labels[:, 1:]
    marks[:-1] |= labels[:-1] != labels[1:]
    marks[:, 1:] |= background[:, :-1]
    marks[1:] |= background[:-1]
    return marks & ~background


def boxes(labels: np.ndarray, count: int) -> np.ndarray:
    """The outermost pixels of each label's bounding box."""
    height, width = labels.shape
    left, top = _least_coordinates(labels, count)
    from_right, from_bottom = _least_coordinates(labels[::-1, ::-1], count)
    right, bottom = width - 1 - from_right, height - 1 - from_bottom
    across = _lines((height, width), (top, bottom), left, right)
    return across | _lines((width, height), (left, right), top, bottom).T


def _least_coordinates(labels: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The least x and y of each label that occurs. Both are found among its upper left corners."""
    corners = labels > 0
    corners[:, 1:] &= labels[:, 1:] != labels[:, :-1]
    corners[1:] &= labels[1:] != labels[:-1]
    y, x = np.nonzero(corners)
    least = np.full((2, count + 1), labels.size)
    np.minimum.at(least[0], labels[y, x], x)
    np.minimum.at(least[1], labels[y, x], y)
    found = least[0] < labels.size
    return least[0, found], least[1, found]


def _lines(
    shape: tuple[int, int], sides: tuple[np.ndarray, ...], first: np.ndarray, last: np.ndarray
) -> np.ndarray:
    """Lines along the rows in `sides`, from column `first` to `last`, by a running maximum of their ends."""
    reach = np.zeros(shape, np.int32)
    for rows in sides:
        np.maximum.at(reach, (rows, first), (last + 1).astype(np.int32))
    return np.maximum.accumulate(reach, axis=1) > np.arange(shape[1], dtype=np.int32)


def ink(picture: np.ndarray, marks: np.ndarray, width: int) -> None:
    """Each mark inks a square of this width. Where that is even, it reaches further right and down."""
    for _ in ("rows", "columns"):
        padded = np.pad(marks, ((width // 2, (width - 1) // 2), (0, 0)))
        marks = np.logical_or.reduce([padded[first : first + len(marks)] for first in range(width)]).T
    pixels, marked = picture.reshape(-1, 3), np.flatnonzero(marks)
    inks = np.array([INK, SECOND_INK], np.int16)
    alike = np.abs(pixels[marked] - inks[0]).sum(axis=1) < TOO_ALIKE
    pixels[marked] = inks.take(alike, 0)
