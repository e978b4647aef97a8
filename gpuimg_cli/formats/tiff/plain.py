"""The commonest TIFF: one uncompressed grey or RGB plane, and no tag that changes what its bytes mean.

tifffile takes several times as long to open one as its pixels take to read, and a plate has thousands.
"""

import re
import struct
from itertools import accumulate
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from ..buffers import take, unpack
from .tags import COMMON, X_RESOLUTION, Y_RESOLUTION, Found

_WIDTH, _HEIGHT, _BITS, _PHOTOMETRIC, _DESCRIPTION = 256, 257, 258, 262, 270
_OFFSETS, _SAMPLES, _ROWS_PER_STRIP, _COUNTS, _SAMPLE_FORMAT = 273, 277, 278, 279, 339
#: A full image, with no compression, bits in their usual order, upright, samples together, and no predictor.
_DEFAULTS = {254: (0,), 259: (1,), 266: (1,), 274: (1,), 284: (1,), 317: (1,)}
_READ = {_WIDTH, _HEIGHT, _BITS, _PHOTOMETRIC, _DESCRIPTION, *_DEFAULTS}
_READ |= {_OFFSETS, _SAMPLES, _ROWS_PER_STRIP, _COUNTS, _SAMPLE_FORMAT, *COMMON}
#: Names and dates.
_PASSED_OVER = {269, 271, 272, 306, 315, 316, 33432}
#: Of a tag's values, as `struct` spells them: text, short, long, and a fraction.
_TAG_TYPES = {2: "s", 3: "H", 4: "I", 5: "I"}
_DTYPES = {
    (1, 8): "u1",
    (1, 16): "u2",
    (1, 32): "u4",
    (2, 16): "i2",
    (2, 32): "i4",
    (3, 32): "f4",
    (3, 64): "f8",
}
_IMAGEJ_PLANE = re.compile(rb"ImageJ=[\w.]+\n((images=1|hyperstack=true|(mode|unit|min|max)=.*)\n)*")


class Plain(NamedTuple):
    shape: tuple[int, ...]
    dtype: np.dtype
    start: int
    tags: Found


def find(file: BinaryIO, size: int) -> Plain | None:
    """None for any other TIFF, and for a doubtful one: tifffile is the judge."""
    try:
        order = {b"II*\0": "<", b"MM\0*": ">"}[take(file, 4)]
        tags, last = _only_directory(file, order, size)
        (height,), (width,), (samples,) = tags[_HEIGHT], tags[_WIDTH], tags.get(_SAMPLES, (1,))
        (bits,), (kind,) = set(tags[_BITS]), set(tags.get(_SAMPLE_FORMAT, (1,)))
        shape = {(1, 1): (height, width), (2, 3): (height, width, 3)}[tags[_PHOTOMETRIC][0], samples]
        dtype, offsets, counts = np.dtype(order + _DTYPES[kind, bits]), tags[_OFFSETS], tags[_COUNTS]
        *starts, end = accumulate(counts, initial=offsets[0])
        description = tags.get(_DESCRIPTION, (b"",))[0].rstrip(b"\0")
        plain = (
            all(tags.get(tag, default) == default for tag, default in _DEFAULTS.items())
            and len(counts) == -(-height // tags.get(_ROWS_PER_STRIP, (height,))[0])
            and all(counts)
            and tuple(starts) == offsets
            and 0 < offsets[0] == end - height * width * samples * dtype.itemsize
            and end <= size < max(end, last) + sum(counts)  # with no room for another plane
            and (description in (b"", b'{"shape": %r}' % list(shape)) or _IMAGEJ_PLANE.fullmatch(description))
        )
        found = {code: _value(code, tags[code]) for code in COMMON & tags.keys()}
    except (LookupError, ValueError, TypeError, AttributeError, ZeroDivisionError, EOFError):
        return None
    return Plain(shape, dtype, offsets[0], found) if plain else None


def _value(code: int, values: tuple[Any, ...]) -> Any:
    if code in (X_RESOLUTION, Y_RESOLUTION):
        return values
    return values[0].rstrip(b"\0").decode().strip() if isinstance(values[0], bytes) else values[0]


def _only_directory(file: BinaryIO, order: str, size: int) -> tuple[dict[int, tuple[Any, ...]], int]:
    """Its tags' values, and its end. It raises ValueError where the file has more than is known here."""
    file.seek(*unpack(file, order + "I"))
    entries = take(file, 12 * unpack(file, order + "H")[0])
    if unpack(file, "I") != (0,):
        raise ValueError
    tags, end = {}, file.tell()
    for tag, kind, count, value in struct.iter_unpack(order + "HHI4s", entries):
        layout = f"{order}{2 * count if kind == 5 else count}{_TAG_TYPES[kind]}"
        length, (start,) = struct.calcsize(layout), struct.unpack(order + "I", value)
        if (
            tag in tags
            or not (tag in _READ or tag in _PASSED_OVER)
            or (length > 4 and not 8 <= start <= size - length)
        ):
            raise ValueError
        if tag in _READ:
            if length > 4:
                file.seek(start)
                value = take(file, length)
            tags[tag] = struct.unpack_from(layout, value)
    return tags, end
