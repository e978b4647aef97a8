"""The chunks before a PNG's pixels that say what its colours are, how large a pixel is, and who wrote it."""

import struct
import zlib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import BinaryIO, NamedTuple

from ..model import Display, Spec
from . import per_metre
from .marks import Mark
from .png_container import chunk

#: With their lengths.
_COLOUR_CHUNKS = {b"cICP": 4, b"sRGB": 1, b"gAMA": 4, b"cHRM": 32}
KINDS = {*_COLOUR_CHUNKS, b"iCCP", b"pHYs", b"tEXt"}

_SOFTWARE = b"Software\0"
_METRE = 1
_MOST_READ = 8_000_000  # of a chunk, and of what it inflates to, as in libpng
_LARGEST_PROFILE = 1 << 20  # Pillow does not open a file with a larger one


class ColourChunks(NamedTuple):
    """They hold while a spec has this very `display`. Values of another meaning get a new one."""

    bodies: dict[bytes, bytes]
    display: Display


def body(file: BinaryIO, kind: bytes, length: int) -> bytes:
    """Of the chunk whose data comes next. Empty if it is broken, or is text of no interest."""
    start = _SOFTWARE if kind == b"tEXt" else b""
    if not len(start) <= length <= _MOST_READ or file.read(len(start)) != start:
        return b""
    data = start + file.read(length - len(start))
    return data if file.read(4) == zlib.crc32(kind + data).to_bytes(4) else b""


def described(spec: Spec, bodies: Mapping[bytes, bytes], orientation: int) -> Spec:
    if len(bodies.get(b"pHYs", b"")) == 9:
        x, y, unit = struct.unpack(">IIB", bodies[b"pHYs"])
        spec = per_metre.spaced(spec, x, y, orientation) if unit == _METRE else spec
    if b"iCCP" in bodies:
        spec = replace(spec, profile=_profile(bodies[b"iCCP"]))
    if kept := {
        kind: bodies[kind] for kind, size in _COLOUR_CHUNKS.items() if len(bodies.get(kind, b"")) == size
    }:
        display = Display()
        spec = replace(spec, display=display, header=ColourChunks(kept, display))
    return spec


def mark_in(bodies: Mapping[bytes, bytes]) -> Mark | None:
    return Mark.parse(bodies.get(b"tEXt", b"").removeprefix(_SOFTWARE).decode("latin-1"))


def _profile(body: bytes) -> bytes:
    """It follows a name and the number of the compression method."""
    with suppress(zlib.error):
        inflater = zlib.decompressobj()
        profile = inflater.decompress(body.partition(b"\0")[2][1:], _MOST_READ)
        return profile if inflater.eof else b""
    return b""


def chunks(spec: Spec, mark: Mark) -> bytes:
    """What goes between IHDR and the pixels."""
    bodies: dict[bytes, bytes] = {}
    if isinstance(spec.header, ColourChunks) and spec.header.display is spec.display:
        bodies |= spec.header.bodies
    if 0 < len(spec.fitting_profile) <= _LARGEST_PROFILE:
        bodies.pop(b"sRGB", None)  # a file may have only one of the two
        bodies[b"iCCP"] = b"ICC profile\0\0" + zlib.compress(spec.fitting_profile)
    if counts := per_metre.counts(spec):
        bodies[b"pHYs"] = struct.pack(">IIB", *counts, _METRE)
    bodies[b"tEXt"] = _SOFTWARE + str(mark).encode()
    return b"".join(chunk(*each) for each in bodies.items())
