"""The multicore backend beside OpenCV, SciPy and scikit-image: python -m benchmarks.multicore [WORD ...]

All get the cores that this process has, so `taskset -c 0,1` compares them on two. Outputs are compared.
"""

import sys
import time
from functools import partial

import cv2
import numpy as np
from scipy import ndimage
from skimage import segmentation

import gpuimg_cli as gpuimg
from gpuimg_cli.cores import cores, processor

from . import workloads

#: A call is repeated for so many seconds, and its quickest time counts.
PATIENCE = 1
#: SciPy's large medians take minutes on a whole image, so both get a part of this many rows.
ROWS_FOR_SCIPY = 128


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


def same_but_for_ties(ours, theirs):
    """scikit-image shares out a plateau in the order of its queue."""
    return ours.max() == theirs.max() and (ours == theirs).mean() > 0.9


def rows():
    """(title, our call, the peer's name, its call, the check of their results)"""
    for dtype, sizes in {"uint8": (3, 5, 15), "uint16": (3, 5), "float32": (3, 5)}.items():
        for size in sizes:
            image = workloads.photo(dtype)
            ours, peer = partial(gpuimg.median, image, size=size), partial(cv2.medianBlur, image, size)
            yield f"median {size} {dtype}", ours, "OpenCV", peer, np.array_equal
    for dtype, size in ("uint16", 15), ("float32", 15), ("float32", 31):
        image = workloads.photo(dtype)[:ROWS_FOR_SCIPY]
        ours = partial(gpuimg.median, image, size=size)
        peer = partial(ndimage.median_filter, image, size, mode="nearest")
        yield f"median {size} {dtype}, {ROWS_FOR_SCIPY} rows", ours, "SciPy", peer, np.array_equal
    for make in workloads.blobs, workloads.noise, workloads.snake:
        ours, peer = (
            partial(gpuimg.label, make().view(bool)),
            lambda make=make: cv2.connectedComponents(make())[1],
        )
        yield f"label {make.__name__}", ours, "OpenCV", peer, same_objects
    for title, markers in {"watershed": None, "watershed, 2,040 markers": workloads.markers()}.items():
        ours = partial(gpuimg.watershed, workloads.relief(), markers=markers)
        peer = partial(segmentation.watershed, workloads.relief(), markers, connectivity=2)
        yield title, ours, "scikit-image", peer, same_but_for_ties


def main(words):
    cv2.setNumThreads(cores())
    print(f"{processor()}, {cores()} cores, OpenCV {cv2.__version__}: milliseconds")
    for title, ours, name, peer, check in rows():
        if not words or any(word in title for word in words):
            ours(backend="multicore")  # compiles
            (mine, result), (theirs, expected) = timed(partial(ours, backend="multicore")), timed(peer)
            assert check(result, expected), f"{name} gives another result for {title}"
            print(f"{title:32}{mine:10,.1f}   {name} {theirs:,.1f}: {theirs / mine:.2f} times", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
