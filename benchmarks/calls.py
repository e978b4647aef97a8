"""What a call from Python costs, beside CuPy's: python -m benchmarks.calls [PATTERN ...]

Wall time in microseconds, of calls back to back on a CuPy array. Ours wait for their result unless the title
says otherwise, and CuPy's do not. Needs a GPU and CuPy.
"""

import functools
from collections.abc import Callable
from typing import NamedTuple

import cupy as cp
import numpy as np
from cupyx.scipy import ndimage

import gpuimg_cli as gpuimg

from . import harness, workloads
from .card import fetched, wall_time
from .cases.gaussian import close
from .cases.label import same_partition
from .cases.laplace import WEIGHTS
from .workloads import CHAIN

SIZES = {"512x512": np.s_[:512, :512], "4K": np.s_[:, :]}


class Work(NamedTuple):
    image: Callable
    ours: Callable
    #: Without a peer, the output is compared with the multicore backend's.
    peer: Callable | None = None
    agree: Callable = np.array_equal


def works():
    weights, eight = cp.asarray(WEIGHTS), np.ones((3, 3), bool)
    return {
        "median 3": Work(
            workloads.photo, gpuimg.median, lambda image: ndimage.median_filter(image, 3, mode="nearest")
        ),
        "laplace": Work(
            workloads.photo,
            gpuimg.laplace,
            lambda image: ndimage.correlate(image, weights, output=np.int16, mode="nearest"),
        ),
        "gaussian": Work(
            lambda: workloads.photo("float32"),
            functools.partial(gpuimg.gaussian, sigma=2),
            lambda image: ndimage.gaussian_filter(image, 2, mode="nearest"),
            close,
        ),
        "label": Work(
            lambda: workloads.blobs() > 0,
            gpuimg.label,
            lambda image: ndimage.label(image, eight)[0],
            same_partition,
        ),
        "nuclei chain": Work(workloads.nuclei, lambda image, **options: gpuimg.run(image, CHAIN, **options)),
    }


def measure(work, part, peers, wait=True, out=False):
    pixels = work.image()[part].copy()
    image = cp.asarray(pixels)
    plain = fetched(work.ours(image))
    keywords = ({} if wait else {"wait": False}) | (
        {"out": cp.empty(plain.shape, plain.dtype)} if out else {}
    )
    call = functools.partial(work.ours, image, **keywords)
    row = {"call us": wall_time(call), "digest": harness.digest(plain)}
    result = call()
    cp.cuda.runtime.deviceSynchronize()
    assert np.array_equal(fetched(keywords.get("out", result)), plain), "a later call gives another result"
    if peers:
        expected = fetched(work.peer(image)) if work.peer else work.ours(pixels, backend="multicore")
        assert work.agree(plain, expected), "the peer gives another result"
        if work.peer:
            row["CuPy"] = wall_time(lambda: work.peer(image))
    return row


if __name__ == "__main__":
    options, rows, first_calls = harness.parser(__doc__).parse_intermixed_args(), {}, {}
    ways = {"": {}, ", wait=False": {"wait": False}, ", out=": {"out": True}}
    ways[", out=, wait=False"] = {"out": True, "wait": False}
    for name, work in works().items():
        for size, part in SIZES.items():
            for suffix, way in ways.items():
                title = f"call {name} {size}{suffix}"
                rows[title] = functools.partial(measure, work, part, options.peers, **way)
                first_calls[title] = work, part

    def warm(title):
        work, part = first_calls[title]
        image = cp.asarray(work.image()[part].copy())
        work.ours(image)
        if options.peers and work.peer:
            work.peer(image)

    harness.run(options, rows, warm)
