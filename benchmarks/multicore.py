"""The multicore backend beside other libraries: python -m benchmarks.multicore [PATTERN ...]

All get the cores that this process has, so `taskset -c 0,1` compares them on two. Outputs are compared.
The peers for volumes are the packages connected-components-3d and edt.
"""

import importlib
import time
from functools import partial

import cv2
import numpy as np
from scipy import ndimage
from skimage import filters, segmentation
from skimage.measure import regionprops_table
from skimage.morphology import disk

import gpuimg_cli as gpuimg

from . import harness, workloads

#: A call is repeated for so many seconds, and its quickest time counts.
PATIENCE = 0.5
#: SciPy's large medians take minutes on a whole image, so both get a part of this many rows.
ROWS_FOR_SCIPY = 128
EQUAL = np.array_equal


def timed(call):
    """Milliseconds, and the result."""
    times = []
    while sum(times) < PATIENCE:
        start = time.perf_counter()
        result = call()
        times.append(time.perf_counter() - start)
    return 1000 * min(times), result


def same_objects(ours, theirs):
    """OpenCV numbers them in another order."""
    return len(np.unique(ours.astype(np.int64) << 32 | theirs)) == ours.max() + 1 == theirs.max() + 1


def same_centroids(ours, theirs):
    return np.allclose([ours[f"centroid_{axis}"] for axis in "zyx"], theirs["centroids"][1:].T)


def same_but_for_ties(ours, theirs):
    """scikit-image shares out a plateau in the order of its queue."""
    return ours.max() == theirs.max() and (ours == theirs).mean() > 0.9


def measure(image, ours, name, peer, agree, peers):
    image = image()
    ours(image, backend="multicore")  # compiles
    spent, result = timed(partial(ours, image, backend="multicore"))
    row = {"ms": spent, "digest": harness.digest(result)}
    if peers:
        row[name], expected = timed(partial(peer, image))
        row["times"] = row[name] / spent
        assert agree(result, expected), f"{name} gives another result"
    return row


def strip(dtype):
    return workloads.photo(dtype)[:ROWS_FOR_SCIPY]


def works():
    """(title, what makes the input, our function, the peer's name, its function, the check of the results)"""
    for dtype, sizes in {"uint8": (3, 5, 15), "uint16": (3, 5), "float32": (3, 5)}.items():
        for size in sizes:
            ours, peer = partial(gpuimg.median, size=size), partial(cv2.medianBlur, ksize=size)
            yield f"median {size} {dtype}", partial(workloads.photo, dtype), ours, "OpenCV", peer, EQUAL
    for dtype, size in ("uint16", 15), ("float32", 15), ("float32", 31):
        ours, peer = (
            partial(gpuimg.median, size=size),
            partial(ndimage.median_filter, size=size, mode="nearest"),
        )
        yield (
            f"median {size} {dtype}, {ROWS_FOR_SCIPY} rows",
            partial(strip, dtype),
            ours,
            "SciPy",
            peer,
            EQUAL,
        )
    for make in workloads.blobs, workloads.noise, workloads.snake:
        image, peer = lambda make=make: make().view(bool), label_by_opencv
        yield f"label {make.__name__}", image, gpuimg.label, "OpenCV", peer, same_objects
    for title, markers in {"watershed": None, "watershed, 2,040 markers": workloads.markers()}.items():
        ours = partial(gpuimg.watershed, markers=markers)
        peer = partial(segmentation.watershed, markers=markers, connectivity=2)
        yield title, workloads.relief, ours, "scikit-image", peer, same_but_for_ties
    mask, peer = (
        workloads.nuclei_mask,
        partial(ndimage.gaussian_filter, sigma=2, output=np.float32, mode="nearest"),
    )
    yield "gaussian 2 uint8", workloads.photo, partial(gpuimg.gaussian, sigma=2), "SciPy", peer, np.allclose
    yield from levels()
    yield "fill-holes nuclei", mask, gpuimg.fill_holes, "SciPy", ndimage.binary_fill_holes, EQUAL
    yield "distance nuclei", mask, gpuimg.distance, "SciPy", ndimage.distance_transform_edt, np.allclose
    yield from morphology()
    yield from filters_on_volumes()
    yield from objects_in_volumes()
    yield from shapes()


