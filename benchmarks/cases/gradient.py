import functools

import cupy as cp
import numpy as np
from cupyx.scipy import ndimage

from .. import nvidia, workloads
from . import Case


def with_cucim(image):
    """It has another scale, so its output is not ours. The work is alike."""
    from cucim.skimage import filters

    return filters.sobel(image, mode="nearest")


def with_cupy(image):
    return cp.hypot(*(ndimage.sobel(image, axis, cp.float32, "nearest") for axis in (0, 1))) / 8


def cases():
    works = {"cuCIM": with_cucim, "CuPy": with_cupy}
    peers = nvidia.installed(
        {name: functools.partial(nvidia.with_cupy, work) for name, work in works.items()}
    )
    checks = {"CuPy": functools.partial(np.allclose, atol=1e-6)}
    for dtype in "uint8", "uint16", "float32":
        image = functools.partial(workloads.photo, dtype)
        yield Case(f"gradient {dtype}", image, "gradient", peers=peers, peer_checks=checks)
    yield Case("gradient uint8 RGB", workloads.photo_rgb, "gradient")
