"""The multicore backend's way of sharing out an image: a band of rows for each thread."""

import functools
import math
import os
import sys
from collections.abc import Callable
from itertools import pairwise
from typing import Any

from ..cores import cores
from .crew import Crew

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
    """Call `function(*args, top, bottom)` for all bands at once. It has to release the GIL.

    After Ctrl-C the bands run on, so the function or its arguments must own the memory that they use.
    """
    parts = bands(extent)
    if len(parts) == 1 or not (workers := _workers()).threads:
        return [function(*args, top, bottom) for top, bottom in parts]
    work = function.bound(args, 2) if hasattr(function, "bound") else functools.partial(function, *args)
    return workers.map(work, parts)


@functools.cache
def _workers() -> Crew:
    return Crew(threads())


if hasattr(os, "register_at_fork"):  # a forked child has none of its parent's threads
    os.register_at_fork(after_in_child=_workers.cache_clear)
