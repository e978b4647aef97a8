from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ...backends.bands import over_bands
from ..measure import fixed
from . import Sums

#: So many pixels at a time stay in the cache, and the products of their pieces add up within 64 bits.
_CHUNK = 2**16
_PIECE_BITS = 21


def add_up(grey: np.ndarray, colours: np.ndarray, under: np.ndarray | None) -> Callable[[], Sums]:
    chunks = _chunks(grey, under)
    ends = _over(chunks, lambda chunk: (chunk.min().item(), chunk.max().item()))
    least, greatest = min((low for low, _ in ends), default=0), max((high for _, high in ends), default=0)
    scale = fixed.scales(least, greatest) if grey.dtype.kind == "f" else 1
    powers = _over(chunks, lambda chunk: _powers(chunk, scale)) if scale else []
    total, squares = (sum(pair[power] for pair in powers) for power in range(2))
    saturated = 0
    if grey.dtype.kind in "iu":
        saturated = sum(_over(chunks if colours is grey else _chunks(colours, under), _saturated))
    sums = Sums(sum(map(len, chunks)), least, greatest, total, squares, saturated)
    return lambda: sums


def _chunks(image: np.ndarray, under: np.ndarray | None) -> list[np.ndarray]:
    """The pixels that count. No chunk is empty."""
    pixels, chosen = image.reshape(-1, *image.shape[2:]), None if under is None else under.ravel()

    def take(first: int) -> np.ndarray:
        chunk = pixels[first : first + _CHUNK]
        if chosen is not None:
            chunk = chunk.compress(chosen[first : first + _CHUNK] != 0, axis=0)
        return chunk[~missing] if image.dtype.kind == "f" and (missing := np.isnan(chunk)).any() else chunk

    return [chunk for chunk in _over(range(0, len(pixels), _CHUNK), take) if len(chunk)]


def _over(items: Sequence[Any], function: Callable[[Any], Any]) -> list[Any]:
    """`map`, on all cores."""
    if not items:
        return []
    bands = over_bands(lambda first, last: list(map(function, items[first:last])), (len(items), _CHUNK))
    return [result for band in bands for result in band]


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
