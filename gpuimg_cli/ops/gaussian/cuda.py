import numpy as np

from ...backends.cuda.kernel import Kernels
from ...backends.cuda.memory import Image
from ..alpha import colours_of
from .layout import ROW_THREADS, RUN, SQUARE, SQUARE_RADII, STRETCH, TAPS

kernels = Kernels(f"{__package__}.kernels")


def gaussian(image: Image, weights: list[float]) -> Image:
    stream, radius, colours = image.stream, len(weights) // 2, colours_of(image)
    bell = stream.put(np.array(weights + [0] * TAPS, np.float32))
    result = stream.image(image.shape, np.float32)
    if reach := next((built for built in SQUARE_RADII if built >= radius), None):
        squares = -(-image.height // SQUARE) * -(-image.width // SQUARE) * colours
        arguments = image, result, bell, radius, colours, squares
        threads = (SQUARE + 2 * reach) * SQUARE // RUN
        stream.launch_blocks(kernels.smooth_squares(reach), squares, *arguments, threads=threads)
        return result
    across = stream.image(image.shape, np.float32)
    stretches = image.height * -(-image.width // STRETCH) * image.channels
    stream.launch_blocks(
        kernels.smooth_rows, stretches, image, across, bell, radius, stretches, threads=ROW_THREADS
    )
    runs = -(-image.height // RUN) * image.width * image.channels
    stream.launch(kernels.smooth_columns, runs, across, result, bell, radius, runs, threads=128)
    return result
