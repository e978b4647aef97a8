"""All objects at once. A thread votes once for each object in its patch, and a block for each in its tile.

Atomics on one address queue up, so a block gives the labels that it meets seats in shared memory. Sums there
are of 32 bits, which the card adds by itself, and count places from the tile's corner.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ...backends.cuda.intrinsics import (
    Pixels,
    Pointer,
    atomic_add,
    atomic_compare_swap,
    atomic_max,
    block_items,
    block_stride,
    cast,
    count_ones,
    cuda,
    device,
    i32,
    i64,
    kernel,
    leading_zeros,
    pointer,
    split,
    strided,
    trailing_zeros,
    u32,
    unrolled,
    view,
)
from ...backends.cuda.keys import key_type
from . import fixed, layout, patches
from .layout import PATCH_HEIGHT, PATCH_WIDTH, TILE_HEIGHT, TILE_WIDTH
from .patches import FIRST_COLUMN, FIRST_ROW

#: A label tries so many of the seats. Those that find none free are mostly small, and vote in the table.
SEATS, TRIES = 128, 4
#: A patch's sum of digits times places has 43 bits. Cut in two here, a tile's worth adds up in 32 each.
CUT = 22

Numbers = list[Any]
#: (row of the table, number to add)
Terms = Iterator[tuple[int, Any]]


class Part:
    """Some rows of the table. A vote has `words` to add, and a number to maximise for each of `peaks`."""

    words: int
    peaks: Sequence[int] = ()

    def __init__(self, dtype: np.dtype) -> None:
        self.dtype = dtype


class Outline(Part):
    words, peaks = 3, (layout.LEFT, layout.TOP, layout.RIGHT, layout.BOTTOM)

    def vote(self, pixels: Any, x: Any, y: Any, labels: Pixels, **_: Any) -> tuple[Numbers, Numbers]:
        area = count_ones(pixels)
        sum_x = (
            area * (x % TILE_WIDTH) + count_ones(pixels & 0xAAAAAAAA) + 2 * count_ones(pixels & 0xCCCCCCCC)
        )
        sum_y = area * (y % TILE_HEIGHT)
        for bit, rows in enumerate((0xF0F0F0F0, 0xFF00FF00, 0xFFFF0000)):
            sum_y += count_ones(pixels & rows) << bit
        columns = patches.where(pixels & FIRST_COLUMN << dx != 0 for dx in range(PATCH_WIDTH)) & FIRST_ROW
        left, top = x + trailing_zeros(columns), y + trailing_zeros(pixels) // PATCH_WIDTH
        right, bottom = x + (32 - leading_zeros(columns)), y + (35 - leading_zeros(pixels)) // PATCH_WIDTH
        return [area, sum_x, sum_y], [labels.width - left, labels.height - top, right, bottom]

    def terms(self, words: Iterator[Any], left: Any, top: Any) -> Terms:
        area = i64(next(words))
        yield layout.AREA, area
        yield layout.SUM_X, area * left + next(words)
        yield layout.SUM_Y, area * top + next(words)


class Ends(Part):
    words, peaks = 1, (layout.LEAST, layout.GREATEST)

    def vote(self, pixels: Any, values: Numbers, **_: Any) -> tuple[Numbers, Numbers]:
        pixels = patches.known(values, pixels, self.dtype)
        return [count_ones(pixels)], patches.ends(values, pixels, self.dtype)

    def terms(self, words: Iterator[Any], left: Any, top: Any) -> Terms:
        yield layout.KNOWN, next(words)


class Weights(Part):
    """Floats are scaled by their object's ends, so for them `Ends` must have run in an earlier pass."""

    def __init__(self, dtype: np.dtype) -> None:
        super().__init__(dtype)
        self.cut = dtype.itemsize > 1
        self.words = 3 * layout.digits(dtype) * (1 + self.cut)

    def vote(
        self, pixels: Any, x: Any, y: Any, values: Numbers, read: Any, **_: Any
    ) -> tuple[Numbers, Numbers]:
        dtype, words = self.dtype, []
        scale = patches.scale(read(layout.LEAST), read(layout.GREATEST), dtype) if dtype.kind == "f" else None
        for digits in patches.digits(values, pixels, scale, dtype):
            digits = [(i32 if dtype.itemsize <= 2 else i64)(digit) for digit in digits]
            columns = [sum(digits[dx::PATCH_WIDTH]) for dx in range(PATCH_WIDTH)]
            rows = [sum(digits[PATCH_WIDTH * dy :][:PATCH_WIDTH]) for dy in range(PATCH_HEIGHT)]
            total = sum(columns)
            along = total * (x % TILE_WIDTH) + sum(dx * column for dx, column in enumerate(columns))
            down = total * (y % TILE_HEIGHT) + sum(dy * row for dy, row in enumerate(rows))
            for number in total, along, down:
                words += [number & (1 << CUT) - 1, number >> CUT] if self.cut else [number]
        return words, []

    def terms(self, words: Iterator[Any], left: Any, top: Any) -> Terms:
        def number() -> Any:
            return next(words) + (i64(next(words)) << CUT) if self.cut else i64(next(words))

        for place in range(layout.digits(self.dtype)):
            total = number()
            yield layout.TOTAL + place, total
            for row, origin in zip(layout.moments(self.dtype), (left, top), strict=False):
                yield from enumerate(fixed.moment(total, number(), origin), row + place)


