import numpy as np

from ...backends.cuda.kernel import Kernels
from ...backends.cuda.stream import Buffer, Image
from ..alpha import colours_of
from .layout import ROW_THREADS, RUN, SQUARE, SQUARE_RADII, STRETCH, TAPS

kernels = Kernels(f"{__package__}.kernels")


def gaussian(image: Image, bells: list[list[float]], slices: int) -> Image:
    (*z, y, x), height = bells, image.height // slices
    if max(len(y), len(x)) // 2 <= SQUARE_RADII[-1]:
        result = _in_squares(image, y, x, height)
    else:
        result = _along_columns(_along_rows(image, x), y, height, 1)
    return _along_columns(result, z[0], slices, height) if z else result


def _bell(image: Image, weights: list[float], before: int, after: int) -> Buffer:
    return image.stream.put(np.pad(np.array(weights, np.float32), (before, after)))


def _in_squares(image: Image, y: list[float], x: list[float], height: int) -> Image:
    result, colours = image.stream.image(image.shape, np.float32), colours_of(image)
    radius = min(each for each in SQUARE_RADII if each >= max(len(y), len(x)) // 2)
    bells = [_bell(image, each, radius - len(each) // 2, radius - len(each) // 2) for each in (y, x)]
    squares = image.height // height * -(-height // SQUARE) * -(-image.width // SQUARE) * colours
    kernel = kernels.smooth_squares(radius)
    image.stream.launch_blocks(kernel, squares, image, result, *bells, radius, colours, height, squares)
    return result


def _along_rows(image: Image, weights: list[float]) -> Image:
    result, bell = image.stream.image(image.shape, np.float32), _bell(image, weights, 0, TAPS)
    stretches = image.height * -(-image.width // STRETCH) * image.channels
    arguments = image, result, bell, len(weights) // 2, stretches
    image.stream.launch_blocks(kernels.smooth_rows, stretches, *arguments, threads=ROW_THREADS)
    return result


def _along_columns(image: Image, weights: list[float], length: int, apart: int) -> Image:
    result, bell = image.stream.image(image.shape, np.float32), _bell(image, weights, 0, TAPS)
    runs = image.height // length * -(-length // RUN) * image.width * image.channels
    arguments = image, result, bell, len(weights) // 2, length, apart, runs
    image.stream.launch(kernels.smooth_columns, runs, *arguments, threads=128)
    return result
