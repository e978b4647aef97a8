"""PNG: read by libpng; written with the Up filter and ISA-L's deflate."""

from collections.abc import Iterator
from typing import BinaryIO

import imagecodecs
import numpy as np
from isal import isal_zlib

from ..errors import UsageError
from ..model import Spec
from . import codec, png_ancillary
from .buffers import read_whole, take, unpack
from .codec import Allocate, Coded, spec_of
from .marks import Mark
from .orientation import UPRIGHT, from_exif, upright, upright_shape
from .png_container import FRAME_BYTES, HEADER_BYTES, IDAT_BYTES, Container, Header, chunk, write_png

_UP = 2
_LEVEL = 1  # on a photograph, level 0 is 15% larger and level 2 no smaller
_BAND_BYTES = 2 << 20
_IDAT_CRC = isal_zlib.crc32(b"IDAT")


class Reader(codec.Reader):
    def describe(self) -> Spec:
        shape, dtype, _, _ = Header.parse(take(self.file, HEADER_BYTES))
        turn, kind, start = UPRIGHT, b"", HEADER_BYTES
        bodies: dict[bytes, bytes] = {}
        while kind not in (b"IDAT", b"IEND"):
            self.file.seek(start)
            length, kind = unpack(self.file, ">I4s")
            start += length + FRAME_BYTES
            if kind == b"tRNS" and shape[2:] in ((), (3,)):
                shape = (*shape[:2], 4 if shape[2:] else 2)
            elif kind == b"eXIf":
                turn = from_exif(self.file.read(min(length, self.size)))
            elif kind in png_ancillary.KINDS and not bodies.get(kind):
                bodies[kind] = png_ancillary.body(self.file, kind, length)
        self.mark = png_ancillary.mark_in(bodies)
        return png_ancillary.described(spec_of(upright_shape(shape, turn), dtype.name), bodies, turn)

    def coded(self, backend: str, allocate: Allocate) -> Coded | None:
        return Container.parse(read_whole(self.file)).scanlines(allocate) if backend == "cuda" else None

    def planes(self, allocate: Allocate, indices: bool) -> Iterator[np.ndarray]:
        png = Container.parse(read_whole(self.file))
        if b"acTL" in png.runs:
            raise UsageError("an animation is not read; save its frames as files, or as the pages of a TIFF")
        if indices and png.header.palette:
            plane = imagecodecs.png_decode(_with_counting_palette(png))[..., 0]
        elif b"tRNS" in png.runs:  # libpng adds alpha only if it finds the chunk valid
            plane = imagecodecs.png_decode(png.data.data)
        else:
            plane = imagecodecs.png_decode(png.data.data, out=allocate(png.header.shape, png.header.dtype))
        yield upright(plane, png.orientation)


def _with_counting_palette(png: Container) -> bytes:
    """The file with colour i set to (i, i, i), since the decoder always applies the palette."""
    palette = png.runs[b"PLTE"][0]
    counting = chunk(b"PLTE", bytes(i // 3 for i in range(palette.length)))
    return png.data[: palette.start].tobytes() + counting + png.data[palette.end :].tobytes()


def write(file: BinaryIO, plane: np.ndarray, spec: Spec, suffix: str, mark: Mark) -> None:
    write_png(file, plane.shape, plane.dtype, _idats(plane), png_ancillary.chunks(spec, mark))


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
