"""The statistics of `statistics.py`, as scalars that stay on the card."""

import numpy as np

from ...backends.cuda.kernel import Kernels
from ...backends.cuda.stream import CudaStream, Image, Scalar
from ..statistics.cuda import select
from ..summary.cuda import totals_of

kernels = Kernels(f"{__package__}.kernels")


def mean_and_ends(stream: CudaStream, grey: Image) -> tuple[Scalar, ...]:
    found = tuple(Scalar(stream, 1, np.float64) for _ in range(3))
    stream.launch(kernels.mean_and_ends, 1, grey, totals_of(grey, grey, None), *found, threads=32)
    return found


def median(stream: CudaStream, grey: Image) -> Scalar:
    found = Scalar(stream, 1, np.float64)
    stream.launch(kernels.middle, 1, grey, *select(grey, [0.5]), found, threads=32)
    return found
