"""Moving bytes and pixels into memory from an allocator."""

import struct
from collections.abc import Iterator
from contextlib import AbstractContextManager
from io import SEEK_END, BytesIO
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, BinaryIO

import numpy as np

from ..arrays import TYPES, supported
from ..backends.pool import Pool, pageable_block
from .codec import Allocate

BYTE = np.dtype(np.uint8)
_SUPPORTED = set(map(np.dtype, TYPES))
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


def fill(array: np.ndarray, file: Any, start: int | None = None) -> np.ndarray:
    """A contiguous array, once it holds the file's next bytes, or those from `start` on."""
    if start is not None:
        file.seek(start)
    if file.readinto((raw := array.reshape(-1).view(BYTE)).data) < array.nbytes:
        raise EOFError
    if array.dtype == bool:  # kernels count on a True of 1, and NumPy saves Pillow's 255 as it is
        np.minimum(raw, 1, out=raw)
    return array


def read_whole(file: BinaryIO) -> np.ndarray:
    """All of the file's bytes. If they were in memory already, the array is read-only."""
    if isinstance(file, BytesIO):
        return np.frombuffer(file.getvalue(), BYTE)
    return fill(scratch((file.seek(0, SEEK_END),), BYTE), file, 0)


def settled(pixels: np.ndarray, allocate: Allocate) -> np.ndarray:
    """The pixels in a supported type and C-contiguous, copied only if they are not."""
    if pixels.dtype not in _SUPPORTED:
        pixels = supported(pixels)
    if pixels.flags.c_contiguous:
        return pixels
    copy = allocate(pixels.shape, pixels.dtype)
    copy[...] = pixels
    return copy


class Spool(AbstractContextManager["Spool"]):
    """Planes of one shape and type, for more than one pass. All but the first few wait in a nameless file."""

    def __init__(self, folder: Path | None = None) -> None:
        self._folder = folder
        self._first: list[np.ndarray] = []
        self._file: BinaryIO | None = None

    def add(self, plane: np.ndarray) -> None:
        if len(self._first) * plane.nbytes < SPOOL_BYTES:
            self._first.append(plane.copy())
        else:
            self._file = self._file or TemporaryFile(dir=self._folder)  # noqa: SIM115
            self._file.write(np.ascontiguousarray(plane).data)

    def __iter__(self) -> Iterator[np.ndarray]:
        yield from self._first
        for start in range(0, self._file.seek(0, SEEK_END), self._first[0].nbytes) if self._file else ():
            yield fill(np.empty_like(self._first[0]), self._file, start)

    def __exit__(self, *_: object) -> None:
        if self._file:
            self._file.close()
