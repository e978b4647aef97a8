from typing import Any

from ...backends.cuda.intrinsics import Pixels, Pointer, device, f64, grid_stride, kernel, multiply, split
from ...backends.cuda.keys import store_canonical


@device
def weigh_integers(rgb: Pointer, at: int) -> Any:
    return (299 * rgb[at] + 587 * rgb[at + 1] + 114 * rgb[at + 2] + 500) // 1000


@device
def weigh_floats(rgb: Pointer, at: int) -> Any:
    red, green, blue = f64(rgb[at]), f64(rgb[at + 1]), f64(rgb[at + 2])
    return (multiply(red, 299) + multiply(green, 587) + multiply(blue, 114)) / 1000


def to_grey(floats: bool) -> Any:
    weigh = weigh_floats if floats else weigh_integers

    @kernel
    def grey(source: Pixels, target: Pixels) -> None:
        """A thread owns a pixel."""
        for pixel in grid_stride(source.height * source.width):
            y, x = split(pixel, source.width)
            at, to = y * source.pitch + x * source.channels, y * target.pitch + x
            if source.channels == 2:
                target.data[to] = source.data[at]
            else:
                store_canonical(target.data, to, weigh(source.data, at))

    return grey
