"""Dask clusters on loopback, whole processes: python -m benchmarks.cluster [PATTERN ...]

It needs 5 GB of scratch space and idle cores, and the row `card` a GPU.
"""

import functools
import os
import time
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np

from tests.cluster.processes import Cluster, until

from . import harness, processes, workloads
from .harness import CORES
from .processes import DISTINCT, GPUIMG, check, fill, fresh, run

MEDIAN = (*GPUIMG, "median", "--size", "5", "--quiet")


def inputs(scratch, count, height, width):
    """The folder, and each file's expected output."""
    photo = cv2.cvtColor(workloads.photo_rgb(), cv2.COLOR_RGB2GRAY)
    pictures = [np.roll(photo, 97 * number, axis=1)[:height, :width].copy() for number in range(DISTINCT)]
    name = f"{width}x{height}.png"
    folder = fill(scratch / "in", count, name, lambda path, number: cv2.imwrite(str(path), pictures[number]))
    return folder, lambda number: cv2.medianBlur(pictures[number], 5)


def on(core):
    return "taskset", "--cpu-list", str(core)


def checked(scratch, source, expected, *options, before=()):
    """The cost of a run whose every output is right."""
    cost = run(*before, *MEDIAN, source, fresh(scratch / "out"), *options)
    check(scratch / "out", expected, sorted(path.name for path in source.iterdir()))
    return cost


def warm(scratch, cluster, workers, backend):
    """Every worker has loaded its codecs and its kernels. Gives the options that use the cluster."""
    cluster.wait_for(workers)
    options = "--scheduler", cluster.address, "--backend", backend
    checked(scratch, *inputs(scratch, 16 * workers, 270, 480), *options)
    return options


def scaling(scratch, count=160):
    """Workers of one core each. The client's start-up is in the times."""
    seconds = {}
    with Cluster(fresh(scratch / "cluster")) as cluster:
        for workers in (1, 2):
            cluster.add("--no-nanny", before=on(CORES[workers - 1]))
            options = warm(scratch, cluster, workers, "multicore")
            work = inputs(scratch, count, 2160, 3840)
            seconds[workers] = checked(scratch, *work, *options).seconds
    alone = checked(scratch, *work, "--backend", "multicore", before=on(CORES[0])).seconds
    rates = {"one worker": seconds[1], "two": seconds[2], "one core without Dask": alone}
    return {"seconds": seconds[2]} | {f"files/s, {name}": count / spent for name, spent in rates.items()}


def many(scratch, count=100_000):
    workers = min(len(CORES), 8)

    def first_output():
        until(lambda: any(not entry.name.startswith(".") for entry in os.scandir(scratch / "out")))
        return time.perf_counter()

    with Cluster(fresh(scratch / "cluster")) as cluster, ThreadPoolExecutor(1) as watcher:
        for core in CORES[:workers]:
            cluster.add("--no-nanny", before=on(core))
        options = *warm(scratch, cluster, workers, "multicore"), "--summary", scratch / "summary.csv"
        source, expected = inputs(scratch, count, 64, 64)
        fresh(scratch / "out")
        start, first = time.perf_counter(), watcher.submit(first_output)
        cost = run(*MEDIAN, source, scratch / "out", *options)
    names = sorted(path.name for path in source.iterdir())
    check(scratch / "out", expected, names)
    rows = (scratch / "summary.csv").read_text().splitlines()[1:]
    assert [row.split(",")[:3] for row in rows] == [[str(source / name), "0", "ok"] for name in names]
    return {"seconds": cost.seconds, "host MB": cost.host_mb, "to the first output": first.result() - start}


def card(scratch, count=1024):
    """What going through Dask costs a batch on one card."""
    rates = []
    with Cluster(fresh(scratch / "cluster")) as cluster:
        for workers in (1, 2):
            cluster.add("--no-nanny")
            options = warm(scratch, cluster, workers, "cuda")
            work = inputs(scratch, count, 2160, 3840)
            rates.append(count / checked(scratch, *work, *options, "--jobs", len(CORES) // workers).seconds)
    alone = count / checked(scratch, *work, "--backend", "cuda").seconds
    figures = {"files/s, one worker": rates[0], "two": rates[1], "without Dask": alone}
    return {"seconds": count / rates[0]} | figures


if __name__ == "__main__":
    options = processes.parser(__doc__).parse_intermixed_args()
    with processes.scratch_folder(options) as scratch:
        harness.run(options, {row.__name__: functools.partial(row, scratch) for row in (scaling, many, card)})
