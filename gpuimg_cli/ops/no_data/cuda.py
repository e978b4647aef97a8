import numpy as np

from ...backends.cuda.kernel import Kernels
from ...backends.cuda.memory import Image

kernels = Kernels(f"{__package__}.kernels")


def blank_nan(grey: Image, result: Image, blank: np.generic) -> None:
    grey.stream.launch(kernels.blank_nan, grey.height * grey.width, grey, result, blank)
