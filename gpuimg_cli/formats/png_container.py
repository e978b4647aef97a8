"""PNG's chunks and its zlib stream: everything but the row filters."""

from __future__ import annotations

import math
import struct
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import BinaryIO, NamedTuple, Self

import imagecodecs
import numpy as np
from isal import isal_zlib
from numpy.typing import DTypeLike

from ..backends.base import Stream
from ..model import Array
from . import orientation
from .buffers import BYTE, scratch
from .catalog import PNG
from .codec import Allocate

SIGNATURE = b"\x89PNG\r\n\x1a\n"
HEADER_BYTES = 33  # the signature and IHDR
FRAME_BYTES = 12  # around a chunk's data: length and kind before it, CRC after
IDAT_BYTES = 4 << 20  # of the zlib stream in a chunk that is written; each costs two system calls

_COLOR_TYPES = {1: 0, 2: 4, 3: 2, 4: 6}  # by channels
_PALETTE = 3
_CHANNELS = {color: channels for channels, color in _COLOR_TYPES.items()} | {_PALETTE: 3}
_LONGEST_RUN = 4096  # bounds the look-ahead, which a file of short runs repeats for each
_LARGEST_COPY = 64 << 20  # of a zlib stream; joining it in place saves the memory, but holds the GIL


class Header(NamedTuple):
    """What IHDR says. `shape` and `dtype` are those of the decoded pixels, leaving tRNS aside."""

    shape: tuple[int, ...]
    dtype: np.dtype
    palette: bool
    plain: bool  # whole bytes to a sample, no palette, no interlacing

    @classmethod
    def parse(cls, head: bytes) -> Self:
        width, height, depth, color, methods, interlaced = struct.unpack_from(">IIBBHB", head, 16)
        if head[8:HEADER_BYTES] != chunk(b"IHDR", head[16:29]) or color not in _CHANNELS or methods:
            raise ValueError("bad header")
        shape = (height, width) if _CHANNELS[color] == 1 else (height, width, _CHANNELS[color])
        plain = depth in (8, 16) and color != _PALETTE and not interlaced
        return cls(shape, np.dtype(np.uint16 if depth == 16 else np.uint8), color == _PALETTE, plain)


class Run(NamedTuple):
    """Chunks of one kind and one length that follow each other."""

    start: int  # of the first one's frame
    length: int
    chunks: int

    @property
    def end(self) -> int:
        return self.start + self.chunks * (self.length + FRAME_BYTES)

    def bodies(self, data: np.ndarray) -> np.ndarray:
        """A view of the chunks' data, a row each."""
        return data[self.start : self.end].reshape(self.chunks, -1)[:, 8:-4]

    def is_intact(self, data: np.ndarray) -> bool:
        """Whether the CRCs hold. The XOR of an odd number of equally long chunks has the XOR of their CRCs.

        So one CRC checks thousands of chunks. Two flips of the same bit in two chunks escape it.
        """
        chunks = data[self.start : self.end].reshape(self.chunks, -1)[:, 4:]
        odd = len(chunks) - 1 + len(chunks) % 2
        folds = [np.bitwise_xor.reduce(chunks[:odd]), *chunks[odd:]]
        return all(isal_zlib.crc32(fold[:-4].data) == int.from_bytes(fold[-4:].data) for fold in folds)


