"""Neighbouring samples of a row, loaded and stored in as few accesses as their size allows."""

from collections.abc import Sequence
from typing import Any

from .intrinsics import Pointer, load_words, store_words
from .keys import canonical_bits
from .stream import TILE_BYTES
from .tiles import Tiling, words_of

_MOST_WORDS = TILE_BYTES // 4


def load_samples(items: Pointer, first: Any, count: int) -> list[Any]:
    """`first` is a multiple of `count`, and the samples fill 1, 2, 4 or a multiple of 4 words."""
    size = items.dtype.itemsize
    step = min(count, TILE_BYTES // size)
    words = [word for at in range(0, count, step) for word in load_words(items, first + at, step * size // 4)]
    tiling = Tiling(items.dtype, channels=1, radius=0, height=1)
    return [tiling.sample(words, at) for at in range(count)]


def store_samples(items: Pointer, first: Any, values: Sequence[Any]) -> None:
    """The reverse of `load_samples`. Any NaN is stored as NumPy's."""
    size = items.dtype.itemsize
    if items.dtype.kind == "f":
        values = [canonical_bits(value, items.dtype) for value in values]
    words = words_of(values, size)
    for at in range(0, len(words), _MOST_WORDS):
        store_words(items, first + 4 * at // size, words[at : at + _MOST_WORDS])
