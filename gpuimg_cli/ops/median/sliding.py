"""The multicore median for any type and size: a sorted window that slides along each row.

It works on integer keys that sort as the values do. NaN gets the highest key, and is counted out.
"""

import numpy as np

from ...backends.bands import over_bands
from ...backends.jit import inline, jit


def sliding_median(image: np.ndarray, result: np.ndarray, size: int) -> None:
    planes, targets = (np.moveaxis(np.atleast_3d(array), 2, 0) for array in (image, result))
    for plane, target in zip(planes, targets, strict=True):
        keys = _keys(plane)
        medians = np.empty_like(keys)
        over_bands(_slide, len(keys), np.pad(keys, size // 2, mode="edge"), medians, size)
        if plane.dtype.kind == "f":
            values = _flip_negatives(medians.astype(f"i{plane.itemsize}")).view(plane.dtype)
            target[...] = np.where(np.isnan(plane), plane, values)
        else:
            target[...] = medians


_NO_DATA = np.iinfo(np.int64).max


def _keys(plane: np.ndarray) -> np.ndarray:
    if plane.dtype.kind != "f":
        return plane.astype(np.int64, order="C")
    keys = _flip_negatives(plane.view(f"i{plane.itemsize}")).astype(np.int64, order="C")
    keys[np.isnan(plane)] = _NO_DATA
    return keys


def _flip_negatives(bits: np.ndarray) -> np.ndarray:
    """Between a float's bits and a signed integer of the same order, either way."""
    return np.where(bits < 0, bits ^ np.iinfo(bits.dtype).max, bits)


@jit
def _slide(padded: np.ndarray, medians: np.ndarray, size: int, top: int, bottom: int) -> None:
    columns = np.empty((padded.shape[1], size), np.int64)  # each sorted
    window, spare = np.empty(size * size, np.int64), np.empty(size * size, np.int64)
    nothing = np.full(size, _NO_DATA)
    columns[:] = _NO_DATA
    for y in range(top - size + 1, bottom):
        for x in range(len(columns)):
            _replace(columns[x], padded[y - 1, x] if y > top else _NO_DATA, padded[y + size - 1, x])
        if y < top:
            continue
        window[:] = _NO_DATA
        for x in range(len(columns)):
            _exchange(window, columns[x - size] if x >= size else nothing, columns[x], spare)
            window, spare = spare, window
            if x >= size - 1:
                count = len(window)
                while count > 1 and window[count - 1] == _NO_DATA:
                    count -= 1
                medians[y, x - size + 1] = window[(count - 1) // 2]


@inline
def _replace(column: np.ndarray, old: int, new: int) -> None:
    """Put `new` in the place of `old`, and keep the column sorted."""
    i = 0
    while column[i] != old:
        i += 1
    while i + 1 < len(column) and column[i + 1] < new:
        column[i] = column[i + 1]
        i += 1
    while i > 0 and column[i - 1] > new:
        column[i] = column[i - 1]
        i -= 1
    column[i] = new


@inline
def _exchange(window: np.ndarray, leaving: np.ndarray, entering: np.ndarray, merged: np.ndarray) -> None:
    """Merge the window, less one sorted column, with another."""
    left = entered = filled = 0
    for key in window:
        if left < len(leaving) and key == leaving[left]:
            left += 1
            continue
        while entered < len(entering) and entering[entered] < key:
            merged[filled] = entering[entered]
            entered += 1
            filled += 1
        merged[filled] = key
        filled += 1
    for rest in range(entered, len(entering)):
        merged[filled + rest - entered] = entering[rest]
