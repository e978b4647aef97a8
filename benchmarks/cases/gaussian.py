import functools

import cupy as cp
import numpy as np
from cupyx.scipy import ndimage

from .. import nvidia, workloads
from . import Case


def with_cucim(sigma, image):
    from cucim.skimage import filters

    return filters.gaussian(
        image, sigma=sigma, preserve_range=True, channel_axis=2 if image.ndim == 3 else None
    )


def with_cupy(sigma, image):
    return ndimage.gaussian_filter(image, (sigma, sigma, 0)[: image.ndim], output=cp.float32, mode="nearest")


def close(output, expected):
    return np.allclose(output, expected, rtol=0, atol=1e-5 * np.ptp(expected))


def with_bad_pixels():
    """One in a thousand is NaN."""
    image = workloads.photo("float32")
    return np.where(np.random.default_rng(0).random(image.shape) < 0.001, np.float32("nan"), image)


def case(title, image, sigma, checked=True):
    works = {"cuCIM": with_cucim, "CuPy": with_cupy}
    peers = {
        name: functools.partial(nvidia.with_cupy, functools.partial(work, sigma))
        for name, work in works.items()
    }
    checks = dict.fromkeys(works, close) if checked else {}
    return Case(
        f"gaussian {sigma} {title}",
        image,
        "gaussian",
        settings={"sigma": sigma},
        peers=nvidia.installed(peers),
        peer_checks=checks,
    )


def cases():
    for dtype, sigmas in ("uint8", (1, 2, 8)), ("float32", (1, 2, 3, 8, 100)):
        for sigma in sigmas:
            yield case(dtype, functools.partial(workloads.photo, dtype), sigma)
    yield case("uint8 RGB", workloads.photo_rgb, 1)
    yield case("float32 with NaN", with_bad_pixels, 2, checked=False)
