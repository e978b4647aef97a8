"""Arrays and clocks of the card, by CuPy. Times are in microseconds."""

import statistics
import time

import cupy as cp
import numpy as np


def fetched(result):
    """On the host: an array of CuPy's, a result of ours, or a dict of either."""
    if isinstance(result, dict):
        return {name: fetched(column) for name, column in result.items()}
    if isinstance(result, np.ndarray | cp.ndarray):
        return cp.asnumpy(result)
    return np.from_dlpack(result, device="cpu")


def sweep(call, count=1):
    """The wall time for a call, of so many back to back, until the card is idle."""
    cp.cuda.runtime.deviceSynchronize()
    start = time.perf_counter()
    for _ in range(count):
        call()
    cp.cuda.runtime.deviceSynchronize()
    return (time.perf_counter() - start) * 1e6 / count


def wall_time(call, patience=20_000):
    """The median of five sweeps, each about as long as the patience."""
    count = int(patience / min(sweep(call), sweep(call))) + 1
    return statistics.median(sweep(call, count) for _ in range(5 if count > 1 else 1))
