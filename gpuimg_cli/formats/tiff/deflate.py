"""The checksums of deflated strips. libtiff stops once a strip's rows are full, and so often skips them."""

import imagecodecs
import numpy as np
from isal import isal_zlib
from tifffile import COMPRESSION, PREDICTOR, TiffPage

KINDS = (COMPRESSION.ADOBE_DEFLATE, COMPRESSION.DEFLATE)
_MODULUS = 65521


def check(page: TiffPage, file: np.ndarray, pixels: np.ndarray) -> None:
    """Raise ValueError unless the strips that gave the `pixels` are sound. `file` has all its bytes."""
    row = pixels.nbytes // len(pixels)
    full = row * page.rowsperstrip
    after = np.maximum(pixels.nbytes - full * np.arange(1, len(page.dataoffsets) + 1), 0)
    if page.predictor == PREDICTOR.HORIZONTAL:
        pixels = imagecodecs.delta_encode(pixels.view(f"u{pixels.itemsize}"), axis=1)
    stored = pixels.astype(pixels.dtype.newbyteorder(page.parent.byteorder), copy=False)
    if isal_zlib.adler32(stored.data) == _stated(page, file, after):
        return
    # A sound strip may have padding, further rows, or no checksum.
    lengths = -np.diff(after, prepend=pixels.nbytes)
    for start, count, length in zip(page.dataoffsets, page.databytecounts, lengths, strict=True):
        inflater = isal_zlib.decompressobj()
        try:
            found = len(inflater.decompress(file[start : start + count].data, 2 * full + (1 << 20)))
        except isal_zlib.error:  # type: ignore[misc]
            found = 0
        if found < length or (found > length and not inflater.eof):
            raise ValueError("its pixel data is corrupt")


def _stated(page: TiffPage, file: np.ndarray, after: np.ndarray) -> int:
    """The Adler-32 of all strips together, from those that they end in. So many bytes come `after` each."""
    ends = np.add(page.dataoffsets, page.databytecounts)
    high, low = file[ends[:, None] + np.arange(-4, 0)].view(">u2").astype(np.int64).T
    second = (high + (low - 1) * (after % _MODULUS)).sum() % _MODULUS
    return int(second) << 16 | int((low - 1).sum() + 1) % _MODULUS
