import numpy as np

from ...backends.cuda.kernel import Kernels
from ...backends.cuda.memory import Image

kernels = Kernels(f"{__package__}.kernels")

#: The rows in a thread's tile. A taller one loads fewer rows twice, but leaves fewer threads.
TILE_HEIGHT = 4


def gradient(image: Image) -> Image:
    result = image.stream.image(image.shape, np.float32)
    tiles = result.tiles(TILE_HEIGHT)
    image.stream.launch(kernels.sobel(image.channels, TILE_HEIGHT), tiles, image, result, tiles, threads=128)
    return result
