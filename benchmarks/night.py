"""`combine` of many frames, whole processes: python -m benchmarks.night [PATTERN ...]

The frames are links to seven files of 2048x2048, and the result is checked against NumPy's median.
"""

import functools

import numpy as np

import gpuimg_cli as gpuimg

from . import harness, processes
from .processes import GPUIMG, fresh, run

SIDE, DISTINCT = 2048, 7


def combine(scratch, options, suffix, dtype, count=None):
    count, folder = count or options.frames, fresh(scratch / f"{suffix}-{dtype}" / "in")
    frames = np.random.default_rng(0).normal(1000, 30, (DISTINCT, SIDE, SIDE)).astype(dtype)
    for number in range(count):
        path = folder / f"{number}.{suffix}"
        if number < DISTINCT:
            gpuimg.write(path, frames[number])
        else:
            path.hardlink_to(folder / f"{number % DISTINCT}.{suffix}")
    output = folder.with_name("median.fits")
    cost = run(*GPUIMG, "combine", folder, output, "--backend", options.backend, "--quiet")
    rows = frames[:, ::128].astype(float)[np.arange(count) % DISTINCT]
    np.testing.assert_array_equal(gpuimg.read(output)[::128], np.median(rows, 0).astype("float32"))
    return {"seconds": cost.seconds, "frames/s": count / cost.seconds, "host MB": cost.host_mb}


if __name__ == "__main__":
    parser = processes.parser(__doc__)
    parser.add_argument("--backend", default="cuda")
    parser.add_argument("--frames", type=int, default=1000)
    options = parser.parse_intermixed_args()
    with processes.scratch_folder(options) as scratch:
        kinds = (
            ("fits", "uint16"),
            ("fits", "float32"),
            ("tif", "uint16"),
            ("npy", "uint16"),
            ("png", "uint16"),
        )
        rows = {" ".join(kind): functools.partial(combine, scratch, options, *kind) for kind in kinds}
        harness.run(options, rows, lambda title: rows[title](count=min(options.frames, 130)))
