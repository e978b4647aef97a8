"""The host side: the passes in order."""

from dataclasses import dataclass
from typing import BinaryIO

import numpy as np

from ...backends.cuda.kernel import Kernels
from ...backends.cuda.stream import CudaStream, Image
from ...model import Later, Spec
from .. import png_ancillary
from ..marks import Mark
from ..png_container import IDAT_BYTES, Scanlines, write_png
from .layout import CRC_PIECE, FIRST_CRC, HEADER_BITS, LEVELS, LONGEST_CODE, SEGMENT, SIZE, TOKENS

filters = Kernels(f"{__package__}.filters")
deflate = Kernels(f"{__package__}.deflate")
huffman = Kernels(f"{__package__}.huffman")
crc = Kernels(f"{__package__}.crc")


def unfilter(stream: CudaStream, scanlines: Scanlines) -> Image:
    image = stream.image(scanlines.shape, scanlines.dtype)
    with stream.stage("upload"):
        stream.upload_rows(scanlines.rows[:, 1:], image)
        kinds = stream.put(scanlines.rows[:, 0])
    with stream.stage("unfilter"):
        kernel = filters.unfilter_rows(image.dtype.itemsize, image.channels)
        stream.launch_blocks(kernel, 1, image, kinds, threads=1024)
    return image


@dataclass(frozen=True)
class Encoded:
    """A PNG that only has to be framed in chunks."""

    shape: tuple[int, ...]
    dtype: np.dtype
    zlib_stream: np.ndarray
    crcs: list[int]

    @property
    def nbytes(self) -> int:
        return self.zlib_stream.nbytes

    def write(self, file: BinaryIO, spec: Spec, mark: Mark) -> None:
        pieces = (self.zlib_stream[at : at + IDAT_BYTES] for at in range(0, self.nbytes, IDAT_BYTES))
        idats = zip(pieces, self.crcs, strict=False)
        write_png(file, self.shape, self.dtype, idats, png_ancillary.chunks(spec, mark))


def encode(stream: CudaStream, image: Image) -> Later[Encoded]:
    """Compress an image of uint8 or uint16."""
    shape, dtype = image.shape, image.dtype
    size = np.int64(image.height * (1 + image.row_bytes))
    segments = int(-(-size // SEGMENT))
    capacity = int(HEADER_BITS + (size + 1) * LONGEST_CODE) // 8 + 16

    with stream.stage("encode"):
        filtered = stream.empty(int(size), np.uint8)
        counts, codes = stream.zeros(TOKENS, np.int64), stream.empty(TOKENS, np.int32)
        lengths = stream.zeros(LEVELS * segments, np.int64)
        output = stream.zeros(capacity // 4, np.uint32)
        summary = stream.zeros(FIRST_CRC + capacity // IDAT_BYTES + 1, np.int64)

        stream.launch_blocks(filters.filter_rows, image.height, image, filtered)
        stream.launch(deflate.count_tokens, segments, filtered, size, counts, summary, threads=64)
        stream.launch_blocks(huffman.fit_codes, 1, counts, codes, output, threads=320)
        stream.launch(deflate.measure_segments, segments, filtered, size, codes, lengths, threads=64)
        stream.launch(
            deflate.write_segments, segments, filtered, size, codes, lengths, output, summary, threads=64
        )
        stream.launch(crc.checksum_chunks, capacity // CRC_PIECE, output, summary, threads=64)
    with stream.stage("download"):
        facts = stream.fetch(summary)

    def encoded() -> Encoded:
        nbytes, crcs = int(facts[SIZE]), facts[FIRST_CRC:].tolist()
        with stream.stage("download"):
            words = stream.fetch(output, -(-nbytes // 4))
        stream.wait()
        return Encoded(shape, dtype, words.view(np.uint8)[:nbytes], crcs)

    return encoded
