from ...backends.cuda.intrinsics import Pixels, grid_stride, kernel, split


@kernel
def copy_alpha(source: Pixels, target: Pixels) -> None:
    """A thread owns a pixel."""
    for pixel in grid_stride(source.height * source.width):
        y, x = split(pixel, source.width)
        alpha = y * source.pitch + (x + 1) * source.channels - 1
        target.data[alpha] = source.data[alpha]
