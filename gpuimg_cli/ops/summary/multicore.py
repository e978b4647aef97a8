from collections.abc import Callable
from typing import Any

import numpy as np

from ...backends.bands import over_bands
from ..measure import fixed
from . import Sums

#: So many pixels at a time stay in the cache, and the products of their pieces add up within 64 bits.
_CHUNK = 2**16
_PIECE_BITS = 21


def add_up(grey: np.ndarray, colours: np.ndarray, under: np.ndarray | None) -> Callable[[], Sums]:
    floats = grey.dtype.kind == "f"

    def over_chunks(function: Callable[[np.ndarray], Any], image: np.ndarray) -> list[Any]:
        """The function's results for the pixels that count, a chunk of them at a time."""

        def band(top: int, bottom: int) -> list[Any]:
            pixels, results = image[top:bottom].reshape(-1, *image.shape[2:]), []
            for first in range(0, len(pixels), _CHUNK):
                chunk = pixels[first : first + _CHUNK]
                if under is not None:
                    chunk = chunk[under[top:bottom].ravel()[first : first + _CHUNK] != 0]
                if floats and (missing := np.isnan(chunk)).any():
                    chunk = chunk[~missing]
                results += [function(chunk)] if len(chunk) else []
            return results

        return [result for results in over_bands(band, len(image)) for result in results]

    found = over_chunks(lambda chunk: (len(chunk), chunk.min().item(), chunk.max().item()), grey)
    counts, lows, highs = zip(*found or [(0, 0, 0)], strict=True)
    least, greatest = min(lows), max(highs)
    scale = fixed.scales(least, greatest) if floats else 1
    powers = over_chunks(lambda chunk: _powers(chunk, scale), grey) if scale else []
    saturated = sum(over_chunks(_saturated, colours)) if grey.dtype.kind in "iu" else 0
    total, squares = (sum(pair[power] for pair in powers) for power in range(2))
    return lambda: Sums(sum(counts), least, greatest, total, squares, saturated)


def _powers(values: np.ndarray, scale: Any) -> tuple[int, int]:
    """The sums of the values in units, and of their squares."""
    floats = values.dtype.kind == "f"
    rest, pieces = (values * scale if floats else values).astype(np.int64), []
    for _ in range((fixed.BITS if floats else 8 * values.itemsize) // _PIECE_BITS):
        pieces.append(rest & (1 << _PIECE_BITS) - 1)
        rest >>= _PIECE_BITS
    pieces.append(rest)
    total = squares = 0
    for i, piece in enumerate(pieces):
        total += int(piece.sum()) << _PIECE_BITS * i
        for j, other in enumerate(pieces[: i + 1]):
            squares += int(piece.dot(other)) * (1 if i == j else 2) << _PIECE_BITS * (i + j)
    return total, squares


def _saturated(pixels: np.ndarray) -> int:
    if pixels.ndim == 2:
        pixels = np.maximum(np.maximum(pixels[:, 0], pixels[:, 1]), pixels[:, 2])
    return int(np.count_nonzero(pixels == np.iinfo(pixels.dtype).max))
