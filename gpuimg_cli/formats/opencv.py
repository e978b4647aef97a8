"""BMP, WebP and PNM, through OpenCV. It has no call that reads only a header, so the headers are read here."""

import re
import struct
from collections.abc import Iterator
from io import BufferedReader
from pathlib import Path

import cv2
import numpy as np

from gpuimg_cli.errors import FileError, UsageError
from gpuimg_cli.formats import atomic, orientation
from gpuimg_cli.formats.buffers import read_whole, settled, size_of, take, unpack
from gpuimg_cli.formats.catalog import PNM
from gpuimg_cli.formats.stack import Allocate, Stack

cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)  # it prints each failure as well

_SWAPS = {3: cv2.COLOR_BGR2RGB, 4: cv2.COLOR_BGRA2RGBA}
_PNM_SIZE = re.compile(rb"P[1-6](?:\s|#[^\r\n]*+)+(\d+)(?:\s|#[^\r\n]*+)+(\d+)\s")


def measure(file: BufferedReader) -> tuple[int, int]:
    """The count of pixels, and the most bytes that one takes."""
    head = file.read(1 << 16)
    if head.startswith(b"BM"):
        width, height = struct.unpack_from("<HH" if head[14] == 12 else "<ii", head, 18)
        return width * abs(height), 4
    if head.startswith(b"RIFF"):
        return _webp_pixels(head), 4
    if size := _PNM_SIZE.match(head):
        return int(size[1]) * int(size[2]), 6 if head[1] in b"36" else 2
    raise ValueError("bad header")


def decode(file: BufferedReader, allocate: Allocate, indices: bool) -> Stack:
    data = read_whole(file, allocate)
    magic = data[:2].tobytes()
    exif = dict(_webp_chunks(file)).get(b"EXIF", b"") if magic == b"RI" else b""
    if indices and magic == b"BM":
        _count_up_bmp_palette(data)
    plane = cv2.imdecode(data, cv2.IMREAD_UNCHANGED)
    if plane is None:
        raise ValueError("it is cut off, or its pixels cannot be decoded")
    if plane.ndim == 3:
        plane = cv2.cvtColor(plane, _SWAPS[plane.shape[2]], allocate(plane.shape, plane.dtype))
    return Stack([settled(orientation.upright(plane, orientation.from_exif(exif)), allocate)])


def write(path: Path, stack: Stack) -> None:
    (plane,) = stack.planes
    suffix = path.suffix.lower()
    if suffix in PNM.suffixes:
        suffix = ".pbm" if suffix == ".pbm" and _is_bilevel(plane) else ".pnm"
    if plane.ndim == 3:
        plane = cv2.cvtColor(plane, _SWAPS[plane.shape[2]])
    done, encoded = cv2.imencode(suffix, plane)
    if not done:
        raise FileError(f"{path}: the image cannot be encoded in this format; write .png or .tif")
    with atomic.replacing(path) as file:
        file.write(encoded.data)


def _is_bilevel(plane: np.ndarray) -> bool:
    return plane.ndim == 2 and plane.dtype == np.uint8 and bool(np.isin(plane, (0, 255)).all())


def _webp_pixels(head: bytes) -> int:
    if len(head) < 30:
        raise EOFError
    if head[12:16] == b"VP8X":
        if head[20] & 2:
            raise UsageError("an animation is not read; save its frames as files, or as the pages of a TIFF")
        return (int.from_bytes(head[24:27], "little") + 1) * (int.from_bytes(head[27:30], "little") + 1)
    if head[12:16] == b"VP8L":
        bits = int.from_bytes(head[21:25], "little")
        return ((bits & 0x3FFF) + 1) * ((bits >> 14 & 0x3FFF) + 1)
    width, height = struct.unpack_from("<HH", head, 26)
    return (width & 0x3FFF) * (height & 0x3FFF)


def _webp_chunks(file: BufferedReader) -> Iterator[tuple[bytes, bytes]]:
    file.seek(0)
    (size,) = unpack(file, "<4xI4x")
    if size + 8 > size_of(file):
        raise EOFError
    while file.tell() < size:
        kind, length = unpack(file, "<4sI")
        yield kind, take(file, min(length, size))
        file.seek(length % 2, 1)


def _count_up_bmp_palette(data: np.ndarray) -> None:
    """Set colour i to (i, i, i), since the decoder always applies the palette."""
    pixels_start, header_size = struct.unpack_from("<II", data.data, 10)
    entry, (bits,) = (3, data[24:25]) if header_size == 12 else (4, data[28:29])
    if bits <= 8:
        palette = data[14 + header_size : pixels_start][: 256 * entry]
        palette[:] = np.arange(len(palette)) // entry
