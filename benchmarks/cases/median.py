import functools
import itertools

import cv2
import numpy as np

from .. import nvidia, workloads
from . import Case

SIZES = {"uint8": (3, 5, 7, 9, 15, 31), "uint16": (3, 5, 7, 9, 15), "float32": (3, 5, 7, 9, 15)}


def interiors_equal(a, b):
    return np.array_equal(a[8:-8, 8:-8], b[8:-8, 8:-8])


def holed():
    image = workloads.photo("float32")
    return np.where(np.random.default_rng(5).random(image.shape) < 0.05, np.nan, image)


def case(kind, image, size, with_peers=True):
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
    )


def cases():
    for dtype, sizes in SIZES.items():
        for size in sizes:
            yield case(dtype, functools.partial(workloads.photo, dtype), size)
    for size in (3, 5):
        yield case("RGB", workloads.photo_rgb, size)
    for size in (3, 5, 15):
        yield case("uint8, 4476x2984", workloads.large_photo, size)
    for dtype, size in itertools.product(SIZES, (63, 255)):
        yield case(dtype, functools.partial(workloads.photo, dtype), size, with_peers=False)
    for size in (3, 5, 15):
        yield case("float32, 5% NaN", holed, size, with_peers=False)
