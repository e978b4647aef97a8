"""For kernels: running sums and maxima of integers, over the threads of a warp or a block."""

import operator
from collections.abc import Callable
from typing import Any

from ...backends.cuda.intrinsics import (
    WARP,
    Pointer,
    cuda,
    device,
    i64,
    maximum,
    select,
    shuffle,
    split,
    unrolled,
)


def _scans(operation: Callable[[Any, Any], Any]) -> tuple[Any, Any]:
    """Over a warp and over a block, for an operation to which 0 makes no difference."""

    @unrolled
    def combine(a: Any, b: Any, counts: Any) -> Any:
        return operation(a, select(counts, b, 0))

    @unrolled
    def over_warp(number: Any, lane: Any) -> Any:
        for step in (1 << bit for bit in range((WARP - 1).bit_length())):
            number = combine(number, shuffle(number, lane - step), lane >= step)
        return number

    @device
    def over_block(of_warps: Pointer, number: int) -> tuple[int, int]:
        """The result of the threads up to this one, and that of all. `of_warps` is WARP shared numbers."""
        warp, lane = split(cuda.threadIdx.x, WARP)
        so_far = over_warp(i64(number), lane)
        if lane == WARP - 1:
            of_warps[warp] = so_far
        cuda.syncthreads()  # every warp's result is there
        warps = over_warp(of_warps[lane] if lane * WARP < cuda.blockDim.x else i64(0), lane)
        cuda.syncthreads()  # and has been read, before the next scan replaces it
        return combine(so_far, shuffle(warps, warp - 1), warp > 0), shuffle(warps, WARP - 1)

    return over_warp, over_block


warp_sums, block_sums = _scans(operator.add)
_, block_maxima = _scans(maximum)
