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
    number, otsu = (100, "CuPy", lambda image: image > 100), ("otsu", "cuCIM", above_otsu)
    sigmas = "5sigma", "CuPy", above_noise
    for dtype, rules in ("uint8", [number, otsu]), ("uint16", [otsu, sigmas]), ("float32", [otsu, sigmas]):
        for level, name, work in rules:
            peers = nvidia.installed({name: functools.partial(nvidia.with_cupy, work)})
            options = {"settings": {"level": level}, "peers": peers, "peer_checks": {name: nearly}}
            yield Case(
                f"threshold {level} {dtype}",
                functools.partial(workloads.photo, dtype),
                "threshold",
                **options,
            )
