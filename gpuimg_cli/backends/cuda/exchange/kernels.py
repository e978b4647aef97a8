from itertools import pairwise
from typing import Any

import numpy as np

from ..intrinsics import (
    Pointer,
    cast,
    f32,
    funnel_right,
    grid_stride,
    i32,
    i64,
    kernel,
    reinterpret,
    select,
    split,
    store_words,
    u32,
    unrolled,
    view,
)
from ..kernel import Pixels
from ..stream import TILE_BYTES
from ..tiles import words_of


def _single_of_half(half: Any) -> Any:
    size = u32(half) & 0x7FFF
    subnormal = reinterpret(f32(size) * 2.0**-24, np.float32, np.uint32)
    rebiased = (size << 13) + select(size < 0x7C00, 0x38000000, 0x70000000)
    return (u32(half) & 0x8000) << 16 | select(size < 0x0400, subnormal, rebiased)


#: From the bits of a type to those of its working type.
_CHANGES: dict[str | None, Any] = {
    None: lambda bits: bits,
    "bool": lambda bits: select(bits != 0, 1, 0),
    "int8": lambda bits: i32(cast(bits, np.int8)),
    "float16": _single_of_half,
    "int64": i32,
    "uint64": u32,
}


def _bools_of_bytes(word: Any) -> Any:
    """Any of a byte's low seven bits carries into its highest."""
    return ((word & 0x7F7F7F7F) + 0x7F7F7F7F | word) >> 7 & 0x01010101


def gather(size: int, new_size: int, change: str | None, order: str | None) -> Any:
    """From samples of `size` bytes to ones of `new_size`. With a byte `order`, they are loaded bytewise."""
    per_tile, packed = TILE_BYTES // new_size, size == new_size < 4 and order is None
    bits = np.uint64 if size == 8 else np.uint32

    def load(source: Pointer, at: Any) -> Any:
        if order is None:
            return cast(source[at], bits)
        places = range(size) if order == "little" else range(size - 1, -1, -1)
        return sum(cast(source[at + byte], bits) << 8 * place for byte, place in enumerate(places))

    @unrolled
    def copy_words(source: Pointer, at: Any, target: Pointer, to: Any) -> None:
        whole, first, shift = view(source, np.uint32), at * size >> 2, 8 * size * i32(at)
        words = [whole[first + word] for word in range(TILE_BYTES // 4 + 1)]
        words = [funnel_right(low, high, shift) for low, high in pairwise(words)]
        store_words(target, to, [*map(_bools_of_bytes, words)] if change == "bool" else words)

    @unrolled
    def copy_samples(
        source: Pointer, at: Any, x_step: Any, channel_step: Any, channel: Any, channels: Any, left: Any,
        target: Pointer, to: Any,
    ) -> Any:  # fmt: skip
        """Returns whether narrowing changed a value. Beyond those `left` in the row, the last one repeats."""
        to_next_pixel = x_step - i64(channels - 1) * channel_step
        samples, unfit = [], i32(0)
        for done in range(1, per_tile + 1):
            old = load(source, at)
            samples.append(_CHANGES[change](old))
            if new_size < size:
                unfit = select(cast(samples[-1], bits) != old, 1, unfit)
            last = channel == channels - 1
            at = at + select(done < left, select(last, to_next_pixel, channel_step), 0)
            channel = select(last, 0, channel + 1)
        store_words(target, to, words_of(samples, new_size))
        return unfit

    @kernel
    def gather_tiles(
        source: Pointer, start: int, z_step: int, y_step: int, x_step: int, channel_step: int,
        rows: int, height: int, samples: int, channels: int, words_end: int,
        target: Pointer, pitch: int, downwards: int, unfit: Pointer,
    ) -> None:  # fmt: skip
        """A thread owns 16 bytes of a row of the target, which is in words. Where the source is transposed,
        neighbouring threads go `downwards`, so that they still read neighbouring samples. A slice has so
        many `rows`. Where a row's samples are adjacent, it comes as one pixel of many `channels`. A tile
        within one pixel is loaded as words, if it starts before `words_end`.
        """
        across = (samples + per_tile - 1) // per_tile
        for tile in grid_stride(height * across):
            slow, fast = split(tile, height if downwards else across)
            y, column = (fast, slow) if downwards else (slow, fast)
            z, within = split(y, rows)
            x, channel = split(column * per_tile, channels)
            at = start + z * z_step + within * y_step + x * x_step + channel * channel_step
            to, left = y * pitch + column * (TILE_BYTES // 4), i32(samples - column * per_tile)
            if packed and at < words_end and channel + per_tile <= channels:
                copy_words(source, at, target, to)
            elif copy_samples(source, at, x_step, channel_step, channel, channels, left, target, to):
                unfit[0] = 1

    return gather_tiles


@kernel
def scatter(
    image: Pixels,
    target: Pointer,
    start: int,
    z_step: int,
    y_step: int,
    x_step: int,
    channel_step: int,
    rows: int,
) -> None:
    """A thread owns one sample, so that nothing between those of the target is written."""
    samples = image.width * image.channels
    for item in grid_stride(image.height * samples):
        y, sample = split(item, samples)
        x, channel = split(sample, image.channels)
        z, within = split(y, rows)
        at = start + z * z_step + within * y_step + x * x_step + channel * channel_step
        target[at] = image.data[y * image.pitch + sample]
