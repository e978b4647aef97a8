import numpy as np

from ...backends.cuda.kernel import Kernels
from ...backends.cuda.memory import TILE_BYTES, Image

kernels = Kernels(f"{__package__}.kernels")


def within(grey: Image, low: np.generic, high: np.generic) -> Image:
    mask = grey.stream.image(grey.shape, bool)
    spans = grey.height * grey.pitch // TILE_BYTES
    grey.stream.launch(kernels.within, spans, grey, mask, spans, low, high)
    return mask
