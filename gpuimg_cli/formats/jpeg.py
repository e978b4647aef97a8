"""JPEG, through libjpeg-turbo. It fills in grey for missing data and does not say so; this module does."""

from collections.abc import Iterator
from io import BytesIO
from typing import BinaryIO, NamedTuple

import imagecodecs
import numpy as np

from ..model import Spec
from . import codec, orientation
from .buffers import read_whole, take, unpack
from .codec import Allocate, spec_of
from .marks import Mark

QUALITY = 95

_FRAMES = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC} | {0xF7}  # the last is that of JPEG-LS
_SCAN, _EXIF, _MULTI_PICTURE = 0xDA, 0xE1, 0xE2
_END = b"\xff\xd9"
# Arbitrary coded data, with every restart marker in it for the decoder that awaits one.
_MORE_DATA = b"".join(bytes([*range(255), 0xFF, restart]) for restart in [*range(0xD0, 0xD8)] * 2)


class _Header(NamedTuple):
    bits: int
    height: int
    width: int
    channels: int
    orientation: int
    more_pictures: bool
    scan: int  # where the coded pixels begin

    @property
    def dtype(self) -> np.dtype:
        return np.dtype(np.uint8 if self.bits <= 8 else np.uint16)


class Reader(codec.Reader):
    def describe(self) -> Spec:
        header = self._header = _header(self.file)
        if header.more_pictures:
            self.notices.append("the pictures embedded after the first were left unread")
        shape = (header.height, header.width, min(header.channels, 3))
        return spec_of(orientation.upright_shape(shape, header.orientation), header.dtype.name)

    def planes(self, allocate: Allocate, indices: bool) -> Iterator[np.ndarray]:
        header = self._header
        space = {"outcolorspace": "CMYK"} if header.channels == 4 else {}
        plane = _whole(read_whole(self.file).data, header, allocate, space)
        if header.channels == 4:  # CMYK, which Adobe stores inverted
            white = 2**header.bits - 1
            mixed = plane[..., :3] * plane[..., 3:].astype(np.uint32)
            plane = ((mixed + white // 2) // white).astype(plane.dtype)
        yield orientation.upright(plane, header.orientation)


def size(data: bytes) -> tuple[int, int, int]:
    """The height, width and channels of a JPEG or a JPEG-LS within another file."""
    header = _header(BytesIO(data))
    return header.height, header.width, header.channels


def components(data: bytes) -> np.ndarray:
    """The samples of a JPEG within another file, which knows their colour space."""
    header = _header(BytesIO(data))
    unconverted = {"colorspace": "RGB", "outcolorspace": "RGB"} if header.channels == 3 else {}
    return _whole(memoryview(data), header, np.empty, unconverted)


def write(file: BinaryIO, plane: np.ndarray, spec: Spec, suffix: str, mark: Mark) -> None:
    file.write(imagecodecs.jpeg8_encode(plane, QUALITY))


def _header(file: BinaryIO) -> _Header:
    frame, turn, more_pictures, marker = None, orientation.UPRIGHT, False, 0
    file.seek(2)
    while marker != _SCAN:
        marker = _next_marker(file)
        (length,) = unpack(file, ">H")
        body = take(file, max(length - 2, 0))
        if marker in _FRAMES:
            frame = body[0], int.from_bytes(body[1:3]), int.from_bytes(body[3:5]), body[5]
        elif marker == _EXIF and body.startswith(b"Exif\0") and turn == orientation.UPRIGHT:
            turn = orientation.from_exif(body)
        elif marker == _MULTI_PICTURE and body.startswith(b"MPF\0"):
            more_pictures = True
    if frame is None or frame[3] not in (1, 3, 4):
        raise ValueError("bad header")
    return _Header(*frame, turn, more_pictures, file.tell())


def _next_marker(file: BinaryIO) -> int:
    """Passes over the stray bytes and padding that some cameras leave between segments."""
    before = byte = 0
    while before != 0xFF or byte in (0x00, 0xFF):
        before, byte = byte, take(file, 1)[0]
    return byte


def _whole(data: memoryview, header: _Header, allocate: Allocate, spaces: dict[str, str]) -> np.ndarray:
    if data[-2:] != _END and _END not in bytes(data[header.scan :]):
        raise EOFError
    shape = (header.height, header.width, header.channels)[: 2 if header.channels == 1 else 3]
    plane = imagecodecs.jpeg8_decode(data, **spaces, out=allocate(shape, header.dtype))
    if _was_filled(plane, data, header, spaces):
        raise ValueError("its pixel data ends early")
    return plane


def _was_filled(plane: np.ndarray, data: memoryview, header: _Header, spaces: dict[str, str]) -> bool:
    """Whether the coded data ran out before the last pixel.

    The fill is mid-grey, which a picture may be too. A whole one is not changed by more data at its end.
    """
    if np.any(plane[-1, -1] != 2 ** (header.bits - 1)):
        return False
    whole = bytes(data)
    extended = whole[: whole.index(_END, header.scan)] + _MORE_DATA + _END
    return not np.array_equal(plane, imagecodecs.jpeg8_decode(extended, **spaces))
