import functools

import numpy as np
from scipy import ndimage

from .. import nvidia, workloads
from . import Case

WEIGHTS = np.array([[-1, -1, -1], [-1, 8, -1], [-1, -1, -1]], np.float32)


def signed(image):
    return ndimage.correlate(image.astype(np.float64), WEIGHTS, mode="nearest")


def clipped(output, expected):
    """NPP's result has 8 bits, and no sign."""
    return np.array_equal(output, expected.clip(0, 255))


def cases():
    case = functools.partial(Case, function="laplace", reference=signed, peers=nvidia.laplace())
    yield case("laplace uint8 to int16", workloads.photo, peer_checks={"NPP": clipped})
    yield case(
        "laplace float32",
        lambda: workloads.photo("float32"),
        peer_checks={"NPP": functools.partial(np.allclose, atol=1e-5)},
        tolerance=1e-5,
    )
    yield case("laplace uint8 to int16, 4476x2984", workloads.large_photo, peer_checks={"NPP": clipped})
