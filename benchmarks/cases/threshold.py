import functools

import cupy as cp
import numpy as np

from .. import nvidia, workloads
from . import Case


def above_otsu(image):
    from cucim.skimage import filters

    return image > filters.threshold_otsu(image)


def above_noise(image):
    median = cp.median(image)
    return image > median + 5 * 1.4826 * cp.median(abs(image - median))


def nearly(output, expected):
    """Sums in another order may move Otsu's level by a bin."""
    return np.mean(output != expected) < 0.01


def cases():
    for title, dtype, image in (
        ("uint8", "uint8", workloads.photo),
        ("uint16", "uint16", lambda: workloads.photo("uint16")),
        ("uint16 of 12 bits", "uint16", lambda: workloads.photo("uint16") >> 4),
        ("float32", "float32", lambda: workloads.photo("float32")),
    ):
        number = {"uint8": 100, "uint16": 3000, "float32": 0.5}[dtype]
        for level, name, work in (
            (number, "CuPy", lambda image, number=number: image > number),
            ("otsu", "cuCIM", above_otsu),
            ("5sigma", "CuPy", above_noise),
        ):
            peers = nvidia.installed({name: functools.partial(nvidia.with_cupy, work)})
            options = {"settings": {"level": level}, "peers": peers, "peer_checks": {name: nearly}}
            yield Case(f"threshold {level} {title}", image, "threshold", **options)
