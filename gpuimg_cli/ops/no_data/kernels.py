from typing import Any

from ...backends.cuda.intrinsics import Pixels, grid_stride, i64, kernel, split


@kernel
def blank_nan(grey: Pixels, result: Pixels, blank: Any) -> None:
    """A thread owns a pixel."""
    for pixel in grid_stride(grey.height * grey.width):
        y, x = split(pixel, grey.width)
        at = i64(y) * grey.pitch + x
        if grey.data[at] != grey.data[at]:
            result.data[at] = blank
