from typing import Any

import numpy as np

from ...backends.cuda.intrinsics import (
    WARP,
    Pixels,
    Pointer,
    atomic_add,
    atomic_max,
    block_stride,
    cast,
    count_ones,
    cuda,
    grid_stride,
    i32,
    i64,
    kernel,
    maximum,
    minimum,
    pointer,
    select,
    shuffle,
    split,
    unrolled,
    view,
)
from ...backends.cuda.keys import key_type
from ..measure import patches
from ..measure.fixed import DIGIT, DIGIT_BITS
from ..measure.layout import PATCH_HEIGHT, PATCH_WIDTH, digits
from . import layout


def _saturated(colours: Pixels, channels: int, x: Any, y: Any) -> Any:
    """The pixels of a patch with a colour channel at its type's most. They fill a patch per channel."""
    starts = [minimum(x * channels + PATCH_WIDTH * i, colours.pitch - PATCH_WIDTH) for i in range(channels)]
    parts = [patches.load(colours, start, y) for start in starts]
    most, found = np.iinfo(colours.data.dtype).max, 0
    for channel in range(min(channels, 3)):
        places = [divmod(dx * channels + channel, PATCH_WIDTH) for dx in range(PATCH_WIDTH)]
        samples = [parts[part][PATCH_WIDTH * dy + at] for dy in range(PATCH_HEIGHT) for part, at in places]
        found |= patches.where(sample == most for sample in samples)
    return found


def add_up(dtype: str, channels: int, masked: bool, *parts: str) -> Any:
    """The parts are "ends" and "sums". Floats are scaled by their ends, so they need a pass for each."""
    sample, key = np.dtype(dtype), key_type(dtype)
    size = layout.size(digits(sample))
    first, last = 0 if "ends" in parts else layout.TOTAL, size if "sums" in parts else layout.TOTAL
    slots = range(first, last)

    def combine(slot: int, a: Any, b: Any) -> Any:
        return maximum(a, b) if slot <= layout.GREATEST else a + b

    @unrolled
    def nothing() -> Any:
        return [cast(0, key if slot <= layout.GREATEST else np.int64) for slot in slots]

    @unrolled
    def chosen(under: Pixels, x: Any, y: Any) -> Any:
        pixels = patches.inside(under, x, y)
        return pixels & patches.where(each != 0 for each in patches.load(under, x, y)) if masked else pixels

    @unrolled
    def add_patch(
        held: Any, grey: Pixels, colours: Pixels, x: Any, y: Any, pixels: Any, totals: Pointer
    ) -> Any:
        values, found = patches.load(grey, x, y), []
        if "ends" in parts:
            known = patches.known(values, pixels, sample)
            saturated = 0 if sample.kind == "f" else count_ones(known & _saturated(colours, channels, x, y))
            found += [*patches.ends(values, known, sample), count_ones(known), saturated]
        if "sums" in parts:
            ends = cast(totals[layout.LEAST], key), cast(totals[layout.GREATEST], key)
            scale = patches.scale(*ends, sample) if sample.kind == "f" else None
            places = patches.digits(values, pixels, scale, sample)
            found += [sum(map(i64, place)) for place in places]
            for i, j in layout.pairs(len(places)):
                products = [i64(a) * b for a, b in zip(places[i], places[j], strict=True)]
                products = [sum(products)] if len(places) == 1 else products
                found += [
                    sum(each & DIGIT for each in products),
                    sum(each >> DIGIT_BITS for each in products),
                ]
        return [combine(*each) for each in zip(slots, held, found, strict=True)]

    @unrolled
    def over_warp(held: Any, lane: Any) -> Any:
        """The first lane gets the whole."""
        for step in (1 << bit for bit in range((WARP - 1).bit_length())):
            others = [select(lane + step < WARP, shuffle(number, lane + step), 0) for number in held]
            held = [combine(*each) for each in zip(slots, held, others, strict=True)]
        return held

    @unrolled
    def publish(totals: Pointer, held: Any) -> None:
        for slot, number in zip(slots, held, strict=True):
            if slot <= layout.GREATEST:
                atomic_max(view(totals, np.uint64), slot, number)
            else:
                atomic_add(totals, slot, number)

    @unrolled
    def read(totals: Pointer) -> Any:
        return [totals[slot] for slot in slots]

    @kernel
    def add_up(grey: Pixels, colours: Pixels, under: Pixels, totals: Pointer) -> None:
        """A thread owns patches. Its numbers go to its warp, then to its block, then to the totals."""
        local = pointer(cuda.shared.array(size, np.int64))
        for slot in block_stride(size):
            local[slot] = 0
        cuda.syncthreads()  # they are zero before anything is added

        held, across = nothing(), i32((grey.width - 1) // PATCH_WIDTH + 1)
        for patch in grid_stride(across * ((grey.height - 1) // PATCH_HEIGHT + 1)):
            row, column = split(patch, across)
            x, y = i32(column * PATCH_WIDTH), i32(row * PATCH_HEIGHT)
            pixels = chosen(under, x, y)
            if pixels:
                held = add_patch(held, grey, colours, x, y, pixels, totals)
        lane = i32(cuda.threadIdx.x % WARP)
        held = over_warp(held, lane)
        if lane == 0:
            publish(local, held)
        cuda.syncthreads()  # the block's numbers are whole
        if cuda.threadIdx.x == 0:
            publish(totals, read(local))

    return add_up
