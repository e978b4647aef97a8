"""`bell` has the 2 radius + 1 weights, and then zeros that fill the last group of TAPS."""

from typing import Any

import numpy as np

from ...backends.cuda.intrinsics import (
    Pixels,
    Pointer,
    block_items,
    block_stride,
    clamp,
    cuda,
    grid_stride,
    i32,
    i64,
    kernel,
    minimum,
    pointer,
    split,
)
from . import LARGEST_SIGMA, radius_of
from .layout import ROW_RUN, ROW_THREADS, RUN, SQUARE, STRETCH, TAPS
from .lines import column_of, finish, near_weights, read, row_of, smooth_far, smooth_near, write

#: A column of a square is loaded in so many parts. Then no thread of a block has to wait for two.
_PARTS = 3
#: A thread has so many loads under way at once, ROW_THREADS pixels apart.
_BATCH = ROW_RUN + 1
_BATCHED = _BATCH * ROW_THREADS
_STAGED = -(-(STRETCH + 2 * radius_of(LARGEST_SIGMA) + TAPS) // _BATCHED) * _BATCHED


def smooth_squares(radius: int) -> Any:
    side, runs = SQUARE + 2 * radius, SQUARE // RUN
    depth = -(-side // _PARTS)
    pitch, smoothed_pitch = side + 1, SQUARE + 1  # odd, so that a column lies in all the banks
    staged_size, smoothed_size = _PARTS * depth * pitch, side * smoothed_pitch

    @kernel
    def smooth_squares(
        source: Pixels,
        target: Pixels,
        bell_y: Pointer,
        bell_x: Pointer,
        reach: int,
        colours: int,
        rows: int,
        squares: int,
    ) -> None:
        """A block owns a square of one channel. A thread loads part of a column, then smooths a run of a
        row, and then one of a column. What lies beyond the image's last pixels and their halo is left out.

        A slice has so many `rows`. `reach` is the radius again. Given the constant, the compiler would keep
        the differences of the usual way in registers for the careful one, and spill.
        """
        staged = pointer(cuda.shared.array(staged_size, np.float32))
        smoothed = pointer(cuda.shared.array(smoothed_size, np.float32))
        for item in block_items(squares):
            square, channel = split(item, colours)
            band, along = split(square, (source.width - 1) // SQUARE + 1)
            z, down = split(band, (rows - 1) // SQUARE + 1)
            left, top, origin = i32(along * SQUARE), i32(down * SQUARE), i32(z * rows)
            width, height = i32(source.width - left), i32(rows - top)
            wide, high = i32(width + 2 * radius), i32(height + 2 * radius)
            for task in block_stride(side * _PARTS):
                part, x = split(task, side)
                if x < wide and i32(part * depth) < high:
                    inside = clamp(i32(left + x - radius), i32(0), i32(source.width - 1))
                    column = column_of(source, i32(inside * source.channels + channel), origin, rows, 1, top)
                    write(
                        (staged, i64(x), pitch),
                        part * depth,
                        read(column, part * depth - radius, depth, 1),
                        1,
                    )
            weights = near_weights(bell_x, radius)
            cuda.syncthreads()  # the square is loaded, and the last one's columns are done
            for task in block_stride(side * runs):
                run, y = split(task, side)
                if i32(run * RUN) < width and y < high:
                    row = staged, y * pitch + run * RUN + radius, 1
                    into = smoothed, y * smoothed_pitch + run * RUN, 1
                    finish(row, into, bell_x, reach, smooth_near(row, weights, RUN))
            weights = near_weights(bell_y, radius)
            cuda.syncthreads()  # its rows are done, so the next square may be loaded too
            for task in block_stride(SQUARE * runs):
                run, x = split(task, SQUARE)
                if x < width and i32(run * RUN) < height:
                    line = smoothed, (run * RUN + radius) * smoothed_pitch + x, smoothed_pitch
                    sample = i32((left + x) * target.channels + channel)
                    result = column_of(target, sample, origin, rows, 1, top + run * RUN)
                    finish(line, result, bell_y, reach, smooth_near(line, weights, RUN))

    return smooth_squares


@kernel
def smooth_rows(source: Pixels, target: Pixels, bell: Pointer, radius: int, stretches: int) -> None:
    """A block owns a stretch of one channel of a row, and a thread a run of it."""
    staged = pointer(cuda.shared.array(_STAGED, np.float32))
    smoothed = pointer(cuda.shared.array(STRETCH, np.float32))
    for item in block_items(stretches):
        stretch, channel = split(item, source.channels)
        y, along = split(stretch, (source.width - 1) // STRETCH + 1)
        left = i32(along * STRETCH)
        width = minimum(i32(source.width - left), STRETCH)
        runs = (width + ROW_RUN - 1) // ROW_RUN
        row, needed = row_of(source, left, y, channel), runs * ROW_RUN + 2 * radius + TAPS
        for task in block_stride((needed + _BATCHED - 1) // _BATCHED * ROW_THREADS):
            batch, lane = split(task, ROW_THREADS)
            first = batch * _BATCHED + lane
            if first < needed:
                write((staged, i64(0), 1), first, read(row, first - radius, _BATCH, ROW_THREADS), ROW_THREADS)
        cuda.syncthreads()  # the stretch is loaded, and the last one is stored
        for run in block_stride(runs):
            line, into = (staged, run * ROW_RUN + radius, 1), (smoothed, run * ROW_RUN, 1)
            finish(line, into, bell, radius, smooth_far(line, bell, radius, read(line, 0, ROW_RUN, 1)))
        cuda.syncthreads()  # it is smoothed, so neighbouring threads can store neighbouring pixels
        start = y * target.pitch + left * target.channels + channel
        for x in block_stride(width):
            target.data[start + x * target.channels] = smoothed[x]


@kernel
def smooth_columns(
    source: Pixels, target: Pixels, bell: Pointer, radius: int, length: int, apart: int, runs: int
) -> None:
    """A thread owns a run down one column of samples: within a slice, or with rows `apart` across them.

    A column's runs follow each other closely, so that they find their halos in the cache.
    """
    for run in grid_stride(runs):
        band, sample = split(run, source.width * source.channels)
        column, down = split(band, (length - 1) // RUN + 1)
        top = column * length if apart == 1 else column
        line = column_of(source, sample, top, length, apart, down * RUN)
        into = column_of(target, sample, top, length, apart, down * RUN)
        finish(line, into, bell, radius, smooth_far(line, bell, radius, read(line, 0, RUN, 1)))
