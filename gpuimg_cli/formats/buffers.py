"""Moving bytes and pixels into memory from an allocator."""

import struct
from io import SEEK_END, BytesIO
from typing import Any, BinaryIO

import numpy as np

from ..arrays import supported
from ..backends.pool import Pool, pageable_block
from .codec import Allocate

BYTE = np.dtype(np.uint8)
#: So much of a stack may be held in memory where its planes cannot be had one by one. More goes to disk.
SPOOL_BYTES = 16 << 20

#: For bytes that are still compressed. They never go to the card, so pinning them would be wasted time.
scratch: Allocate = Pool(pageable_block).allocate


def take(file: BinaryIO, count: int) -> bytes:
    """Exactly `count` more bytes."""
    data = file.read(count)
    if len(data) < count:
        raise EOFError
    return data


def unpack(file: BinaryIO, layout: str) -> tuple[Any, ...]:
    """The next fields, by a `struct` layout."""
    return struct.unpack(layout, take(file, struct.calcsize(layout)))


def fill(array: np.ndarray, file: Any, start: int) -> np.ndarray:
    """A contiguous array, once it holds the file's bytes from `start` on."""
    file.seek(start)
    if file.readinto(array.reshape(-1).view(BYTE).data) < array.nbytes:
        raise EOFError
    return array


def read_whole(file: BinaryIO) -> np.ndarray:
    """All of the file's bytes, as an array that is not to be changed."""
    if isinstance(file, BytesIO):
        return np.frombuffer(file.getvalue(), BYTE)
    return fill(scratch((file.seek(0, SEEK_END),), BYTE), file, 0)


def settled(pixels: np.ndarray, allocate: Allocate) -> np.ndarray:
    """The pixels in a supported type and C-contiguous, copied only if they are not."""
    pixels = supported(pixels)
    if pixels.flags.c_contiguous:
        return pixels
    copy = allocate(pixels.shape, pixels.dtype)
    copy[...] = pixels
    return copy
