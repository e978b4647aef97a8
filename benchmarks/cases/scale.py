import functools

import cupy as cp
import numpy as np

from .. import nvidia, workloads
from . import Case

SETTINGS = {"gain": 0.46, "offset": 3}


def cases():
    """CuPy gets one fused kernel, in float32."""
    fused = cp.ElementwiseKernel(
        "T value", "float32 scaled", "scaled = value * {gain}f + {offset}".format(**SETTINGS)
    )
    peers = [("CuPy", functools.partial(nvidia.with_cupy, fused))]
    for dtype in "uint8", "float32":
        image = functools.partial(workloads.photo, dtype)
        yield Case(
            f"scale {dtype}",
            image,
            "scale",
            settings=SETTINGS,
            peers=peers,
            peer_checks={"CuPy": np.allclose},
        )
