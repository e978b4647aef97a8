from typing import Any

from ..backends.cuda.intrinsics import (
    Pixels,
    Pointer,
    atomic_max,
    block_items,
    block_stride,
    clamp,
    device,
    f64,
    grid_stride,
    i32,
    i64,
    kernel,
    select,
    split,
    unrolled,
)
from .colours import INK, PALETTE_SIZE, SECOND_INK, TOO_ALIKE


@unrolled
def _at(image: Pixels, x: Any, y: Any) -> Any:
    """The index of a pixel's first sample."""
    return i64(y) * image.pitch + i64(x) * image.channels


@unrolled
def _label(labels: Pixels, x: Any, y: Any) -> Any:
    """Beyond the border the edge pixel repeats."""
    return labels.data[_at(labels, clamp(i32(x), 0, labels.width - 1), clamp(i32(y), 0, labels.height - 1))]


@unrolled
def _ramped(value: Any, low: Any, gain: Any, white: Any) -> Any:
    shade = (f64(value) - low) * gain + 0.5
    return i32(select(shade > 0, select(shade < white, shade, white), 0))


@kernel
def convert(
    source: Pixels,
    target: Pixels,
    low: float,
    gain: float,
    alpha_low: float,
    alpha_gain: float,
    white: float,
    flipped: int,
) -> None:
    """A thread owns a pixel."""
    for pixel in grid_stride(source.height * source.width):
        y, x = split(pixel, source.width)
        old, new = _at(source, x, select(flipped != 0, source.height - 1 - y, y)), _at(target, x, y)
        red = green = blue = _ramped(source.data[old], low, gain, white)
        if source.channels >= 3:
            green = _ramped(source.data[old + 1], low, gain, white)
            blue = _ramped(source.data[old + 2], low, gain, white)
        target.data[new] = red
        if target.channels >= 3:
            target.data[new + 1], target.data[new + 2] = green, blue
        if target.channels & 1 == 0:
            alpha = source.data[old + source.channels - 1]
            target.data[new + target.channels - 1] = _ramped(alpha, alpha_low, alpha_gain, white)


@unrolled
def _paint(picture: Pixels, at: Any, label: Any, palette: Pointer) -> None:
    colour = [palette[3 * (label & PALETTE_SIZE - 1) + channel] for channel in range(3)]
    for channel, shade in enumerate(colour):
        picture.data[at + channel] = select(label != 0, shade, 0)


@kernel
def colour(labels: Pixels, palette: Pointer, picture: Pixels) -> None:
    """A thread owns a pixel."""
    for pixel in grid_stride(labels.height * labels.width):
        y, x = split(pixel, labels.width)
        _paint(picture, _at(picture, x, y), labels.data[_at(labels, x, y)], palette)


@kernel
def mark_borders(labels: Pixels, marks: Pixels) -> None:
    """A thread owns a pixel. Of two labels the left or upper one is marked, and the background never."""
    for pixel in grid_stride(labels.height * labels.width):
        y, x = split(pixel, labels.width)
        label = _label(labels, x, y)
        ends = (_label(labels, x + 1, y) != label) | (_label(labels, x, y + 1) != label)
        begins = (_label(labels, x - 1, y) == 0) | (_label(labels, x, y - 1) == 0)
        marks.data[_at(marks, x, y)] = (label != 0) & (ends | begins)


@device
def _extend(reaches: Pointer, side: int, reach: int) -> None:
    """A reach only grows, so a stale read can cost an atomic but never lose one."""
    if reaches[side] < reach:
        atomic_max(reaches, side, reach)


@kernel
def find_boxes(labels: Pixels, count: int, reaches: Pointer) -> None:
    """A thread owns a pixel. Each label gets how far it reaches from the right, bottom, left and top.

    Only corners vote: the first pixel of a label's top row, like that of its left column, has none of the
    label above it or to its left. The same holds from the other side.
    """
    for pixel in grid_stride(labels.height * labels.width):
        y, x = split(pixel, labels.width)
        label = _label(labels, x, y)
        if 0 < label <= count:
            box = 4 * (i64(label) - 1)
            if (x == 0 or _label(labels, x - 1, y) != label) and (
                y == 0 or _label(labels, x, y - 1) != label
            ):
                _extend(reaches, box, labels.width - x)
                _extend(reaches, box + 1, labels.height - y)
            ends_row = x == labels.width - 1 or _label(labels, x + 1, y) != label
            if ends_row and (y == labels.height - 1 or _label(labels, x, y + 1) != label):
                _extend(reaches, box + 2, x + 1)
                _extend(reaches, box + 3, y + 1)


@kernel
def mark_boxes(reaches: Pointer, count: int, marks: Pixels) -> None:
    """A block owns a box, and a thread pixels of its outline. Boxes that cross store the same value."""
    for item in block_items(count):
        box = 4 * i64(item)
        if reaches[box]:
            left, top = marks.width - reaches[box], marks.height - reaches[box + 1]
            right, bottom = reaches[box + 2] - 1, reaches[box + 3] - 1
            for dx in block_stride(right - left + 1):
                marks.data[_at(marks, left + dx, top)] = marks.data[_at(marks, left + dx, bottom)] = 1
            for dy in block_stride(bottom - top + 1):
                marks.data[_at(marks, left, top + dy)] = marks.data[_at(marks, right, top + dy)] = 1


@unrolled
def _ink_pixel(picture: Pixels, at: Any) -> None:
    differences = [i32(picture.data[at + channel]) - INK[channel] for channel in range(3)]
    alike = sum(select(each < 0, 0 - each, each) for each in differences) < TOO_ALIKE
    for channel in range(3):
        picture.data[at + channel] = select(alike, SECOND_INK[channel], INK[channel])


@kernel
def ink(picture: Pixels, marks: Pixels, width: int) -> None:
    """A thread owns a pixel, and inks it if there is a mark in the square of this width around it."""
    for pixel in grid_stride(picture.height * picture.width):
        y, x = split(pixel, picture.width)
        left, top = i32(x) - (width >> 1), i32(y) - (width >> 1)
        marked = False
        for dy in range(width):
            for dx in range(width):
                marked |= _label(marks, left + dx, top + dy) != 0
        if marked:
            _ink_pixel(picture, _at(picture, x, y))
