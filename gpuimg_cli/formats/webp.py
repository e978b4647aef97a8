"""WebP, through libwebp. It is written without loss, down to the colour of transparent pixels."""

import struct
from collections.abc import Iterator
from dataclasses import replace
from typing import BinaryIO

import imagecodecs
import numpy as np

from ..errors import UsageError
from ..model import Spec
from . import codec
from .buffers import read_whole, take, unpack
from .codec import Allocate, spec_of
from .marks import Mark
from .orientation import from_exif, upright, upright_shape

_ANIMATED, _ALPHA, _PROFILE = 2, 16, 32  # flags of the VP8X chunk
_MARK = b"GPUI"  # readers pass over a chunk that they do not know


class Reader(codec.Reader):
    def describe(self) -> Spec:
        head, alpha = take(self.file, 30), 0
        if head[12:16] == b"VP8X":
            if head[20] & _ANIMATED:
                raise UsageError(
                    "an animation is not read; save its frames as files, or as the pages of a TIFF"
                )
            width, height = (int.from_bytes(head[at : at + 3], "little") + 1 for at in (24, 27))
            alpha = head[20] & _ALPHA
        elif head[12:16] == b"VP8L":
            width, height = ((int.from_bytes(head[21:25], "little") >> at & 0x3FFF) + 1 for at in (0, 14))
            alpha = head[24] & _ALPHA
        else:
            width, height = (side & 0x3FFF for side in struct.unpack_from("<HH", head, 26))
        bodies = self._bodies(end=8 + int.from_bytes(head[4:8], "little"))
        self._turn, self.mark = from_exif(bodies[b"EXIF"]), Mark.parse(bodies[_MARK].decode("latin-1"))
        spec = spec_of(upright_shape((height, width, 4 if alpha else 3), self._turn), "uint8")
        return replace(spec, profile=bodies[b"ICCP"])

    def planes(self, allocate: Allocate, indices: bool) -> Iterator[np.ndarray]:
        yield upright(imagecodecs.webp_decode(read_whole(self.file).data), self._turn)

    def _bodies(self, end: int) -> dict[bytes, bytes]:
        """Of the chunks that describe the image. One that is missing is empty."""
        if end > self.size:
            raise EOFError
        bodies, start = dict.fromkeys((b"EXIF", b"ICCP", _MARK), b""), 12
        while start + 8 <= end:
            self.file.seek(start)
            kind, length = unpack(self.file, "<4sI")
            if kind in bodies:
                bodies[kind] = self.file.read(min(length, self.size))
            start += 8 + length + length % 2
        return bodies


def write(file: BinaryIO, plane: np.ndarray, spec: Spec, suffix: str, mark: Mark) -> None:
    colour = np.dstack([plane] * 3) if plane.ndim == 2 else plane
    # On a photograph this low effort takes a quarter of the default's time, for 3% more bytes.
    simple = memoryview(imagecodecs.webp_encode(colour, 0, lossless=True, method=1))
    profile = spec.fitting_profile if spec.colours == 3 else b""  # grey is stored as RGB
    flags = simple[24] & _ALPHA | (_PROFILE if profile else 0)
    canvas = b"".join((side - 1).to_bytes(3, "little") for side in (spec.width, spec.height))
    before = _chunk(b"VP8X", flags.to_bytes(4, "little") + canvas) + _chunk(b"ICCP", profile)
    pieces = b"WEBP", before, simple[12:], _chunk(_MARK, str(mark).encode())
    file.writelines([struct.pack("<4sI", b"RIFF", sum(map(len, pieces))), *pieces])


def _chunk(kind: bytes, body: bytes) -> bytes:
    """Nothing for an empty body."""
    return body and struct.pack("<4sI", kind, len(body)) + body + bytes(len(body) % 2)
