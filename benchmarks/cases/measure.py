"""Our time includes the table's way to the host, and cuCIM's does not."""

import functools

import cupy as cp
import numpy as np

from .. import nvidia, workloads
from . import Case
from .label import PATTERNS, bright_parts, mask_of, with_scipy


def peers(grey):
    def prepare(image):
        from cucim.skimage.measure import regionprops_table

        labels, intensities = cp.asarray(image), grey and cp.asarray(grey())
        wanted = ["area", "bbox", "centroid"]
        wanted += ["centroid_weighted", "intensity_mean", "intensity_min", "intensity_max"] if grey else []
        return lambda: regionprops_table(labels, intensities, properties=wanted)

    return nvidia.installed({"cuCIM": prepare})


def same_shapes(output, expected):
    pairs = {"area": "area"}
    for index, axis in enumerate("zyx" if "z" in expected else "yx"):
        pairs |= {f"bbox-{index}": axis, f"centroid-{index}": f"centroid_{axis}"}
    return all(np.allclose(output[theirs], expected[ours]) for theirs, ours in pairs.items())


def case(title, mask, grey=None, **settings):
    return Case(
        title,
        lambda: with_scipy(mask()),
        "measure",
        settings=settings,
        layers={"intensities": grey} if grey else {},
        peers=peers(grey),
        peer_checks={"cuCIM": same_shapes},
    )


def cases():
    for pattern in PATTERNS:
        yield case(f"measure {pattern}", functools.partial(mask_of, pattern))
    for dtype in "uint8", "uint16", "float32":
        grey = functools.partial(workloads.photo, dtype)
        yield case(f"measure blobs with {dtype} intensities", lambda: mask_of("blobs"), grey)
    yield case("measure photograph with intensities, 4476x2984", bright_parts, workloads.large_photo)
    yield case("volume measure", workloads.volume_blobs, workloads.volume, volume=True)