@device
def take_seat(seated: Pointer, label: int) -> int:
    """The label's seat, or -1. A seat that is taken stays so, and so all threads get the same answer."""
    for attempt in strided(0, TRIES, 1):
        seat = i32((label + attempt) & (SEATS - 1))
        holder = seated[seat]
        if holder == 0:
            holder = atomic_compare_swap(seated, seat, 0, label)
        if holder == 0 or holder == label:
            return seat
    return i32(-1)


@unrolled
def load_labels(labels: Pixels, x: Any, y: Any) -> tuple[Numbers, Any]:
    """A patch, and which of its pixels belong to objects."""
    patch = patches.load(labels, x, y)
    return patch, patches.inside(labels, x, y) & patches.where(label != 0 for label in patch)


@unrolled
def first_object(labels: Pixels, x: Any, y: Any, patch: Numbers, among: Any) -> tuple[Any, Any]:
    """The label of the first of these pixels, and all of them that have it."""
    dy, dx = split(trailing_zeros(among), PATCH_WIDTH)
    label = labels.data[i64(y + dy) * labels.pitch + x + dx]  # registers cannot be indexed
    return label, among & patches.where(each == label for each in patch)


PARTS = {"outline": Outline, "ends": Ends, "weights": Weights}


def tally(dtype: str, *names: str) -> Any:
    """The kernel for these parts, where the grey image has this type. A vote is their words, then peaks."""
    parts: list[Any] = [PARTS[name](np.dtype(dtype)) for name in names]
    peak_rows, key = [row for part in parts for row in part.peaks], key_type(dtype)
    word_count = sum(part.words for part in parts)
    word_slots, peak_slots = SEATS * word_count, max(SEATS * len(peak_rows), 1)

    def cell(table: Any, row: int, label: Any) -> Any:
        return i64(table[1]) * row + label - 1

    def slots(seats: Any, seat: Any) -> list[tuple[Pointer, Any]]:
        """Where a seat keeps each number of a vote."""
        counts = zip(seats, (word_count, len(peak_rows)), strict=True)
        return [(items, i * SEATS + seat) for items, count in counts for i in range(count)]

    @unrolled
    def describe(labels: Pixels, grey: Pixels, table: Any, x: Any, y: Any, label: Any, pixels: Any) -> Any:
        def read(row: int) -> Any:
            return cast(table[0][cell(table, row, label)], key)

        values = None if names == ("outline",) else patches.load(grey, x, y)
        votes = [part.vote(pixels, x=x, y=y, labels=labels, values=values, read=read) for part in parts]
        words = [i32(word) for words, _ in votes for word in words]
        return words + [cast(peak, key) for _, peaks in votes for peak in peaks]

    @unrolled
    def empty_seat(seats: Any, seat: Any) -> None:
        for items, slot in slots(seats, seat):
            items[slot] = 0

    @unrolled
    def add_to_seat(seats: Any, seat: Any, vote: Numbers) -> None:
        for i, (items, slot) in enumerate(slots(seats, seat)):
            (atomic_add if i < word_count else atomic_max)(items, slot, vote[i])

    @unrolled
    def vote_of_seat(seats: Any, seat: Any) -> Numbers:
        return [items[slot] for items, slot in slots(seats, seat)]

    @unrolled
    def add_to_table(table: Any, label: Any, left: Any, top: Any, vote: Numbers) -> None:
        numbers = iter(vote)
        for part in parts:
            for row, term in part.terms(numbers, left, top):
                atomic_add(table[0], cell(table, row, label), term)
        for row, peak in zip(peak_rows, numbers, strict=True):
            atomic_max(view(table[0], np.uint64), cell(table, row, label), peak)

    @kernel
    def tally(labels: Pixels, grey: Pixels, cells: Pointer, highest: int) -> None:
        """A thread owns a patch of a tile, and then a seat."""
        seated = pointer(cuda.shared.array(SEATS, np.int32))
        words = pointer(cuda.shared.array(word_slots, np.int32))
        peaks = pointer(cuda.shared.array(peak_slots, key))
        seats, table = (words, peaks), (cells, highest)
        across = i32((labels.width - 1) // TILE_WIDTH + 1)
        for tile in block_items(across * ((labels.height - 1) // TILE_HEIGHT + 1)):
            tile_y, tile_x = split(tile, across)
            left, top = i32(tile_x * TILE_WIDTH), i32(tile_y * TILE_HEIGHT)
            for seat in block_stride(SEATS):
                seated[seat] = 0
                empty_seat(seats, seat)
            cuda.syncthreads()  # the seats are empty

            for place in block_stride(TILE_WIDTH // PATCH_WIDTH * TILE_HEIGHT // PATCH_HEIGHT):
                row, column = split(place, TILE_WIDTH // PATCH_WIDTH)
                x, y = i32(left + column * PATCH_WIDTH), i32(top + row * PATCH_HEIGHT)
                if x < labels.width and y < labels.height:
                    patch, rest = load_labels(labels, x, y)
                    while rest:
                        label, pixels = first_object(labels, x, y, patch, rest)
                        vote = describe(labels, grey, table, x, y, label, pixels)
                        seat = take_seat(seated, label)
                        if seat >= 0:
                            add_to_seat(seats, seat, vote)
                        else:
                            add_to_table(table, label, left, top, vote)
                        rest = u32(rest ^ pixels)
            cuda.syncthreads()  # the votes are in; from here on a seat is touched by its own thread alone

            for seat in block_stride(SEATS):
                if seated[seat]:
                    add_to_table(table, seated[seat], left, top, vote_of_seat(seats, seat))

    return tally
