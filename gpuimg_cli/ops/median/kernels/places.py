"""Tiles of one colour channel, numbered by row, then column, then channel."""

from typing import Any

from ....backends.cuda.intrinsics import (
    Pixels,
    cast,
    i32,
    i64,
    maximum,
    minimum,
    quotient,
    select,
    split,
    unrolled,
)
from ....backends.cuda.keys import key_type, to_key


def _colours(image: Pixels) -> Any:
    return select(image.channels < 3, i32(1), i32(3))


def _covering(length: Any, step: Any) -> Any:
    return quotient(length - 1, step) + 1


@unrolled
def tile_count(image: Pixels, width: Any, height: Any) -> Any:
    return _covering(image.width, width) * _covering(image.height, height) * _colours(image)


@unrolled
def place_of(image: Pixels, tile: Any, width: Any, height: Any) -> tuple[Any, Any, Any]:
    """The tile's channel, and its first pixel's x and y."""
    cell, channel = split(tile, _colours(image))
    row, column = split(cell, _covering(image.width, width))
    return channel, column * width, row * height


@unrolled
def offset(image: Pixels, channel: Any, x: Any, y: Any) -> Any:
    return i64(y) * image.pitch + (i32(x) * image.channels + channel)


@unrolled
def sample_at(image: Pixels, channel: Any, x: Any, y: Any) -> Any:
    """Beyond the border the edge pixel repeats."""
    x, y = (minimum(maximum(i32(at), 0), length - 1) for at, length in ((x, image.width), (y, image.height)))
    return image.data[offset(image, channel, x, y)]


@unrolled
def key_at(image: Pixels, channel: Any, x: Any, y: Any) -> Any:
    """NaN has the highest key."""
    value, dtype = sample_at(image, channel, x, y), image.data.dtype
    return select(value == value, to_key(value, dtype), cast(-1, key_type(dtype)))
