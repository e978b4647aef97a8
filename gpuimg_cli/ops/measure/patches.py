"""A thread's patch of pixels, in registers: parts for `unrolled` functions.

A set of its pixels is a word, with a bit for each in raster order.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from ...backends.cuda.intrinsics import (
    Pixels,
    cast,
    f64,
    i32,
    i64,
    maximum,
    minimum,
    reinterpret,
    select,
    u32,
)
from ...backends.cuda.keys import from_key, key_type, to_key
from ...backends.cuda.samples import load_samples
from . import layout
from .fixed import BITS, DIGIT, DIGIT_BITS, LEAST_EXPONENT
from .layout import PATCH_HEIGHT, PATCH_WIDTH

FIRST_COLUMN, FIRST_ROW = 0x11111111, 0xF
_BIAS, _INFINITE, _FRACTION_BITS = 1023, 2047, 52


def load(image: Pixels, x: Any, y: Any) -> list[Any]:
    """The patch that starts at this sample. Whatever lies outside the image is arbitrary."""
    rows = [i64(minimum(y + dy, image.height - 1)) * image.pitch for dy in range(PATCH_HEIGHT)]
    return [sample for row in rows for sample in load_samples(image.data, row + x, PATCH_WIDTH)]


def inside(image: Pixels, x: Any, y: Any) -> Any:
    columns, rows = minimum(image.width - x, PATCH_WIDTH), minimum(image.height - y, PATCH_HEIGHT)
    return ((u32(1) << columns) - 1) * FIRST_COLUMN & u32(0xFFFFFFFF) >> PATCH_WIDTH * (PATCH_HEIGHT - rows)


def where(conditions: Iterable[Any]) -> Any:
    pixels = u32(0)
    for bit, condition in enumerate(conditions):
        pixels = select(condition, pixels | 1 << bit, pixels)
    return pixels


def known(values: Sequence[Any], pixels: Any, dtype: np.dtype) -> Any:
    """Those of the pixels that are not NaN."""
    return pixels & where(value == value for value in values) if dtype.kind == "f" else pixels


def ends(values: Sequence[Any], pixels: Any, dtype: np.dtype) -> list[Any]:
    """The least key with its bits flipped, and the greatest. Both are 0 if there are no pixels."""
    every = np.iinfo(key_type(dtype)).max
    least, greatest = cast(every, key_type(dtype)), cast(0, key_type(dtype))
    for bit, value in enumerate(values):
        key, counts = to_key(value, dtype), pixels & 1 << bit != 0
        least = select(counts, minimum(least, key), least)
        greatest = select(counts, maximum(greatest, key), greatest)
    return [least ^ every, greatest]


def scale(flipped: Any, greatest: Any, dtype: np.dtype) -> Any:
    """`fixed.scales` of these `ends`, made from the exponent's bits."""
    keys = flipped ^ np.iinfo(key_type(dtype)).max, greatest
    largest = maximum(*(abs(f64(from_key(key, dtype))) for key in keys))
    biased = i32(reinterpret(largest, np.float64, np.uint64) >> _FRACTION_BITS)
    exponent = maximum(biased - _BIAS + 1 - BITS, LEAST_EXPONENT)
    bits = select(biased < _INFINITE, i64(_BIAS - exponent) << _FRACTION_BITS, 0)
    return reinterpret(bits, np.int64, np.float64)


def digits(values: Sequence[Any], pixels: Any, scale: Any, dtype: np.dtype) -> list[list[Any]]:
    """The patch in fixed point, a digit at a time from the lowest, with 0 outside the pixels."""
    units = [select(pixels & 1 << bit != 0, value, 0) for bit, value in enumerate(values)]
    if dtype.kind == "f":
        scaled = [f64(value) * scale for value in units]
        units = [i64(select(each == each, each, 0)) for each in scaled]
    if layout.digits(dtype) == 1:
        return [units]
    return [[i32(each & DIGIT) for each in units], [i32(each >> DIGIT_BITS) for each in units]]
