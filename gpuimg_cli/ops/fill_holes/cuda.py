import numpy as np

from ...backends.cuda.kernel import Kernels
from ...backends.cuda.memory import Image

kernels = Kernels(f"{__package__}.kernels")


def enclosed(labels: Image, count: int) -> Image:
    """The pixels that have no label, or one that does not reach the border."""
    stream = labels.stream
    outside, result = stream.zeros(count + 1, np.uint8), stream.image(labels.shape, bool)
    stream.launch(kernels.mark_outside, max(labels.shape), labels, outside)
    stream.launch(kernels.fill, labels.tiles(1), labels, outside, result)
    return result
