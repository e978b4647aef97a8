"""Moving bytes and pixels into memory from an allocator."""

import os
import struct
from io import BufferedReader
from typing import Any

import numpy as np

from ..arrays import supported
from ..backends.pool import Pool, pageable_block
from .stack import Allocate

BYTE = np.dtype(np.uint8)

#: For bytes that are still compressed. They never go to the card, so pinning them would be wasted time.
scratch: Allocate = Pool(pageable_block).allocate


def size_of(file: BufferedReader) -> int:
    return os.fstat(file.fileno()).st_size


def take(file: BufferedReader, count: int) -> bytes:
    """Exactly `count` more bytes."""
    data = file.read(count)
    if len(data) < count:
        raise EOFError
    return data


def unpack(file: BufferedReader, layout: str) -> tuple[Any, ...]:
    """The next fields, by a `struct` layout."""
    return struct.unpack(layout, take(file, struct.calcsize(layout)))


def read_bytes(file: BufferedReader, count: int, allocate: Allocate) -> np.ndarray:
    """Exactly `count` more bytes, as an array."""
    data = allocate((count,), BYTE)
    if file.readinto(data.data) < count:
        raise EOFError
    return data


def read_whole(file: BufferedReader) -> np.ndarray:
    """All of the file's bytes, as an array."""
    file.seek(0)
    return read_bytes(file, size_of(file), scratch)


def settled(pixels: np.ndarray, allocate: Allocate) -> np.ndarray:
    """The pixels in a supported type and C-contiguous, copied only if they are not."""
    pixels = supported(pixels)
    if pixels.flags.c_contiguous:
        return pixels
    copy = allocate(pixels.shape, pixels.dtype)
    copy[...] = pixels
    return copy
