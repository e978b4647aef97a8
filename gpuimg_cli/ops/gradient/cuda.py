import numpy as np

from ...backends.cuda.kernel import Kernels
from ...backends.cuda.memory import Image

kernels = Kernels(f"{__package__}.kernels")


def gradient(image: Image) -> Image:
    result = image.stream.image(image.shape, np.float32)
    image.stream.launch(kernels.sobel, image.height * image.width, image, result)
    return result
