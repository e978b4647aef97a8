"""PNG: read by libpng; written with the Up filter and ISA-L's deflate."""

from collections.abc import Iterator
from io import BufferedReader
from pathlib import Path

import imagecodecs
import numpy as np
from isal import isal_zlib

from ..errors import UsageError
from . import atomic, logs
from .buffers import read_whole, settled, take, unpack
from .orientation import upright
from .png_container import HEADER_BYTES, IDAT_BYTES, Container, Header, chunk, write_png
from .stack import Allocate, Stack

_UP = 2
_LEVEL = 1  # on a photograph, level 0 is 15% larger and level 2 no smaller
_BAND_BYTES = 2 << 20
_IDAT_CRC = isal_zlib.crc32(b"IDAT")


def measure(file: BufferedReader) -> tuple[int, int]:
    """The count of pixels, and the bytes that one takes."""
    shape, dtype, _, _ = Header.parse(take(file, HEADER_BYTES))
    channels = shape[2] if len(shape) == 3 else 1
    while True:
        length, kind = unpack(file, ">I4s")
        if kind in (b"tRNS", b"IDAT", b"IEND"):
            return shape[0] * shape[1], (channels + (kind == b"tRNS")) * dtype.itemsize
        file.seek(length + 4, 1)


def decode(file: BufferedReader, allocate: Allocate, indices: bool) -> Stack:
    png = Container.parse(read_whole(file))
    if b"acTL" in png.runs:
        raise UsageError("an animation is not read; save its frames as files, or as the pages of a TIFF")
    with logs.captured():
        if indices and png.header.palette:
            plane = imagecodecs.png_decode(_with_counting_palette(png))[..., 0]
        elif b"tRNS" in png.runs:  # libpng adds alpha only if it finds the chunk valid
            plane = imagecodecs.png_decode(png.data.data)
        else:
            plane = imagecodecs.png_decode(png.data.data, out=allocate(png.header.shape, png.header.dtype))
    return Stack([settled(upright(plane, png.orientation), allocate)])


def _with_counting_palette(png: Container) -> bytes:
    """The file with colour i set to (i, i, i), since the decoder always applies the palette."""
    palette = png.runs[b"PLTE"][0]
    counting = chunk(b"PLTE", bytes(i // 3 for i in range(palette.length)))
    return png.data[: palette.start].tobytes() + counting + png.data[palette.end :].tobytes()


def write(path: Path, stack: Stack) -> None:
    (plane,) = stack.planes
    with atomic.replacing(path) as file:
        write_png(file, plane.shape, plane.dtype, _idats(plane))


def _idats(plane: np.ndarray) -> Iterator[tuple[memoryview, int]]:
    for deflated in _deflated(plane):
        for start in range(0, len(deflated), IDAT_BYTES):
            piece = memoryview(deflated)[start : start + IDAT_BYTES]
            yield piece, isal_zlib.crc32(piece, _IDAT_CRC)


def _deflated(plane: np.ndarray) -> Iterator[bytes]:
    """The zlib stream, made band by band: each row less the one above it."""
    row_bytes = plane[0].nbytes
    band = np.empty((min(len(plane), max(1, _BAND_BYTES // row_bytes)), 1 + row_bytes), np.uint8)
    band[:, 0] = _UP
    above = np.zeros(row_bytes, np.uint8)
    deflater = isal_zlib.compressobj(_LEVEL)
    for top in range(0, len(plane), len(band)):
        samples = np.ascontiguousarray(plane[top : top + len(band)], plane.dtype.newbyteorder(">"))
        rows = samples.reshape(len(samples), -1).view(np.uint8)
        np.subtract(rows[0], above, out=band[0, 1:])
        np.subtract(rows[1:], rows[:-1], out=band[1 : len(rows), 1:])
        above = rows[-1]
        yield deflater.compress(band[: len(rows)].data)
    yield deflater.flush()
