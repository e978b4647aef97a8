"""A stack on the host goes to the backend a piece at a time, and its result comes back."""

import math
from typing import Any

import numpy as np

from ... import backends
from ...errors import UsageError
from ...model import Plane
from ...ops import project
from ..arrays import check_out, host_array
from .taking import Stack, pieces


def reduced(stack: Stack, method: str, sigma: float, backend: str | None, out: Any) -> np.ndarray:
    result = np.empty(stack.shape, stack.result_type(method))
    if out is not None:
        if not (isinstance(out, np.ndarray) and out.flags.writeable):
            raise UsageError("The stack is on the host, so out has to be a writable NumPy array.")
        check_out(out, result.shape, result.dtype)
    chosen = backends.choose(backend)
    most = math.prod(stack.shape) if chosen.name != "cuda" and _needs_no_copy(stack) else stack.piece_samples
    for piece in pieces(stack.shape, most):
        parts = [part[:, *piece] for part in stack.parts]
        frames = host_array("stack", np.concatenate(parts) if len(parts) > 1 else parts[0])
        with chosen.stream() as stream:
            rows = Plane(stream.upload(frames.reshape(stack.count, -1)))
            row = project.apply(stream, rows, count=stack.count, method=method, sigma=sigma)
            pixels = stream.download(row.pixels, pooled=False)
        result[piece] = pixels.reshape(frames.shape[1:])
    if out is None:
        return result
    out[...] = result  # only now, since it may be a frame of the stack
    return out


def _needs_no_copy(stack: Stack) -> bool:
    """A bool may be any byte."""
    array, *others = stack.parts
    return not others and array.flags.c_contiguous and array.dtype == stack.dtype and stack.dtype.kind != "b"
