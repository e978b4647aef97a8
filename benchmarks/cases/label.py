import ctypes
import functools

import cupy as cp
import numpy as np
from scipy import ndimage

from .. import nvidia, workloads
from . import Case

PATTERNS = {"blobs": workloads.blobs, "noise": workloads.noise, "snake": workloads.snake}


def mask_of(pattern):
    return PATTERNS[pattern]().astype(bool)


def bright_parts():
    return workloads.large_photo() > 128


def rank(image, connectivity):
    return 1 if connectivity == 4 else image.ndim


def with_scipy(image, connectivity=8):
    return ndimage.label(image, ndimage.generate_binary_structure(image.ndim, rank(image, connectivity)))[0]


def same_partition(a, b):
    pairs = np.unique(a.astype(np.int64) << 32 | b)
    return len(pairs) == a.max() + 1 == b.max() + 1


@functools.cache
def _scratch():
    return cp.empty(1 << 30, cp.uint8)


def with_npp(connectivity, image):
    """NPP labels the background's parts too, so its output is not ours."""
    source, labels = cp.asarray(image), cp.empty(image.shape, cp.uint32)
    whole, norm, found = nvidia.Pair(*image.shape[::-1]), {8: 0, 4: 1}[connectivity], ctypes.c_int()
    target = labels, 4 * whole.x, whole

    def run():
        nvidia.npp()("LabelMarkersUF_8u32u_C1R", source, whole.x, *target, norm, _scratch())
        nvidia.npp()("CompressMarkerLabelsUF_32u_C1IR", *target, labels.size, ctypes.byref(found), _scratch())
        return labels

    return run


def peers(connectivity, volume):
    def with_cucim(image):
        from cucim.skimage import measure

        return measure.label(image, connectivity=rank(image, connectivity))

    def with_ndimage(image):
        from cupyx.scipy import ndimage as on_card

        return on_card.label(image, ndimage.generate_binary_structure(image.ndim, rank(image, connectivity)))[
            0
        ]

    works = {"cuCIM": with_cucim, "CuPy": with_ndimage}
    contenders = {name: functools.partial(nvidia.with_cupy, work) for name, work in works.items()}
    return nvidia.installed(
        contenders | ({} if volume else {"NPP": functools.partial(with_npp, connectivity)})
    )


def case(title, image, connectivity=8, **settings):
    return Case(
        title,
        image,
        "label",
        functools.partial(with_scipy, connectivity=connectivity),
        {"connectivity": connectivity, **settings},
        peers=peers(connectivity, "volume" in settings),
        peer_checks=dict.fromkeys(("cuCIM", "CuPy"), same_partition),
    )


def cases():
    for pattern in PATTERNS:
        yield case(f"label {pattern}", functools.partial(mask_of, pattern))
    for pattern in PATTERNS:
        yield case(f"label {pattern}, connectivity 4", functools.partial(mask_of, pattern), 4)
    yield case("label photograph, 4476x2984", bright_parts)
    yield Case("label blobs, min-area 50", lambda: mask_of("blobs"), "label", settings={"min_area": 50})
    yield Case("label blobs, 19200x4320", workloads.tenfold(lambda: mask_of("blobs")), "label", with_scipy)
    yield case("volume label", workloads.volume_blobs, volume=True)