def shapes():
    def labels():
        return label_by_opencv(workloads.blobs())

    ours, peer = public("expand", distance=10), partial(segmentation.expand_labels, distance=10)
    yield "expand 10 blobs", labels, ours, "scikit-image", peer, mostly_equal
    yield "expand 10 blobs, beside chamfers", labels, ours, "OpenCV", expand_by_opencv, mostly_equal
    ours = partial(gpuimg.measure, columns="shape")
    yield "measure shape blobs", labels, ours, "scikit-image", regions_by_skimage, same_regions
    yield "measure shape blobs, beside contours", labels, ours, "OpenCV", contours_by_opencv, same_count


def expand_by_opencv(labels):
    """Its distances are approximate."""
    background = (labels == 0).view(np.uint8)
    far, nearest = cv2.distanceTransformWithLabels(background, cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL)
    return np.append(np.int32(0), labels[labels > 0])[nearest] * (far <= 10)


def mostly_equal(ours, theirs):
    return np.mean(ours == theirs) > 0.99


REGIONS = {
    "perimeter": "perimeter_crofton",
    "major_axis": "axis_major_length",
    "solidity": "solidity",
    "feret_max": "feret_diameter_max",
    "euler": "euler_number",
}


def regions_by_skimage(labels):
    return regionprops_table(labels, properties=[*REGIONS.values()])


def same_regions(ours, theirs):
    return all(np.allclose(ours[column], theirs[name]) for column, name in REGIONS.items())


