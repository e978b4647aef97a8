"""The multicore backend's way of sharing out an image: a band of rows for each thread."""

import functools
import itertools
import math
import os
import sys
import threading
from collections.abc import Callable
from queue import SimpleQueue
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
    return list(itertools.pairwise(height * band // count for band in range(count + 1)))


def over_bands(function: Callable[..., Any], extent: Extent, *args: Any) -> list[Any]:
    """Call `function(*args, top, bottom)` for all bands at once. It has to release the GIL."""
    parts = bands(extent)
    if len(parts) == 1 or not (workers := _workers()):
        return [function(*args, top, bottom) for top, bottom in parts]
    work = function.bound(args, 2) if hasattr(function, "bound") else functools.partial(function, *args)
    results: list[Any] = [None] * len(parts)
    ended, all_ended = itertools.count(1), threading.Event()

    def take(number: int) -> None:
        try:
            results[number] = work(*parts[number])
        except BaseException as error:
            results[number] = error
        if next(ended) == len(parts):
            all_ended.set()

    for number in range(len(parts)):
        workers.put(functools.partial(take, number))
    all_ended.wait()
    for result in results:
        if isinstance(result, BaseException):
            raise result
    return results


@functools.cache
def _workers() -> SimpleQueue[Callable[[], None]] | None:
    """The queue that the threads serve, or None if the system refuses them all.

    With a future for each band, many threads spend longer on the GIL than on a quick pass.
    """
    queue: SimpleQueue[Callable[[], None]] = SimpleQueue()

    def serve() -> None:
        while True:
            queue.get()()

    for started in range(threads()):
        try:
            threading.Thread(target=serve, name="band", daemon=True).start()
        except RuntimeError:
            return queue if started else None
    return queue


if hasattr(os, "register_at_fork"):  # a forked child has none of its parent's threads
    os.register_at_fork(after_in_child=_workers.cache_clear)
