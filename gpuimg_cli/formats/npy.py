"""NumPy's own format. A last axis of 1 to 4 is channels; any further axes make a stack."""

import math
from io import BufferedReader
from pathlib import Path

import numpy as np
from numpy.lib import format as npy

from ..arrays import split_shape, working_type
from . import atomic
from .buffers import read_bytes, settled, size_of
from .stack import Allocate, Stack


def measure(file: BufferedReader) -> tuple[int, int]:
    """The count of pixels, and the bytes that one takes."""
    shape, _, dtype = _header(file)
    leading, plane = split_shape(shape)
    itemsize = max(dtype.itemsize, working_type(dtype).itemsize)
    return math.prod(leading + plane[:2]), math.prod(plane[2:]) * itemsize


def decode(file: BufferedReader, allocate: Allocate, indices: bool) -> Stack:
    shape, fortran, dtype = _header(file)
    values = read_bytes(file, math.prod(shape) * dtype.itemsize, allocate).view(dtype)
    array = settled(values.reshape(shape, order="F" if fortran else "C"), allocate)
    leading, plane = split_shape(shape)
    unread = size_of(file) - file.tell()
    notices = (f"{unread:,} bytes after the first array were left unread",) if unread else ()
    return Stack(list(array.reshape(-1, *plane)), leading, notices=notices)


def write(path: Path, stack: Stack) -> None:
    first = stack.planes[0]
    with atomic.replacing(path) as file:
        header = {"descr": first.dtype.str, "fortran_order": False, "shape": stack.shape + first.shape}
        npy.write_array_header_1_0(file, header)
        for plane in stack.planes:
            file.write(np.ascontiguousarray(plane).data)


def _header(file: BufferedReader) -> tuple[tuple[int, ...], bool, np.dtype]:
    major, _ = npy.read_magic(file)
    return npy.read_array_header_1_0(file) if major == 1 else npy.read_array_header_2_0(file)
