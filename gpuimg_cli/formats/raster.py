"""Pixels that a file has as they are: plane after plane, and row after row."""

from typing import BinaryIO, NamedTuple

import numpy as np

from ..arrays import supported
from .buffers import fill


class Raster(NamedTuple):
    start: int
    height: int
    dtype: np.dtype

    def read(self, file: BinaryIO, number: int, top: int, out: np.ndarray) -> None:
        stored = out if out.dtype == self.dtype else np.empty(out.shape, self.dtype)
        fill(stored, file, self.start + (number * self.height + top) * stored[0].nbytes)
        if stored is not out:
            put(stored, out)


def put(stored: np.ndarray, out: np.ndarray) -> None:
    """Into an array of their working type, with the check that integers of 64 bits need."""
    out[...] = supported(stored) if stored.itemsize > out.itemsize else stored
