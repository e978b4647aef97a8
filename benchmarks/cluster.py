"""Dask clusters on loopback, whole processes: python -m benchmarks.cluster SCRATCH [SECTION ...]

SCRATCH is a folder for up to 5 GB, in which this makes and removes a folder of its own. The sections are
scaling and many, which are the default and need idle cores; and card, which needs a GPU.
"""

import os
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np

from tests.cluster.processes import Cluster, until

from . import workloads
from .processes import DISTINCT, GPUIMG, check, fill, fresh, run

MEDIAN = (*GPUIMG, "median", "--size", "5", "--quiet")
CORES = sorted(os.sched_getaffinity(0))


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
            speed = f"{count / seconds[workers]:.1f}/s, {seconds[1] / seconds[workers]:.2f} times"
            print(f"{count} 4K PNGs, one-core workers: {workers}, {speed}", flush=True)
    alone = checked(scratch, *work, "--backend", "multicore", before=on(CORES[0])).seconds
    print(f"{count} 4K PNGs, one core without Dask: {count / alone:.1f}/s")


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
    figures = f"client {cost.host_mb:.0f} MB, first output after {first.result() - start:.1f} s"
    print(f"{count} PNGs of 64x64 on {workers} one-core workers: {cost.seconds:.1f} s, {figures}")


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
    figures = f"without Dask {alone:.0f}/s, one worker {rates[0]:.0f}/s, two {rates[1]:.0f}/s"
    print(f"{count} 4K PNGs on one card: {figures}")


SECTIONS = {section.__name__: section for section in (scaling, many, card)}

if __name__ == "__main__":
    sys.stdout.reconfigure(line_buffering=True)
    with tempfile.TemporaryDirectory(dir=sys.argv[1]) as scratch:
        for name in sys.argv[2:] or list(SECTIONS)[:-1]:
            SECTIONS[name](Path(scratch).absolute())
