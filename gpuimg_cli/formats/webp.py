"""WebP, through libwebp. It is written without loss, down to the colour of transparent pixels."""

import struct
from collections.abc import Iterator
from typing import BinaryIO

import imagecodecs
import numpy as np

from ..errors import UsageError
from ..model import Spec
from . import codec
from .buffers import read_whole, take, unpack
from .codec import Allocate, spec_of
from .marks import Mark
from .orientation import UPRIGHT, from_exif, upright, upright_shape

_ANIMATED, _ALPHA = 2, 16  # flags of the VP8X chunk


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
        self._turn = self._orientation(end=8 + int.from_bytes(head[4:8], "little"))
        return spec_of(upright_shape((height, width, 4 if alpha else 3), self._turn), "uint8")

    def planes(self, allocate: Allocate, indices: bool) -> Iterator[np.ndarray]:
        yield upright(imagecodecs.webp_decode(read_whole(self.file).data), self._turn)

    def _orientation(self, end: int) -> int:
        if end > self.size:
            raise EOFError
        turn, start = UPRIGHT, 12
        while start + 8 <= end:
            self.file.seek(start)
            kind, length = unpack(self.file, "<4sI")
            if kind == b"EXIF":
                turn = from_exif(self.file.read(min(length, self.size)))
            start += 8 + length + length % 2
        return turn


def write(file: BinaryIO, plane: np.ndarray, spec: Spec, suffix: str, mark: Mark) -> None:
    colour = np.dstack([plane] * 3) if plane.ndim == 2 else plane
    # On a photograph this low effort takes a quarter of the default's time, for 3% more bytes.
    file.write(imagecodecs.webp_encode(colour, 0, lossless=True, method=1))
