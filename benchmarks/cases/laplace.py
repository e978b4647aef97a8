import functools

import numpy as np
from scipy import ndimage

from .. import nvidia, workloads
from . import Case

WEIGHTS = np.array([[-1, -1, -1], [-1, 8, -1], [-1, -1, -1]], np.float32)


def signed(image):
    return ndimage.correlate(image.astype(np.float64), WEIGHTS, mode="nearest")


def magnitude(image):
    return abs(signed(image)).clip(0, 255)


def clipped(output, _):
    """NPP drops the negative half."""
    return np.array_equal(output, signed(workloads.photo()).clip(0, 255))


def cases():
    case = functools.partial(Case, operation="laplace", reference=signed)
    to_magnitude = functools.partial(case, reference=magnitude, preview=True)
    grey, peers = workloads.photo, nvidia.laplace()
    yield to_magnitude(
        "laplace uint8 to magnitude", grey, peers=peers, peer_checks={"NPP": clipped}, target=10
    )
    yield case("laplace uint8 to int16", grey, target=14)
    yield case(
        "laplace float32",
        lambda: grey("float32"),
        peers=peers,
        peer_checks={"NPP": functools.partial(np.allclose, atol=1e-5)},
        tolerance=1e-5,
        target=30,
    )
    yield to_magnitude("laplace uint8 to magnitude, 4476x2984", workloads.large_photo, peers=peers)
