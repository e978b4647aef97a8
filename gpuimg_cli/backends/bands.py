"""The multicore backend's way of sharing out an image: a band of rows for each core."""

import functools
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any

from ..cores import cores


def bands(height: int) -> list[tuple[int, int]]:
    """(top, bottom) of each band. None is empty."""
    count = min(height, cores())
    return list(pairwise(height * band // count for band in range(count + 1)))


def over_bands(function: Callable[..., Any], height: int, *args: Any) -> list[Any]:
    """Call `function(*args, top, bottom)` for all bands at once. It has to release the GIL."""
    if specialize := getattr(function, "specialize", None):
        function = specialize(*args, 0, 0)  # on this thread, where compiling is told from running
    futures = [_workers().submit(function, *args, top, bottom) for top, bottom in bands(height)]
    return [future.result() for future in futures]


@functools.cache
def _workers() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(cores(), thread_name_prefix="band")


if hasattr(os, "register_at_fork"):  # a forked child has none of its parent's threads
    os.register_at_fork(after_in_child=_workers.cache_clear)
