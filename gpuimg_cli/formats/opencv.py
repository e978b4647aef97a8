"""BMP and PNM, through OpenCV. It has no call that reads only a header, so the headers are read here."""

import re
import struct
from io import BufferedReader
from pathlib import Path

import cv2
import imagecodecs
import numpy as np

from . import atomic
from .buffers import read_whole
from .catalog import BMP
from .stack import Allocate, Stack

# OpenCV prints each failure unless its log level is 0. Version 5 has the call in another place than 4.11.
getattr(cv2.utils, "logging", cv2).setLogLevel(0)

_SWAPS = {3: cv2.COLOR_BGR2RGB, 4: cv2.COLOR_BGRA2RGBA}
_GAP = rb"(?:\s|#[^\r\n]*+)++"  # between the fields of a PNM header
_PNM_SIZE = re.compile(rb"P[1-6]%b(\d+)%b(\d+)\s" % (_GAP, _GAP))
_TEXT_PNM_MAXIMUM = re.compile(rb"(P[23]%b\d+%b\d+%b)(\d+)" % (_GAP, _GAP, _GAP))


def measure(file: BufferedReader) -> tuple[int, int]:
    """The count of pixels, and the most bytes that one takes."""
    head = file.read(1 << 16)  # PNM allows comments of any length
    if head.startswith(b"BM"):
        width, height = struct.unpack_from("<HH" if head[14] == 12 else "<ii", head, 18)
        return width * abs(height), 4
    if size := _PNM_SIZE.match(head):
        return int(size[1]) * int(size[2]), 6 if head[1] in b"36" else 2
    raise ValueError("bad header")


def decode(file: BufferedReader, allocate: Allocate, indices: bool) -> Stack:
    data = read_whole(file)
    magic = data[:2].tobytes()
    if magic == b"BM" and indices:
        _count_up_bmp_palette(data)
    elif magic in (b"P2", b"P3"):
        data = _unscaled_text_pnm(data.tobytes())
    plane = cv2.imdecode(data, cv2.IMREAD_UNCHANGED)
    if plane is None:
        raise ValueError("it is cut off, or its pixels cannot be decoded")
    if plane.ndim == 3:
        plane = cv2.cvtColor(plane, _SWAPS[plane.shape[2]], allocate(plane.shape, plane.dtype))
    more = magic in (b"P5", b"P6") and _has_second_pnm(data.data, plane.nbytes)
    return Stack([plane], notices=("the images after the first were left unread",) if more else ())


def write(path: Path, stack: Stack) -> None:
    plane, suffix = np.ascontiguousarray(stack.planes[0]), path.suffix.lower()
    with atomic.replacing(path) as file:
        if suffix in BMP.suffixes:  # OpenCV 4.12 and older do not mark a fourth channel as alpha
            file.write(imagecodecs.bmp_encode(plane))
        else:
            kind = ".pbm" if suffix == ".pbm" and _is_bilevel(plane) else ".pnm"
            _, encoded = cv2.imencode(kind, cv2.cvtColor(plane, _SWAPS[3]) if plane.ndim == 3 else plane)
            file.write(encoded.data)


def _is_bilevel(plane: np.ndarray) -> bool:
    return plane.ndim == 2 and plane.dtype == np.uint8 and bool(np.isin(plane, (0, 255)).all())


def _count_up_bmp_palette(data: np.ndarray) -> None:
    """Set colour i to (i, i, i), since the decoder always applies the palette."""
    pixels_start, header_size = struct.unpack_from("<II", data.data, 10)
    entry, (bits,) = (3, data[24:25]) if header_size == 12 else (4, data[28:29])
    if bits <= 8:
        palette = data[14 + header_size : pixels_start][: 256 * entry]
        palette[:] = np.arange(len(palette)) // entry


def _unscaled_text_pnm(text: bytes) -> np.ndarray:
    """OpenCV stretches a maximum below 255, in text files alone, and wants a space after the last number."""
    text = _TEXT_PNM_MAXIMUM.sub(lambda found: b"%b%d" % (found[1], max(int(found[2]), 255)), text, count=1)
    return np.frombuffer(text + b"\n", np.uint8)


def _has_second_pnm(data: memoryview, first_bytes: int) -> bool:
    """PNM files may be joined end to end."""
    return _PNM_SIZE.search(data, first_bytes) is not None
