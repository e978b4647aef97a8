import functools
import itertools

import cv2
import numpy as np

from .. import nvidia, workloads
from . import Case

TARGETS = {
    "uint8": {3: 14, 5: 55, 7: 160, 9: 360, 15: 1000, 31: 3000},
    "uint16": {3: 19, 5: 65, 7: 210, 9: 510, 15: 2000},
    "float32": {3: 32, 5: 125, 7: 400, 9: 950, 15: 4000},
}


def interiors_equal(a, b):
    return np.array_equal(a[8:-8, 8:-8], b[8:-8, 8:-8])


def holed():
    image = workloads.photo("float32")
    return np.where(np.random.default_rng(5).random(image.shape) < 0.05, np.nan, image)


def case(kind, image, size, target=None, with_peers=True):
    return Case(
        f"median {size} {kind}",
        image,
        "median",
        functools.partial(cv2.medianBlur, ksize=size)
        if kind.startswith(("uint8", "RGB")) and size < 128
        else None,
        {"size": size},
        peers=nvidia.median(size) if with_peers else [],
        peer_checks={"NPP": interiors_equal, "CV-CUDA": np.array_equal, "cuCIM": np.array_equal},
        target=target,
    )


def cases():
    for dtype, targets in TARGETS.items():
        for size, target in targets.items():
            yield case(dtype, functools.partial(workloads.photo, dtype), size, target)
    for size in (3, 5):
        yield case("RGB", workloads.photo_rgb, size)
    for size in (3, 5, 15):
        yield case("uint8, 4476x2984", workloads.large_photo, size)
    for dtype, size in itertools.product(TARGETS, (63, 255)):
        yield case(dtype, functools.partial(workloads.photo, dtype), size, with_peers=False)
    for size in (3, 5, 15):
        yield case("float32, 5% NaN", holed, size, with_peers=False)
