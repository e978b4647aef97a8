"""How a kernel finds a pixel's neighbours.

The type of its `sets` of neighbours tells a kernel whether it has a volume, so that is settled when it is
compiled. `rows` are those of a slice, and `y` counts the rows of all slices.

The images of a flood have one pitch, so a pixel has the same index in all of them. The padding counts as a
wall. A quad is four pixels of a row, which start at a multiple of four.
"""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from ...backends.cuda.intrinsics import Pixels, Pointer, cast, i32, minimum, select, split, u32, unrolled
from ...backends.cuda.samples import load_samples, store_samples
from .neighborhood import IN_PLANE, IN_VOLUME
from .terrain import level_type

#: A pixel's value, and its neighbours'.
Near = tuple[Any, list[Any]]


def is_volume(sets: Pointer) -> bool:
    return sets.dtype.itemsize == 4


def shifts(sets: Pointer) -> tuple[tuple[int, ...], ...]:
    return IN_VOLUME if is_volume(sets) else IN_PLANE


def facing(sets: Pointer, heading: tuple[int, ...]) -> int:
    """The set of the neighbours on one side."""
    ahead = [sum(a * b for a, b in zip(shift, heading, strict=True)) > 0 for shift in shifts(sets)]
    return sum(1 << bit for bit, counts in enumerate(ahead) if counts)


def moves(sets: Pointer, rows: Any) -> list[tuple[Any, int]]:
    """(dy, dx) to each neighbour, in the tall image."""
    return [(dz * rows + dy if dz else dy, dx) for dz, dy, dx in shifts(sets)]


@unrolled
def shift_to(place: Any) -> tuple[Any, Any, Any]:
    """(dz, dy, dx) from the middle of a 3x3x3 cube to one of its places, which are in raster order."""
    z, rest = split(place, 9)
    y, x = split(rest, 3)
    return z - 1, y - 1, x - 1


@unrolled
def move_to(sets: Pointer, rows: Any, bit: Any) -> tuple[Any, Any, Any]:
    """(dy, dx) to one neighbour in the tall image, and the bit of the way back."""
    count = len(shifts(sets))
    dz, dy, dx = shift_to((len(IN_VOLUME) - count) // 2 + bit + (bit >= count // 2))
    return dz * rows + dy, dx, count - 1 - bit


def offsets(image: Pixels, sets: Pointer, rows: Any) -> list[Any]:
    """From a pixel's index to each neighbour's."""
    return [dy * image.pitch + dx for dy, dx in moves(sets, rows)]


@unrolled
def count_quads(image: Pixels) -> Any:
    return image.height * (image.pitch // 4)


@unrolled
def load_quad(items: Pointer, quad: Any) -> list[Any]:
    return load_samples(items, 4 * quad, 4)


@unrolled
def store_quad(items: Pointer, quad: Any, integers: Sequence[Any]) -> None:
    store_samples(items, 4 * quad, integers)


def around(image: Pixels, sets: Pointer, rows: Any, quad: Any, beyond: Any, dtype: Any) -> list[Near]:
    """For each pixel of a quad. Outside the image, the values are `beyond`."""
    y, x = split(4 * quad, image.pitch)
    row = split(y, rows)[1] if is_volume(sets) else y
    lines = {}
    for dz, dy in dict.fromkeys(shift[:2] for shift in shifts(sets)):
        there = (u32(row + dy) < u32(rows)) & (u32(y + dz * rows) < u32(image.height))
        other = quad + select(there, (dz * rows + dy) * (image.pitch // 4), 0)
        left, right = 4 * other - select(x > 0, 1, 0), 4 * other + select(x + 4 < image.width, 4, 0)
        six = image.data[left], *load_quad(image.data, other), image.data[right]
        lines[dz, dy] = [
            select(there & (u32(x + dx) < u32(image.width)), cast(value, dtype), cast(beyond, dtype))
            for dx, value in enumerate(six, -1)
        ]
    return [(lines[0, 0][i], [lines[dz, dy][i + dx] for dz, dy, dx in shifts(sets)]) for i in range(1, 5)]


def levels_around(relief: Pixels, sets: Pointer, rows: Any, quad: Any) -> list[Near]:
    return around(relief, sets, rows, quad, np.nan, level_type(relief.data.dtype))


def members(conditions: Any) -> Any:
    """A bit for each that holds."""
    bits = i32(0)
    for bit, holds in enumerate(conditions):
        bits |= select(holds, 1 << bit, 0)
    return bits


def lowest_neighbors(own: Any, levels: list[Any], sets: Pointer, touching: Any) -> tuple[Any, Any]:
    """A pixel's outlets, and whether no neighbour is lower. For a wall, none and False."""
    sides = [level for level, shift in zip(levels, shifts(sets), strict=True) if shift.count(0) == 2]
    corners = [level for level, shift in zip(levels, shifts(sets), strict=True) if shift.count(0) < 2]
    lowest = functools.reduce(minimum, sides, own)
    lowest = select(touching & 1 != 0, functools.reduce(minimum, corners, lowest), lowest)
    return select(own == own, members(level == lowest for level in levels) & touching, 0), lowest == own
