"""The multicore backend's way of sharing out an image: a band of rows for each thread."""

import functools
import math
import os
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any

from ..cores import cores

#: A pass over fewer samples is done before threads would pay for their waking and their turns at the GIL.
SMALL = 2**19

#: The shape of the work: rows first, and then whatever multiplies a row's cost. A plain number counts items
#: that are each worth a thread.
Extent = int | tuple[int, ...]

_limit = sys.maxsize


def limit(count: int) -> None:
    """From now on, one image gets at most so many threads in this process, OpenCV's included."""
    global _limit
    _limit = count
    _workers.cache_clear()
    os.environ["OPENCV_FOR_THREADS_NUM"] = str(threads())  # read when it is imported, which may be never
    if opencv := sys.modules.get("cv2"):
        opencv.setNumThreads(threads())


def threads() -> int:
    return min(cores(), _limit)


def bands(extent: Extent) -> list[tuple[int, int]]:
    """(top, bottom) of each band. None is empty."""
    height, shared = (extent, True) if isinstance(extent, int) else (extent[0], math.prod(extent) >= SMALL)
    count = min(height, threads()) if shared else 1
    return list(pairwise(height * band // count for band in range(count + 1)))


def over_bands(function: Callable[..., Any], extent: Extent, *args: Any) -> list[Any]:
    """Call `function(*args, top, bottom)` for all bands at once. It has to release the GIL."""
    parts = bands(extent)
    if len(parts) == 1 or not (workers := _workers()):
        return [function(*args, top, bottom) for top, bottom in parts]
    if prepare := getattr(function, "prepare", None):
        prepare(*args, 0, 0)
    futures = [workers.submit(function, *args, top, bottom) for top, bottom in parts]
    return [future.result() for future in futures]


@functools.cache
def _workers() -> ThreadPoolExecutor | None:
    """A pool whose threads have all started, or None if the system refuses one."""
    pool, started = ThreadPoolExecutor(threads(), thread_name_prefix="band"), threading.Event()
    try:
        for _ in range(threads()):
            pool.submit(started.wait)
    except RuntimeError:
        return None
    finally:
        started.set()
    return pool


if hasattr(os, "register_at_fork"):  # a forked child has none of its parent's threads
    os.register_at_fork(after_in_child=_workers.cache_clear)