def contours_by_opencv(labels):
    """Less than our columns: it takes touching objects for one, and measures polygons."""
    contours, _ = cv2.findContours((labels > 0).view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return [
        (cv2.moments(each), cv2.arcLength(each, True), cv2.contourArea(cv2.convexHull(each)))
        for each in contours
    ]


def same_count(ours, theirs):
    return len(ours["label"]) == len(theirs)


def optional(package, function):
    """Only the rows that call it need the package."""
    return lambda *args, **settings: getattr(importlib.import_module(package), function)(*args, **settings)


label_by_cc3d = optional("cc3d", "connected_components")
distance_by_edt = partial(optional("edt", "edt"), parallel=len(harness.CORES))


def filters_on_volumes():
    def slab():
        return workloads.volume()[:16, :256]

    for size in 3, 5, 7:
        ours = partial(gpuimg.median, size=size, volume=True)
        peer = partial(ndimage.median_filter, size=size, mode="nearest")
        yield f"volume median {size}, 16x256x512", slab, ours, "SciPy", peer, EQUAL
    ours = partial(gpuimg.gaussian, sigma=2, volume=True)
    peer = partial(ndimage.gaussian_filter, sigma=2, output=np.float32, mode="nearest")
    yield "volume gaussian 2", workloads.volume, ours, "SciPy", peer, np.allclose


def objects_in_volumes():
    mask, spacing = workloads.volume_blobs, (2, 1, 1)
    yield "volume label", mask, partial(gpuimg.label, volume=True), "cc3d", label_by_cc3d, EQUAL
    ours = partial(gpuimg.fill_holes, volume=True)
    yield "volume fill-holes", mask, ours, "SciPy", ndimage.binary_fill_holes, EQUAL
    ours = partial(gpuimg.distance, spacing=spacing, volume=True)
    peer = partial(distance_by_edt, anisotropy=spacing)
    yield "volume distance", mask, ours, "edt", peer, np.allclose
    yield "volume distance between objects", lambda: ~mask(), ours, "edt", peer, np.allclose
    labels, ours = lambda: label_by_cc3d(mask()), partial(gpuimg.measure, volume=True)
    yield "volume measure", labels, ours, "cc3d", optional("cc3d", "statistics"), same_centroids
    ours = partial(gpuimg.split, volume=True)
    yield "volume split", mask, ours, "scikit-image", split_by_scikit_image, nearly_same_objects


def split_by_scikit_image(mask):
    depth = ndimage.gaussian_filter(distance_by_edt(mask), 2, mode="nearest")
    peaks = mask & (depth == ndimage.maximum_filter(depth, 11, mode="nearest"))
    return segmentation.watershed(-depth, label_by_cc3d(peaks), connectivity=3, mask=mask)


def nearly_same_objects(ours, theirs):
    """The smoothing rounds otherwise, which can add a marker. Theirs lacks the objects without one."""
    _, areas = np.unique((ours.astype(np.int64) << 32 | theirs)[theirs > 0], return_counts=True)
    return np.sort(areas)[-int(theirs.max()) :].sum() > 0.99 * areas.sum()


def levels():
    rules = {
        "li": ("scikit-image", filters.threshold_li),
        "triangle": ("scikit-image", filters.threshold_triangle),
        "99%": ("NumPy", partial(np.percentile, q=99)),
        "sauvola": ("OpenCV", sauvola_by_opencv),
    }
    for dtype in "uint8", "uint16", "float32":
        for level, (name, rule) in rules.items():
            ours, peer = partial(gpuimg.threshold, level=level), lambda image, rule=rule: image > rule(image)
            yield (
                f"threshold {level} {dtype}",
                partial(workloads.photo, dtype),
                ours,
                name,
                peer,
                nearly_equal,
            )


def nearly_equal(ours, theirs):
    """The peer rounds to float32."""
    return np.mean(ours != theirs) < 1e-4


def sauvola_by_opencv(image):
    """Its box filters take a fraction of the time of scikit-image's `threshold_sauvola`."""
    floats, half = image.astype(np.float32), 1 if image.dtype.kind == "f" else np.iinfo(image.dtype).max / 2
    mean, squares = (
        cv2.blur(each, (31, 31), borderType=cv2.BORDER_REPLICATE) for each in (floats, floats**2)
    )
    return mean * (0.8 + 0.2 / half * np.sqrt(np.maximum(squares - mean**2, 0)))


def public(name, **settings):
    """It is looked up when called, since `benchmarks.against` lists the rows of versions that lack it."""
    return lambda image, backend: getattr(gpuimg, name)(image, backend=backend, **settings)


def morphology():
    deep, blobs = partial(workloads.photo, "uint16"), lambda: workloads.blobs().view(bool)
    for title, image, function, kind, radius in (
        ("erode 3 uint16", deep, "erode", cv2.MORPH_ERODE, 3),
        ("erode 3 float32", partial(workloads.photo, "float32"), "erode", cv2.MORPH_ERODE, 3),
        ("erode 15 uint16", deep, "erode", cv2.MORPH_ERODE, 15),
        ("top-hat 50 uint16", deep, "top_hat", cv2.MORPH_TOPHAT, 50),
        ("opening 15 blobs", blobs, "opening", cv2.MORPH_OPEN, 15),
    ):
        ours, peer = public(function, radius=radius), partial(morphology_by_opencv, kind, radius)
        yield title, image, ours, "OpenCV", peer, EQUAL


def morphology_by_opencv(kind, radius, image):
    return cv2.morphologyEx(image.view(np.uint8) if image.dtype == bool else image, kind, disk(radius))


def label_by_opencv(mask):
    return cv2.connectedComponents(mask.view(np.uint8))[1]


if __name__ == "__main__":
    options = harness.parser(__doc__).parse_intermixed_args()
    cv2.setNumThreads(len(harness.CORES))
    harness.run(options, {title: partial(measure, *work, options.peers) for title, *work in works()})
