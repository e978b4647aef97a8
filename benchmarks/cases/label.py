import functools

import numpy as np
from scipy import ndimage

from .. import nvidia, workloads
from . import Case

PATTERNS = {"blobs": workloads.blobs, "noise": workloads.noise, "snake": workloads.snake}


def mask_of(pattern):
    return PATTERNS[pattern]().astype(bool)


def bright_parts():
    return workloads.large_photo() > 128


def with_scipy(image, connectivity=8):
    return ndimage.label(image, ndimage.generate_binary_structure(2, connectivity // 4))[0]


def same_partition(a, b):
    pairs = np.unique(a.astype(np.int64) << 32 | b)
    return len(pairs) == a.max() + 1 == b.max() + 1


def peers(connectivity):
    def with_cucim(image):
        from cucim.skimage import measure

        return measure.label(image, connectivity=connectivity // 4)

    def with_ndimage(image):
        from cupyx.scipy import ndimage as on_card

        return on_card.label(image, ndimage.generate_binary_structure(2, connectivity // 4))[0]

    works = {"cuCIM": with_cucim, "CuPy": with_ndimage}
    return nvidia.installed({name: functools.partial(nvidia.with_cupy, work) for name, work in works.items()})


def case(title, image, connectivity=8, target=None):
    return Case(
        title,
        image,
        "label",
        functools.partial(with_scipy, connectivity=connectivity),
        {"connectivity": connectivity},
        peers=peers(connectivity),
        peer_checks=dict.fromkeys(("cuCIM", "CuPy"), same_partition),
        target=target,
    )


def cases():
    for pattern, target in zip(PATTERNS, (110, 190, 300), strict=True):
        yield case(f"label {pattern}", functools.partial(mask_of, pattern), target=target)
    for pattern in PATTERNS:
        yield case(f"label {pattern}, connectivity 4", functools.partial(mask_of, pattern), 4)
    yield case("label photograph, 4476x2984", bright_parts)
    yield Case("label blobs, min-area 50", lambda: mask_of("blobs"), "label", settings={"min_area": 50})
    yield Case("label blobs, 19200x4320", workloads.tenfold(lambda: mask_of("blobs")), "label", with_scipy)
