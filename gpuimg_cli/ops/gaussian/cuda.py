import numpy as np

from ...backends.cuda.kernel import Kernels
from ...backends.cuda.stream import Buffer, Image
from ..alpha import colours_of
from .layout import ROW_THREADS, RUN, SQUARE, SQUARE_RADII, STRETCH, TAPS

kernels = Kernels(f"{__package__}.kernels")


def gaussian(image: Image, weights: list[float]) -> Image:
    result, radius = image.stream.image(image.shape, np.float32), len(weights) // 2
    if radius <= SQUARE_RADII[-1]:
        built = min(each for each in SQUARE_RADII if each >= radius)
        zeros = [0.0] * (built - radius)
        _in_one_pass(image, result, _bell(image, zeros + weights + zeros), built)
    else:
        _in_two_passes(image, result, _bell(image, weights + [0.0] * TAPS), radius)
    return result


def _bell(image: Image, weights: list[float]) -> Buffer:
    return image.stream.put(np.array(weights, np.float32))


def _in_one_pass(image: Image, result: Image, bell: Buffer, radius: int) -> None:
    kernel, colours = kernels.smooth_squares(radius), colours_of(image)
    squares = -(-image.height // SQUARE) * -(-image.width // SQUARE) * colours
    image.stream.launch_blocks(kernel, squares, image, result, bell, radius, colours, squares)


def _in_two_passes(image: Image, result: Image, bell: Buffer, radius: int) -> None:
    stream, across = image.stream, image.stream.image(image.shape, np.float32)
    stretches = image.height * -(-image.width // STRETCH) * image.channels
    stream.launch_blocks(
        kernels.smooth_rows, stretches, image, across, bell, radius, stretches, threads=ROW_THREADS
    )
    runs = -(-image.height // RUN) * image.width * image.channels
    stream.launch(kernels.smooth_columns, runs, across, result, bell, radius, runs, threads=128)