@dataclass(frozen=True)
class Container:
    """A whole file's bytes, and where each kind of chunk lies in them."""

    data: np.ndarray
    header: Header
    runs: dict[bytes, list[Run]]

    @classmethod
    def parse(cls, data: np.ndarray) -> Self:
        runs: dict[bytes, list[Run]] = {}
        view, start = data.data, len(SIGNATURE)
        while b"IEND" not in runs:
            if start + FRAME_BYTES > len(data):
                raise EOFError
            length, kind = struct.unpack_from(">I4s", view, start)
            run = Run(start, length, _run_length(view, start, length + FRAME_BYTES))
            runs.setdefault(kind, []).append(run)
            start = run.end
        if b"IDAT" not in runs:
            raise ValueError("no pixel data")
        return cls(data, Header.parse(data[:HEADER_BYTES].tobytes()), runs)

    @property
    def orientation(self) -> int:
        if b"eXIf" not in self.runs:
            return orientation.UPRIGHT
        return orientation.from_exif(self.runs[b"eXIf"][0].bodies(self.data)[0].tobytes())

    @property
    def is_ordinary(self) -> bool:
        """Whether the file is in good order, and its pixels take no more than undoing the row filters."""
        idats = self.runs[b"IDAT"]
        others = self.runs.keys() - {b"IHDR", b"IDAT", b"IEND"}
        return (
            self.header.plain
            and max(self.header.shape) <= PNG.max_side
            and all(kind.isalpha() and kind[:1].islower() and kind[2:3].isupper() for kind in others)
            and not others & {b"tRNS", b"acTL"}
            and [run.chunks for run in self.runs[b"IHDR"]] == [1]
            and self.orientation == orientation.UPRIGHT
            and all(a.end == b.start for a, b in pairwise(idats))
            and all(run.is_intact(self.data) for run in idats)
        )

    def stream(self, thrifty: bool = False) -> np.ndarray:
        """The zlib stream, from the IDAT chunks. If large or `thrifty`, it overwrites the file's bytes."""
        runs = self.runs[b"IDAT"]
        total = sum(run.length * run.chunks for run in runs)
        in_place = (thrifty or total > _LARGEST_COPY) and self.data.flags.writeable
        stream = self.data[:total] if in_place else scratch((total,), BYTE)
        source, target, at = self.data.data, stream.data, 0
        for run in runs:
            size = run.length * run.chunks
            # NumPy would first copy what overlaps, and takes longer over the GIL than over a short run.
            if in_place or size < 1 << 17:
                for body in range(run.start + 8, run.end, run.length + FRAME_BYTES):
                    target[at : at + run.length] = source[body : body + run.length]
                    at += run.length
            else:
                stream[at : at + size].reshape(run.chunks, run.length)[...] = run.bodies(self.data)
                at += size
        return stream

    def scanlines(self, allocate: Allocate) -> Scanlines | None:
        """Inflate an ordinary file. None for any other, and for a doubtful one: libpng is the judge."""
        if not self.is_ordinary:
            return None
        shape, dtype, _, _ = self.header
        rows = allocate((shape[0], 1 + math.prod(shape[1:]) * dtype.itemsize), BYTE)
        # No backend has given its pool yet. While that opens there is time to spare a copy's memory.
        stream = self.stream(thrifty=allocate is np.empty)
        try:
            inflated = imagecodecs.deflate_decode(stream, out=rows.reshape(-1))
        except imagecodecs.DeflateError:
            return None
        return Scanlines(rows, shape, dtype) if len(inflated) == rows.size and rows[:, 0].max() <= 4 else None


def _run_length(data: memoryview, start: int, step: int) -> int:
    """How many chunks from `start` on begin with the same length and kind.

    libpng cuts a photograph into thousands of equal chunks, too many to walk one by one under the GIL.
    """
    if data[start : start + 8] != data[start + step : start + step + 8]:
        return 1
    room = min((len(data) - start) // step, _LONGEST_RUN)
    heads = np.ndarray((room,), np.uint64, data, start, (step,))
    return int((heads != heads[0]).argmax()) or room


class Scanlines(NamedTuple):
    """An image that is inflated but still filtered."""

    rows: np.ndarray  # uint8, (height, 1 + row bytes): a filter type, then big-endian samples
    shape: tuple[int, ...]
    dtype: np.dtype

    def upload(self, stream: Stream) -> Array:
        from . import png_cuda

        return png_cuda.unfilter(stream, self)  # type: ignore[arg-type]


def chunk(kind: bytes, body: bytes) -> bytes:
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))


def write_png(
    file: BinaryIO,
    shape: tuple[int, ...],
    dtype: DTypeLike,
    idats: Iterable[tuple[bytes | memoryview | np.ndarray, int]],
    ancillary: bytes = b"",
) -> None:
    """Write a PNG from the pieces of its zlib stream, each with its CRC-32 over b"IDAT" and the piece."""
    color = _COLOR_TYPES[shape[2] if len(shape) == 3 else 1]
    header = struct.pack(">IIBB3x", shape[1], shape[0], 8 * np.dtype(dtype).itemsize, color)
    file.write(SIGNATURE + chunk(b"IHDR", header) + ancillary)
    for piece, crc in idats:
        body = piece.data if isinstance(piece, np.ndarray) else memoryview(piece)
        file.write(struct.pack(">I4s", body.nbytes, b"IDAT"))
        file.write(body)
        file.write(struct.pack(">I", crc))
    file.write(chunk(b"IEND", b""))
