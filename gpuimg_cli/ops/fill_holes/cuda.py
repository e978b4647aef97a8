import numpy as np

from ...backends.cuda.kernel import Kernels
from ...backends.cuda.memory import Image, Scalar

kernels = Kernels(f"{__package__}.kernels")


def enclosed(labels: Image, count: Scalar) -> Image:
    """The pixels that have no label, or one that does not reach the border."""
    stream, most = labels.stream, -(-labels.height * labels.width // 2)  # a chessboard has so many
    outside, result = stream.zeros(most + 1, np.uint8), stream.image(labels.shape, bool)
    stream.launch(kernels.mark_outside, max(labels.shape), labels, outside)
    stream.launch(kernels.fill, labels.tiles(1), labels, outside, result)
    return result
