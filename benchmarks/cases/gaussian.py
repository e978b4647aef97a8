"""cuCIM is the peer: on grey images it is faster than CuPy's own."""

import functools

import numpy as np

from .. import nvidia, workloads
from . import Case


def with_cucim(sigma, image):
    from cucim.skimage import filters

    return filters.gaussian(image, sigma=sigma, preserve_range=True)


def close(output, expected):
    return np.allclose(output, expected, rtol=0, atol=1e-5 * np.ptp(expected))


def cases():
    for dtype, sigmas in ("uint8", [1]), ("float32", [1, 2, 8, 100]):
        for sigma in sigmas:
            image = functools.partial(workloads.photo, dtype)
            peers = nvidia.installed(
                {"cuCIM": functools.partial(nvidia.with_cupy, functools.partial(with_cucim, sigma))}
            )
            options = {"settings": {"sigma": sigma}, "peers": peers, "peer_checks": {"cuCIM": close}}
            yield Case(f"gaussian {sigma} {dtype}", image, "gaussian", **options)
