import functools

import cupy as cp
import numpy as np

import gpuimg_cli as gpuimg
from gpuimg_cli.ops.measure import measure
from gpuimg_cli.ops.numbering import as_labels

from .. import nvidia, workloads
from . import Case
from .label import PATTERNS, bright_parts, mask_of, with_scipy


class Measuring(Case):
    """The input is labels. Our time includes the table's way to the host, and cuCIM's does not."""

    def prepare(self, stream, image):
        labels = as_labels(stream, stream.upload(image))
        grey = stream.upload(self.layers["grey"]()) if self.layers else None
        return lambda: measure(stream, labels, grey)

    def check(self, stream, result, image):
        expected = self.call(image, backend="multicore")
        np.testing.assert_equal(result(), expected, err_msg=self.title)
        return expected, sum(make().nbytes for make in self.layers.values())

    def call(self, image, **options):
        return gpuimg.measure(image, *(make() for make in self.layers.values()), **options)


def peers(grey):
    def prepare(image):
        from cucim.skimage.measure import regionprops_table

        labels, intensities = cp.asarray(image), grey and cp.asarray(grey())
        wanted = ["area", "bbox", "centroid"]
        wanted += ["centroid_weighted", "intensity_mean", "intensity_min", "intensity_max"] if grey else []
        return lambda: regionprops_table(labels, intensities, properties=wanted)

    return nvidia.installed({"cuCIM": prepare})


def same_shapes(output, expected):
    pairs = {"area": "area", "bbox-1": "x", "bbox-0": "y", "centroid-1": "centroid_x"}
    return all(np.allclose(output[theirs].get(), expected[ours]) for theirs, ours in pairs.items())


def case(title, mask, grey=None, target=None):
    return Measuring(
        title,
        lambda: with_scipy(mask()),
        "measure",
        layers={"grey": functools.cache(grey)} if grey else {},
        peers=peers(grey),
        peer_checks={"cuCIM": same_shapes},
        target=target,
    )


def cases():
    for pattern, target in zip(PATTERNS, (70, 300, 100), strict=True):
        yield case(f"measure {pattern}", functools.partial(mask_of, pattern), target=target)
    for dtype in "uint8", "uint16", "float32":
        grey = functools.partial(workloads.photo, dtype)
        yield case(f"measure blobs with {dtype} intensities", lambda: mask_of("blobs"), grey)
    yield case("measure photograph with intensities, 4476x2984", bright_parts, workloads.large_photo)
