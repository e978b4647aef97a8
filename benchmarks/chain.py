"""The nuclei recipe with its table, beside SciPy and scikit-image: python -m benchmarks.chain [FOLDER]

The input is a 4K uint16 field: a synthetic one, or a mosaic of the images in FOLDER. Our time is wall time
from the image lying on the backend until the table is on the host. The two results must agree.
"""

import argparse
import itertools
import json
import statistics
import time
from pathlib import Path

import numpy as np
from scipy import ndimage
from skimage import filters, segmentation
from skimage.measure import regionprops_table

import gpuimg_cli as gpuimg
from gpuimg_cli import backends, chain
from gpuimg_cli.ops.measure import measure
from gpuimg_cli.pipeline import run_steps

from . import nuclei
from .workloads import HEIGHT, WIDTH

STEPS = "median | threshold | fill-holes | split | label --min-area 15"
REPEATS = 15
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
    """The labels, the table, and the seconds of each run."""
    steps, seconds = chain.parse(STEPS), []
    with backend.stream() as stream:
        source = stream.upload(image)
        stream.wait()
        for _ in range(1 + REPEATS):
            start = time.perf_counter()
            result = run_steps(stream, source, steps)
            columns = measure(stream, result, source)
            stream.wait()
            table = columns()
            seconds.append(time.perf_counter() - start)
        labels = stream.download(result.pixels, pooled=False)
    return labels, table, seconds[1:]  # the first run compiles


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


def theirs(image):
    """The labels, the table, and the seconds of each step."""
    seconds = {}

    def timed(name, work, source):
        start = time.perf_counter()
        result = work(source)
        seconds[name] = time.perf_counter() - start
        return result

    smooth = timed("median", lambda source: ndimage.median_filter(source, 3, mode="nearest"), image)
    solid = timed("threshold", lambda source: source > filters.threshold_otsu(source), smooth)
    solid = timed("fill-holes", ndimage.binary_fill_holes, solid)
    labels = timed("label", drop_small, timed("split", split, solid))
    return (
        labels,
        timed("table", lambda source: regionprops_table(source, image, PROPERTIES), labels),
        seconds,
    )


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


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", nargs="?", type=Path, help="Images of nuclei, to make a mosaic of.")
    parser.add_argument("--backend", default="cuda")
    parser.add_argument("--json", type=Path, help="Write the figures here.")
    options = parser.parse_args()

    image = mosaic(options.folder) if options.folder else nuclei.field()
    backend = backends.choose(options.backend)
    labels, table, runs = ours(image, backend)
    seconds = statistics.median(runs)
    print(f"{STEPS}, and the table: {len(table['area']):,} objects")
    print(
        f"{backend.hardware}: {1e3 * seconds:.2f} ms ({1e3 * min(runs):.2f} to {1e3 * max(runs):.2f})",
        flush=True,
    )

    other_labels, other_table, steps = theirs(image)
    total = sum(steps.values())
    parts = ", ".join(f"{name} {1e3 * spent:,.0f}" for name, spent in steps.items())
    print(f"SciPy and scikit-image: {1e3 * total:,.0f} ms ({parts}), {total / seconds:,.0f} times as long")
    found = agreement(labels, table, other_labels, other_table)
    print(f"Objects that match at IoU 0.5: {found['matched']:.2%}; in every pixel: {found['identical']:.2%}")
    if options.json:
        figures = {"hardware": backend.hardware, "objects": len(table["area"]), "seconds": seconds}
        options.json.write_text(json.dumps(figures | {"reference": steps} | found, indent=1))


if __name__ == "__main__":
    main()
