"""The nuclei recipe with its table, beside SciPy and scikit-image: python -m benchmarks.chain [PATTERN ...]

The input is a 4K uint16 field: a synthetic one, or a mosaic of --images. Our time is the wall time of
`gpuimg.run` and `gpuimg.measure`, for cuda on a CuPy array. The two results must agree.
"""

import functools
import itertools
import statistics
import time
from pathlib import Path

import numpy as np
from scipy import ndimage
from skimage import filters, segmentation
from skimage.measure import regionprops_table

import gpuimg_cli as gpuimg

from . import harness, workloads
from .workloads import CHAIN, HEIGHT, WIDTH

REPEATS = 9
EIGHT = np.ones((3, 3))
PROPERTIES = (
    "area",
    "bbox",
    "centroid",
    "centroid_weighted",
    "intensity_mean",
    "intensity_min",
    "intensity_max",
)


def mosaic(folder):
    """The images in turn, in grey and each stretched to 16 bits, on shelves as high as their lowest."""
    tiles = []
    for path in sorted(folder.iterdir()):
        grey = np.atleast_3d(gpuimg.read(path))[..., :3].mean(axis=2)
        tiles.append(np.rint((grey - grey.min()) * (65535 / np.ptp(grey))).astype(np.uint16))
    supply, shelves = itertools.cycle(tiles), []
    while sum(map(len, shelves)) < HEIGHT:
        shelf = []
        while sum(tile.shape[1] for tile in shelf) < WIDTH:
            shelf.append(next(supply))
        lowest = min(map(len, shelf))
        shelves.append(np.hstack([tile[:lowest] for tile in shelf])[:, :WIDTH])
    return np.vstack(shelves)[:HEIGHT]


def ours(image, backend):
    """The labels, the table, and the seconds that they took."""
    start = time.perf_counter()
    labels = gpuimg.run(image, CHAIN, backend=backend)
    table = gpuimg.measure(labels, image, backend=backend)
    return labels, table, time.perf_counter() - start


def split(solid):
    depth = ndimage.gaussian_filter(ndimage.distance_transform_edt(solid), 2, mode="nearest")
    markers, count = ndimage.label(solid & (depth == ndimage.maximum_filter(depth, 11)), EIGHT)
    labels = segmentation.watershed(-depth, markers, connectivity=2, mask=solid)
    others = ndimage.label(solid & (labels == 0), EIGHT)[0]
    return np.where(others > 0, others + count, labels)


def drop_small(labels):
    kept = np.bincount(labels.ravel()) >= 15
    kept[0] = False
    return (np.cumsum(kept, dtype=np.int32) * kept)[labels]


@functools.cache
def theirs(folder):
    image, start = field(folder), time.perf_counter()
    smooth = ndimage.median_filter(image, 3, mode="nearest")
    labels = drop_small(split(ndimage.binary_fill_holes(smooth > filters.threshold_otsu(smooth))))
    return labels, regionprops_table(labels, image, PROPERTIES), time.perf_counter() - start


def agreement(labels, table, other_labels, other_table):
    """Ties in the distance fall differently in float32 and float64, so a few borders may differ."""
    both = (labels > 0) & (other_labels > 0)
    pairs, shared = np.unique(labels[both].astype(np.int64) << 32 | other_labels[both], return_counts=True)
    rows, other_rows = (pairs >> 32) - 1, (pairs & 0xFFFFFFFF) - 1
    overlap = shared / (table["area"][rows] + other_table["area"][other_rows] - shared)
    same = overlap == 1
    for name, other in (
        ("centroid_x", "centroid-1"),
        ("weighted_y", "centroid_weighted-0"),
        ("mean", "intensity_mean"),
    ):
        np.testing.assert_allclose(table[name][rows[same]], other_table[other][other_rows[same]], rtol=1e-9)
    objects = max(len(table["area"]), len(other_table["area"]))
    found = {"matched": np.sum(overlap > 0.5) / objects, "identical": np.sum(same) / objects}
    assert found["matched"] > 0.99, f"only {found['matched']:.1%} of the objects match"
    return found


def field(folder):
    return mosaic(folder) if folder else workloads.nuclei()


def placed(image, backend):
    if backend != "cuda":
        return image
    import cupy as cp

    return cp.asarray(image)


def measure(backend, options):
    image = placed(field(options.images), backend)
    labels, table, _ = ours(image, backend)
    seconds = statistics.median(ours(image, backend)[2] for _ in range(REPEATS))
    row = {"ms": 1000 * seconds, "objects": len(table["area"]), "digest": harness.digest(table)}
    if options.peers:
        *expected, spent = theirs(options.images)
        row |= {"SciPy and scikit-image": 1000 * spent, "times": spent / seconds}
        row |= agreement(np.from_dlpack(labels, device="cpu"), table, *expected)
    return row


if __name__ == "__main__":
    parser = harness.parser(__doc__)
    parser.add_argument("--images", type=Path, help="A folder of images of nuclei, to make a mosaic of.")
    options = parser.parse_intermixed_args()
    rows = {backend: functools.partial(measure, backend, options) for backend in ("cuda", "multicore")}
    harness.run(options, rows, lambda backend: ours(placed(field(options.images), backend), backend))
