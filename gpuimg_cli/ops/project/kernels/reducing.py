"""One kernel for every method. It finds a pixel's column, and stores what the method makes of it."""

from typing import Any

import numpy as np

from ....backends.cuda.intrinsics import (
    Pointer,
    cast,
    device,
    grid_stride,
    kernel,
    select,
    split,
    unrolled,
    view,
)
from ....backends.cuda.keys import canonical_bits, from_key, key_type
from .clipping import clipping
from .columns import Column, mean_of, tallying
from .medians import by_network, by_selection


def reduce_columns(dtype: str, method: str, network: int) -> Any:
    """`network` is the size of the one that finds the median, or 0 for none."""
    statistic = _statistic(np.dtype(dtype), method, network)

    @kernel
    def reduce(
        stack: Pointer, start: int, frame_step: int, y_step: int, x_step: int,
        result: Pointer, result_start: int, result_y_step: int, result_x_step: int,
        count: int, rows: int, width: int, sigma: float,
    ) -> None:  # fmt: skip
        """A thread owns one sample of the result, and so a warp reads neighbouring samples of each frame."""
        for item in grid_stride(rows * width):
            y, x = split(item, width)
            column = stack, start + y * y_step + x * x_step, frame_step, count
            _store(result, result_start + y * result_y_step + x * result_x_step, statistic(column, sigma))

    return reduce


@unrolled
def _store(result: Pointer, at: Any, value: Any) -> None:
    dtype = result.dtype
    if dtype.kind == "f":
        view(result, key_type(dtype))[at] = canonical_bits(cast(value, dtype), dtype)
    else:
        result[at] = value


def _statistic(dtype: np.dtype, method: str, network: int) -> Any:
    """Makes `statistic(column, sigma)`."""
    if method == "clipped":
        return clipping(dtype)
    if network:
        median = by_network(dtype, network)
        return unrolled(lambda column, sigma: median(column))
    tally, finish = tallying(dtype), _finish(dtype, method)

    @device
    def statistic(column: Column, sigma: float) -> Any:
        return finish(column, tally(column, -np.inf, np.inf))

    return statistic


def _finish(dtype: np.dtype, method: str) -> Any:
    """Makes `finish(column, tally)`. The keys of an empty tally are those of NaNs."""
    if method == "median":
        median = by_selection(dtype)
        return device(lambda column, tally: median(column, tally) if tally[0] else np.nan)
    return unrolled(
        {
            "mean": lambda column, tally: mean_of(tally),
            "sum": lambda column, tally: select(tally[0] > 0, tally[1], np.nan),
            "min": lambda column, tally: from_key(tally[2], dtype),
            "max": lambda column, tally: from_key(tally[3], dtype),
        }[method]
    )
