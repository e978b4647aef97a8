"""One thread finishes each statistic, by the steps that the CPU takes."""

from typing import Any

from ...backends.cuda.intrinsics import Pixels, Pointer, cast, f64, grid_stride, kernel, unrolled
from ...backends.cuda.keys import from_key, key_type
from ...traverse.kernels import as_in_a_rule
from ..measure import patches
from ..measure.fixed import DIGIT, DIGIT_BITS
from ..measure.layout import digits
from ..summary import layout
from .statistics import from_middle, from_sums


@unrolled
def _mean_and_ends(image: Pixels, totals: Pointer) -> Any:
    dtype = image.data.dtype
    flipped, greatest = (cast(totals[slot], key_type(dtype)) for slot in (layout.LEAST, layout.GREATEST))
    ends = patches.values_of((flipped, greatest), dtype)
    low, high = totals[layout.TOTAL], totals[layout.TOTAL + 1] if digits(dtype) == 2 else 0
    total = f64(high + (low >> DIGIT_BITS)) * 2.0**DIGIT_BITS + f64(low & DIGIT)
    scale = patches.scale(flipped, greatest, dtype) if dtype.kind == "f" else f64(1)
    return as_in_a_rule(from_sums, f64(totals[layout.PIXELS]), total, scale, *ends)


@kernel
def mean_and_ends(image: Pixels, totals: Pointer, mean: Pointer, lowest: Pointer, highest: Pointer) -> None:
    for _ in grid_stride(1):
        mean[0], lowest[0], highest[0] = _mean_and_ends(image, totals)


@unrolled
def _middle(image: Pixels, keys: Pointer, count: Any) -> Any:
    dtype = image.data.dtype
    two = (f64(from_key(keys[at], dtype)) for at in range(2))
    return as_in_a_rule(lambda *numbers: [from_middle(dtype.name, *numbers)], count, *two)[0]


@kernel
def middle(image: Pixels, keys: Pointer, ranks: Pointer, median: Pointer) -> None:
    for _ in grid_stride(1):
        median[0] = _middle(image, keys, ranks[2])
