import functools

import cupy as cp
import numpy as np

from .. import nvidia, workloads
from . import Case


@workloads.cache
def fields(count, side, dtype):
    return np.stack([workloads.camera_field(i % 8)[:side, :side] + i for i in range(count)]).astype(dtype)


def case(method, count=32, side=2048, dtype="uint16"):
    """CuPy has no clipped mean. Its median and mean of integers are float64."""
    theirs = getattr(cp, method, None)
    prepare = functools.partial(nvidia.with_cupy, lambda stack: theirs(stack, axis=0))
    return Case(
        f"combine {method} of {count} {dtype} {side}x{side}",
        functools.partial(fields, count, side, dtype),
        "combine",
        settings={"method": method},
        peers=[("CuPy", prepare)] if theirs else [],
        peer_checks={"CuPy": np.allclose if method == "mean" else np.array_equal},
    )


def cases():
    for method in "median", "mean", "max", "clipped":
        yield case(method)
    yield case("median", dtype="float32")
    yield case("median", count=200, side=1024)
