from collections.abc import Sequence
from typing import Any

import numpy as np

from ...backends.cuda.intrinsics import Pixels, f64, grid_stride, i32, i64, kernel, minimum, split, unrolled
from ...backends.cuda.samples import load_samples, store_samples


def _weighed(rgb: Sequence[Any], dtype: np.dtype) -> Any:
    """A signed type is lifted above zero for the division."""
    red, green, blue = map(f64 if dtype.kind == "f" else i64 if dtype.itemsize == 4 else i32, rgb)
    weighted, lift = red * 299 + green * 587 + blue * 114, (dtype.kind == "i") << 8 * dtype.itemsize - 1
    return weighted / 1000 if dtype.kind == "f" else (weighted + (500 + 1000 * lift)) // 1000 - lift


def to_grey(channels: int, count: int) -> Any:
    @unrolled
    def weigh_span(source: Pixels, target: Pixels, x: Any, y: Any) -> None:
        """A load that would start beyond the row is of no pixel of the image, and takes other samples."""
        starts = [minimum(i64(x) * channels + at * count, source.pitch - count) for at in range(channels)]
        samples = [
            each for at in starts for each in load_samples(source.data, i64(y) * source.pitch + at, count)
        ]
        pixels = [samples[at : at + channels] for at in range(0, len(samples), channels)]
        greys = [pixel[0] if channels == 2 else _weighed(pixel[:3], source.data.dtype) for pixel in pixels]
        store_samples(target.data, i64(y) * target.pitch + x, greys)

    @kernel
    def grey(source: Pixels, target: Pixels, spans: int) -> None:
        """A thread owns `count` pixels of a row."""
        for span in grid_stride(spans):
            y, along = split(span, split(source.width - 1, count)[0] + 1)
            weigh_span(source, target, along * count, y)

    return grey
