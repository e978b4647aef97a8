"""WebP, through libwebp. It is written without loss, down to the colour of transparent pixels."""

import struct
from io import BufferedReader
from pathlib import Path

import imagecodecs
import numpy as np

from ..errors import UsageError
from . import atomic, orientation
from .buffers import read_whole, settled, take
from .stack import Allocate, Stack

_ANIMATED = 2  # a flag of the VP8X chunk


def measure(file: BufferedReader) -> tuple[int, int]:
    """The count of pixels, and the most bytes that one takes."""
    head = take(file, 30)
    if head[12:16] == b"VP8X":
        if head[20] & _ANIMATED:
            raise UsageError("an animation is not read; save its frames as files, or as the pages of a TIFF")
        width, height = (int.from_bytes(head[at : at + 3], "little") + 1 for at in (24, 27))
    elif head[12:16] == b"VP8L":
        width, height = ((int.from_bytes(head[21:25], "little") >> at & 0x3FFF) + 1 for at in (0, 14))
    else:
        width, height = (side & 0x3FFF for side in struct.unpack_from("<HH", head, 26))
    return width * height, 4


def decode(file: BufferedReader, allocate: Allocate, indices: bool) -> Stack:
    data = read_whole(file).data
    turn = orientation.from_exif(bytes(_chunks(data).get(b"EXIF", b"")))
    return Stack([settled(orientation.upright(imagecodecs.webp_decode(data), turn), allocate)])


def write(path: Path, stack: Stack) -> None:
    (plane,) = stack.planes
    colour = np.dstack([plane] * 3) if plane.ndim == 2 else np.ascontiguousarray(plane)
    # On a photograph this low effort takes a quarter of the default's time, for 3% more bytes.
    encoded = imagecodecs.webp_encode(colour, 0, lossless=True, method=1)
    with atomic.replacing(path) as file:
        file.write(encoded)


def _chunks(data: memoryview) -> dict[bytes, memoryview]:
    end = 8 + int.from_bytes(data[4:8], "little")
    if end > len(data):
        raise EOFError
    chunks, start = {}, 12
    while start + 8 <= end:
        kind, length = struct.unpack_from("<4sI", data, start)
        chunks[kind] = data[start + 8 : start + 8 + length]
        start += 8 + length + length % 2
    return chunks
