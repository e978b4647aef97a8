"""A thread owns pixels, one at a time."""

from ...backends.cuda.intrinsics import (
    Pixels,
    Pointer,
    atomic_add,
    atomic_max,
    atomic_or,
    f64,
    grid_stride,
    i32,
    kernel,
    load_fresh,
    split,
    u32,
)
from . import FRACTIONAL, HIGHEST, NEGATIVE, TOO_HIGH


@kernel
def convert(image: Pixels, labels: Pixels, found: Pointer) -> None:
    """`found` gets the highest label, and the faults. Atomics on one address queue up: only news is sent."""
    highest = faults = i32(0)
    for pixel in grid_stride(image.height * image.width):
        y, x = split(pixel, image.width)
        value, label = f64(image.data[y * image.pitch + x]), i32(0)
        if value < 0:
            faults = i32(faults | NEGATIVE)
        elif value > HIGHEST:
            faults = i32(faults | TOO_HIGH)
        elif value == value:
            label = i32(value)
            if label != value:
                faults = i32(faults | FRACTIONAL)
        labels.data[y * labels.pitch + x] = label
        highest = max(highest, label)
    if highest and highest > load_fresh(found, 0):
        atomic_max(found, 0, highest)
    if faults and faults & ~load_fresh(found, 1):
        atomic_or(found, 1, faults)


@kernel
def list_distinct(labels: Pixels, seen: Pointer, numbers: Pointer, count: Pointer) -> None:
    """`seen` has a bit for each number, and whoever sets one lists it.

    An object's first pixel has another label before it and above it, so only such pixels try.
    """
    for pixel in grid_stride(labels.height * labels.width):
        y, x = split(pixel, labels.width)
        at = y * labels.pitch + x
        label = labels.data[at]
        if label and (x == 0 or labels.data[at - 1] != label):
            word, bit = label >> 5, u32(1 << (label & 31))
            is_corner = y == 0 or labels.data[at - labels.pitch] != label
            if is_corner and not seen[word] & bit and not atomic_or(seen, word, bit) & bit:
                numbers[atomic_add(count, 0, 1)] = label


@kernel
def close_up(labels: Pixels, numbers: Pointer, count: int, result: Pixels) -> None:
    """A label becomes the count of the sorted numbers that are not above it, found by bisection."""
    for pixel in grid_stride(labels.height * labels.width):
        y, x = split(pixel, labels.width)
        label = labels.data[y * labels.pitch + x]
        low, high = i32(0), i32(count if label else 0)
        while low < high:
            middle = i32((low + high) >> 1)
            if numbers[middle] <= label:
                low = i32(middle + 1)
            else:
                high = middle
        result.data[y * result.pitch + x] = low
