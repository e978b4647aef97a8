import numpy as np

from ...backends.cuda.kernel import Kernels
from ...backends.cuda.memory import Image

kernels = Kernels(f"{__package__}.kernels")


def gaussian(image: Image, weights: list[float]) -> Image:
    stream = image.stream
    rounded = stream.put(np.array(weights, np.float32))
    across, result = stream.image(image.shape, np.float32), stream.image(image.shape, np.float32)
    pixels = image.height * image.width
    stream.launch(kernels.smooth, pixels, image, across, rounded, len(weights), False)
    stream.launch(kernels.smooth, pixels, across, result, rounded, len(weights), True)
    return result
