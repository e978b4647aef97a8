import functools

import numpy as np

from .. import nvidia, workloads
from . import Case


def with_cupy(image):
    from cupyx.scipy import ndimage

    return ndimage.binary_fill_holes(image)


def cases():
    peers = nvidia.installed({"CuPy": functools.partial(nvidia.with_cupy, with_cupy)})
    for name, image in {"nuclei": workloads.nuclei_mask, "noise": lambda: workloads.noise() > 0}.items():
        yield Case(
            f"fill-holes {name}", image, "fill_holes", peers=peers, peer_checks={"CuPy": np.array_equal}
        )
