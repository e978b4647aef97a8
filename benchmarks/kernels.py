"""Kernels beside NVIDIA's, in one run: python -m benchmarks.kernels [WORD ...]

The figure is the card's busy time for a call, from CUPTI: all its kernels, fills and copies, with the image
already on the card. Inputs and outputs rotate through more memory than the cache holds. Our output must
equal a reference computed on the CPU, and so must a peer's where it has our definition.

Needs a GPU, PyTorch (for its profiler) and CuPy. NPP, CV-CUDA and cuCIM take part if they are installed.
"""

import itertools
import statistics
import sys
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field

import cv2
import numpy as np
import torch
from scipy import ndimage
from torch.profiler import ProfilerActivity, profile

import gpuimg_cli as gpuimg
from gpuimg_cli import backends
from gpuimg_cli.ops import OPERATIONS
from gpuimg_cli.pipeline import run_steps

from . import nvidia, workloads

COPIES = 12
WEIGHTS = np.array([[-1, -1, -1], [-1, 8, -1], [-1, -1, -1]], np.float32)


@dataclass
class Case:
    title: str
    image: np.ndarray
    operation: str
    reference: Callable
    settings: dict = field(default_factory=dict)
    peers: list = field(default_factory=list)
    #: Whether a peer's output is right, by its name. Peers not named have another definition.
    peer_checks: dict = field(default_factory=dict)
    preview: bool = False
    tolerance: float = 0


def busy_time(calls, sweeps=3):
    """Microseconds for a call: the median over sweeps through all the calls."""

    def sweep():
        with profile(activities=[ProfilerActivity.CUDA]) as trace:
            for call in calls:
                call()
            torch.cuda.synchronize()
        return sum(event.device_time_total for event in trace.key_averages()) / len(calls)

    return statistics.median(sweep() for _ in range(sweeps))


def time_ours(case):
    step = OPERATIONS[case.operation].step(**case.settings)
    with backends.choose("cuda").stream() as stream:
        images, results = [stream.upload(case.image) for _ in range(COPIES)], deque(maxlen=COPIES)
        calls = [lambda i=i: results.append(run_steps(stream, i, [step], case.preview)) for i in images]
        for call in calls:
            call()
        output = stream.download(results[-1].image)
        stream.wait()
        expected = case.reference(case.image)
        np.testing.assert_allclose(output, expected, rtol=0, atol=case.tolerance, err_msg=case.title)
        return busy_time(2 * calls), expected


def time_peer(case, name, prepare, expected):
    calls = [prepare(case.image) for _ in range(COPIES)]
    output = calls[0]().get()
    if check := case.peer_checks.get(name):
        assert check(output, expected), f"{name} gives another result for {case.title}"
    return busy_time(calls)


def signed_laplace(image):
    return ndimage.correlate(image.astype(np.float64), WEIGHTS, mode="nearest")


def interiors_equal(a, b):
    return np.array_equal(a[8:-8, 8:-8], b[8:-8, 8:-8])


def same_partition(a, b):
    pairs = np.unique(a.astype(np.int64) << 32 | b)
    return len(pairs) == a.max() + 1 == b.max() + 1


def filters(width, with_peers):
    grey, fine = (np.ascontiguousarray(workloads.photo(name)[:, :width]) for name in ("uint8", "float32"))
    note = "" if with_peers else f", width {width}"
    laplace_peers = nvidia.laplace() if with_peers else []

    def magnitude(image):
        return abs(signed_laplace(image)).clip(0, 255)

    def clipped(output, _):  # NPP drops the negative half
        return np.array_equal(output, signed_laplace(grey).clip(0, 255))

    def close(output, expected):
        return np.allclose(output, expected, atol=1e-5)

    title = f"laplace uint8 to magnitude{note}"
    yield Case(title, grey, "laplace", magnitude, {}, laplace_peers, {"NPP": clipped}, preview=True)
    yield Case(f"laplace uint8 to int16{note}", grey, "laplace", signed_laplace)
    title = f"laplace float32{note}"
    yield Case(title, fine, "laplace", signed_laplace, {}, laplace_peers, {"NPP": close}, tolerance=1e-5)
    for size in (3, 5):
        yield median_case(f"uint8{note}", grey, size, with_peers)


def median_case(kind, image, size, with_peers=True):
    checks = {"NPP": interiors_equal, "CV-CUDA": np.array_equal}
    peers = nvidia.median(size) if with_peers else []
    return Case(
        f"median {size} {kind}",
        image,
        "median",
        lambda a: cv2.medianBlur(a, size),
        {"size": size},
        peers,
        checks,
    )


def on_all_cores(operation):
    return lambda image: getattr(gpuimg, operation)(image, backend="multicore")


def cases():
    for width in (4112, 4111):
        frame = cv2.resize(workloads.photo(), (width, 3008))
        yield Case(f"mask uint8, {width}x3008", frame, "mask", on_all_cores("mask"))
    yield from filters(workloads.WIDTH, with_peers=True)
    yield from filters(workloads.WIDTH - 3, with_peers=False)
    others = {
        "RGB": workloads.photo_rgb(),
        "uint16": workloads.photo("uint16"),
        "float32": workloads.photo("float32"),
    }
    for (kind, image), size in itertools.product(others.items(), (3, 5)):
        yield median_case(kind, image, size)
    for size in (7, 15):
        yield median_case("uint8", workloads.photo(), size)

    def scipy_label(image):
        return ndimage.label(image, np.ones((3, 3)))[0]

    checks = dict.fromkeys(("cuCIM", "CuPy"), same_partition)
    for make in (workloads.blobs, workloads.noise, workloads.snake):
        yield Case(
            f"label {make.__name__}", make().astype(bool), "label", scipy_label, {}, nvidia.label(), checks
        )
    yield Case(
        "watershed relief", workloads.relief(), "watershed", on_all_cores("watershed"), {}, nvidia.watershed()
    )


def main(words):
    print(f"{backends.choose('cuda').hardware}: busy time in microseconds")
    for case in cases():
        if words and not any(word in case.title for word in words):
            continue
        ours, expected = time_ours(case)
        peers = (f"{name} {time_peer(case, name, prepare, expected):,.1f}" for name, prepare in case.peers)
        print(f"{case.title:44}{ours:10,.1f}   {', '.join(peers)}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
