"""What a BMP's header says beyond the pixels' layout. Offsets count from the start of the file."""

import struct
from dataclasses import replace
from typing import BinaryIO

import numpy as np

from ..model import Spec
from . import per_metre
from .codec import spec_of

#: In the four reserved bytes of a file that gpuimg wrote.
SIGN = b"GPUI"

_INFO = 14  # where the header of the image starts, with its size
#: Those sizes: the oldest, the first with a mask for alpha, and versions 4 and 5.
_CORE, _WITH_ALPHA, _V4, _V5 = 12, 56, 108, 124
_MASKED = bytes([32, 0, 3])  # bits to a pixel, and the compression
_EMBEDDED = b"DEBM"  # the kind of colour space that is a profile in the file
_PERCEPTUAL = 4
#: The fields are not optional, and programs that know no size fill in 72 or 96 pixels to the inch.
_FILLERS = {2834, 2835, 3779, 3780}


def describe(head: bytes, file: BinaryIO, size: int) -> Spec:
    width, height = struct.unpack_from("<HH" if head[_INFO] == _CORE else "<ii", head, 18)
    spec = spec_of((abs(height), width, _samples(head)), "uint8")
    if head[_INFO] >= 40 and not _FILLERS.issuperset(counts := struct.unpack_from("<ii", head, 38)):
        spec = per_metre.spaced(spec, *counts)
    if head[_INFO] >= _V5 and head[70:74] == _EMBEDDED:
        start, length = struct.unpack_from("<II", head, 126)
        if _INFO + start + length <= size:
            file.seek(_INFO + start)
            spec = replace(spec, profile=file.read(length))
    return spec


def palette(data: np.ndarray) -> np.ndarray:
    """A view of its colours, a row each. There are none where a pixel has more than 8 bits."""
    pixels_start, header_size = struct.unpack_from("<II", data.data, 10)
    entry, bits = (3, data[24]) if header_size == _CORE else (4, data[28])
    colours = data[_INFO + header_size : pixels_start][: 256 * entry if bits <= 8 else 0]
    return colours[: len(colours) // entry * entry].reshape(-1, entry)


def _samples(head: bytes) -> int:
    """OpenCV gives grey for a palette of greys. A fourth byte is alpha only where a mask says so."""
    colours = palette(np.frombuffer(head, np.uint8))
    if len(colours):
        return 1 if (colours[:, :3] == colours[:, :1]).all() else 3
    return 4 if head[_INFO] >= _WITH_ALPHA and head[28:31] == _MASKED and any(head[66:70]) else 3


def with_heeded_masks(data: np.ndarray) -> np.ndarray:
    """OpenCV takes the bytes of a pixel for blue, green and red, unless the header has all four masks."""
    start, header_size = struct.unpack_from("<II", data.data, 10)
    if not _CORE < header_size < _WITH_ALPHA or data[28:31].tobytes() != _MASKED or start < 66:
        return data
    head = bytearray(data[:66].tobytes().ljust(_INFO + _V4, b"\0"))
    struct.pack_into("<II", head, 10, len(head), _V4)
    return np.concatenate([np.frombuffer(head, np.uint8), data[start:]])


def write(file: BinaryIO, encoded: bytes, spec: Spec) -> None:
    """An encoder's file, with the sign, the pixel's size, and the profile of a colour image."""
    (start,) = struct.unpack_from("<I", encoded, 10)
    head, pixels = bytearray(encoded[:start]), memoryview(encoded)[start:]
    profile = spec.fitting_profile if spec.colours == 3 else b""
    if profile:
        head = head.ljust(_INFO + _V5, b"\0")
        head[_INFO], head[70:74] = _V5, _EMBEDDED
        struct.pack_into("<III", head, 122, _PERCEPTUAL, _V5 + len(pixels), len(profile))
    struct.pack_into("<I4sI", head, 2, len(head) + len(pixels) + len(profile), SIGN, len(head))
    struct.pack_into("<ii", head, 38, *per_metre.counts(spec) or (0, 0))
    file.writelines([head, pixels, profile])
