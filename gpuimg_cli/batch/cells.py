"""Values as the cells of a CSV file. Columns of numbers are spelled by NumPy, many digits at a time.

Python's own `%` takes three times as long over a large table, and rounds a few last digits the other way.
"""

from __future__ import annotations

import functools
import math
import os
import re
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from ..cores import cores

#: Significant digits of a float: all that a spreadsheet keeps, and all that survive a trip through text.
_DIGITS = 15
#: Floats in this range are written without an exponent. Their decimals then fit an int64.
_LEAST, _MOST, _DECIMALS = 1e-4, 1e14, 18
#: So many rows are spelled at once. They stay in the cache, and no call holds the GIL for long.
_ROWS = 4096
#: From so many rows on, threads share them out in larger pieces. More threads would only wait for the GIL.
_MANY_ROWS, _MOST_THREADS = 2**17, 8
#: It stands in for one within a cell, while lines are told by theirs. No UTF-8 has this byte.
_LINE_BREAK = b"\xff"

_FORMULA = re.compile(r"[=+\-@\s]")
_QUOTED = re.compile(r'[,;"\t\r\n]')


def unicode(value: str) -> str:
    """With the bytes of a name that are no UTF-8 spelled out."""
    return os.fsencode(value).decode("utf-8", "backslashreplace")


def text(value: str, guard: str = "'") -> bytes:
    """`guard` goes before what a spreadsheet would take for a formula."""
    value = unicode(value)
    value = guard + value if _FORMULA.match(value) else value
    return ('"' + value.replace('"', '""') + '"' if _QUOTED.search(value) else value).encode()


def number(value: float | None) -> bytes:
    """Empty where there is none."""
    if value is None or math.isnan(value):
        return b""
    return b"%.*g" % (_DIGITS, value + 0.0) if isinstance(value, float | np.floating) else b"%d" % value


def rows(start: bytes, columns: Sequence[Any]) -> Iterator[bytes]:
    """A line for each row of the columns, some thousands at a time. Each line has the cells `start` first.

    After the first column, bytes stand for cells that every line has, each with its comma before it.
    NaN and what is masked are empty cells.

    The characters of a line get fixed places, four to a word. Places that a number leaves empty hold zero
    bytes, which are dropped at the end.
    """
    columns = [each.astype(float).filled(np.nan) if hasattr(each, "mask") else each for each in columns]
    columns = [each.replace(b"\n", _LINE_BREAK) if isinstance(each, bytes) else each for each in columns]
    step = _ROWS if len(columns[0]) < _MANY_ROWS else 4 * _ROWS
    starts = range(0, len(columns[0]), step)

    def spelled(at: int) -> bytes:
        return _lines(start, [each if isinstance(each, bytes) else each[at : at + step] for each in columns])

    if step == _ROWS:
        yield from map(spelled, starts)
        return
    with ThreadPoolExecutor(threads := min(cores(), _MOST_THREADS)) as pool:
        for first in range(0, len(starts), 2 * threads):
            yield from pool.map(spelled, starts[first : first + 2 * threads])


def _lines(start: bytes, columns: Sequence[Any]) -> bytes:
    count = len(columns[0])
    spelled: dict[type, Iterator[np.ndarray]] = {}
    # Small tables pay for each call, not each cell.
    for kind, spell in (float, _floats), (int, _integers):
        alike = [column for column in columns if _kind(column) is kind]
        spelled[kind] = iter(spell(np.array(alike, kind)) if alike else ())
    words = [
        _constant(column, count) if isinstance(column, bytes) else next(spelled[_kind(column)])
        for column in (*columns, b"\n")
    ]
    places = np.concatenate(words)
    characters = places[places.any(axis=1)].T.copy().view(np.uint8)
    lines = characters[characters != 0].tobytes()
    return start + lines.replace(b"\n", b"\n" + start, count - 1).replace(_LINE_BREAK, b"\n")


def _kind(column: np.ndarray | bytes) -> type:
    return bytes if isinstance(column, bytes) else float if column.dtype.kind == "f" else int


def _constant(text: bytes, count: int) -> np.ndarray:
    return np.frombuffer(text + bytes(-len(text) % 4), np.uint32)[:, None].repeat(count, 1)


def _word(characters: bytes) -> np.uint32:
    return np.frombuffer(characters.ljust(4, b"\0"), np.uint32)[0]


@functools.cache
def _quartets() -> tuple[np.ndarray, np.ndarray]:
    """Two tables of 0000 to 9999. Each then has them again: less their leading, or their trailing, zeros."""
    digits = np.arange(10_000)[:, None] // [1000, 100, 10, 1] % 10
    whole = (digits + ord("0")).astype(np.uint8)
    leading = whole * (digits.cumsum(axis=1) > 0)
    trailing = whole * (digits[:, ::-1].cumsum(axis=1) > 0)[:, ::-1]
    return np.append(whole, leading).view(np.uint32), np.append(whole, trailing).view(np.uint32)


def _whole(magnitudes: np.ndarray, negative: np.ndarray) -> list[np.ndarray]:
    """The comma, the sign and the digits."""
    words, rest, table = [], magnitudes, _quartets()[0]
    while rest.any():
        higher = rest // 10_000
        words.append(table.take(rest - higher * 10_000 + (higher == 0) * 10_000))
        rest = higher
    first = np.where(negative, _word(b",-"), _word(b",")) | (magnitudes == 0) * _word(b"\0\0" + b"0")
    return [first, *reversed(words)]


def _integers(values: np.ndarray) -> np.ndarray:
    """From (columns, rows) to (columns, words, rows)."""
    return np.stack(_whole(abs(values), values < 0), axis=1)


def _floats(values: np.ndarray) -> np.ndarray:
    plain = (abs(values) >= _LEAST) & (abs(values) < _MOST)
    sizes = np.where(plain, abs(values), 0)
    powers = 10 ** np.arange(_DECIMALS + 1)
    decimals = _DECIMALS - np.searchsorted(10.0 ** np.arange(_DIGITS - _DECIMALS, _DIGITS), sizes, "right")
    unit, whole = powers.take(decimals), np.floor(sizes)
    fraction = np.rint((sizes - whole) * unit).astype(np.int64)
    carried = fraction == unit
    rest = fraction * ~carried * powers.take(_DECIMALS - decimals)

    words = _whole(whole.astype(np.int64) + carried, values < 0)
    words.append((rest != 0) * _word(b"."))
    for place in range(_DECIMALS - 4, -4, -4):
        quartet = rest // 10**place if place > 0 else rest * 10**-place
        rest = rest - quartet * 10**place if place > 0 else rest * 0
        words.append(_quartets()[1].take(quartet + (rest == 0) * 10_000))
    spelled = np.stack(words, axis=1)

    odd = ~plain & (values != 0)
    if odd.any():
        cells = np.array([b"," + number(value) for value in values[odd].tolist()], f"S{4 * len(words)}")
        spelled.transpose(0, 2, 1)[odd] = cells.view(np.uint32).reshape(len(cells), -1)
    return spelled
