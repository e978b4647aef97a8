"""The tables of objects. What a tile counts is whole numbers (see `measure.fixed`), which add up exactly."""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ...backends.base import Stream
from ...errors import UsageError
from ...model import Later
from ...ops import measure, numbering
from ...ops.keep import looked_up
from ...ops.measure import fixed
from ...ops.measure.fixed import DIGIT, DIGIT_BITS
from ...ops.measure.tallies import Intensities, Outlines, Size, Spreads, Tallies
from ...traverse import clip, maths, real, rule
from .images import Span, Tiled
from .statistics import truncated
from .sweep import Look

#: Two digits hold the sums of an object of up to so many pixels.
_MOST_SPREAD = 2**31


def tally(labels: Tiled, highest: int, grey: Tiled | None, known: Tiled, size: Size) -> Later[Tallies]:
    """An object's floats have a unit that follows from its ends, so a second sweep sums them."""
    floats = grey is not None and grey.dtype.kind == "f"
    sums: list[Intensities] = []

    def again() -> None:
        if grey and floats and (found := whole.intensities):
            sums.extend(_digits(known, grey, found, size, squared=False))

    def tallies() -> Tallies:
        labels.stream.wait()
        if not (whole.intensities and floats):
            return whole.outlines, whole.intensities
        low, high = sums
        total, moments = _joined(low.total, high.total), np.array([*map(_joined, low.moments, high.moments)])
        return whole.outlines, whole.intensities._replace(total=total, moments=moments)

    whole = _Totals(labels, highest, grey, known, size, again)
    return tallies


def spread(labels: Tiled, highest: int, grey: Tiled, known: Tiled) -> Later[Spreads]:
    size, sums = labels.shape[::-1], list[Intensities]()

    def again() -> None:
        assert whole.intensities
        if whole.outlines.area.max(initial=0) > _MOST_SPREAD:
            raise UsageError(
                f"--measure takes objects of up to {_MOST_SPREAD:,} pixels; drop the larger ones"
            )
        for squared in (True, False) if grey.dtype.kind == "f" else (True,):
            sums.extend(_digits(known, grey, whole.intensities, size, squared))

    def spreads() -> Spreads:
        labels.stream.wait()
        found = whole.intensities
        assert found
        squares = _joined(sums[0].total, sums[1].total)
        total = _joined(sums[2].total, sums[3].total) if sums[2:] else found.total
        powers = (np.array([low, middle + (top << DIGIT_BITS)]) for low, middle, top in (total, squares))
        return Spreads(whole.outlines.area, found.known, found.least, found.greatest, *powers)

    whole = _Totals(labels, highest, grey, known, size, again)
    return spreads


def areas_and_border(labels: Tiled, highest: int, slices: int) -> tuple[np.ndarray, np.ndarray]:
    """By label, from 0: its area, and whether it touches the border. Specks may be far too many to tally."""
    rows, width = labels.shape
    size: Size = (width, rows // slices, slices) if slices else (width, rows)
    areas, on_border = np.zeros(highest + 1, np.int64), np.zeros(highest + 1, bool)

    def look(stream: Stream, span: Span, band: Any) -> Later[Any]:
        later = _tallied(highest, (*size[:-1], 1), stream, span, band)

        def essentials() -> tuple[np.ndarray, ...] | None:
            if not (found := later()):
                return None
            at, own, _ = found
            origin = [*[0] * len(size[1:]), span.start]
            touches = [
                (starts == -offset) | (ends == length - offset)
                for starts, ends, offset, length in zip(own.starts, own.ends, origin, size, strict=True)
            ]
            return at + 1, own.area, np.any(touches, axis=0)

        return essentials

    def take(_: Span, found: tuple[np.ndarray, ...] | None) -> None:
        if found:
            numbers, area, touches = found
            areas[numbers] += area
            on_border[numbers] |= touches

    labels.stream.queue(Look((labels,), look), take)
    labels.stream.wait()
    return areas, on_border


def closed_up(stream: Stream, highest: int, *bands: Any) -> tuple[np.ndarray, list[Any]]:
    """The labels in the first band, and the bands with those as 1, 2, 3. So a tile's table stays small."""
    backend = stream.load(numbering.__name__)
    numbers = backend.distinct(bands[0], highest)
    if len(numbers) and highest > math.prod(bands[0].shape):  # a table would outweigh the band
        return numbers, [backend.close_up(band, numbers) for band in bands]
    ranks = np.zeros(numbers.max(initial=0) + 1, np.int32)
    ranks[numbers] = np.arange(1, len(numbers) + 1)
    return numbers, [looked_up(stream, band, ranks) for band in bands]


class _Totals:
    """The tallies of the whole image, which the next sweep fills. A sum of values has three digits."""

    def __init__(
        self,
        labels: Tiled,
        highest: int,
        grey: Tiled | None,
        known: Tiled,
        size: Size,
        then: Callable[[], object] | None = None,
    ) -> None:
        def zeros(*shape: int) -> np.ndarray:
            return np.zeros((*shape, highest), np.int64)

        axes, ends = len(size), np.full(highest, np.inf)
        self._per_layer = size[-1] // labels.layers
        ask = functools.partial(_tallied, highest, (*size[:-1], self._per_layer))
        self.outlines = Outlines(zeros(), zeros(axes), zeros(axes) + max(size), zeros(axes))
        self.intensities = Intensities(zeros(), ends, -ends, zeros(3), zeros(axes, 3)) if grey else None
        images = labels, *filter(None, [grey]), *[known] * (known is not labels)
        labels.stream.queue(Look(images, ask), self._take, then)

    def _take(self, span: Span, found: tuple[np.ndarray, Outlines, Intensities | None] | None) -> None:
        """Most of a tile's labels tend to be one last run, for which a slice is quicker than an index."""
        if not found:
            return
        at, own, values = found
        first = (skipped := at - np.arange(len(at))).searchsorted(skipped[-1])
        for places, part in (
            (at[:first], np.s_[..., :first]),
            (np.s_[at[first] : at[-1] + 1], np.s_[..., first:]),
        ):
            outlines = Outlines(*(rows[part] for rows in own))
            self._add(span, places, outlines, values and Intensities(*(rows[part] for rows in values)))

    def _add(self, span: Span, at: np.ndarray | slice, own: Outlines, values: Intensities | None) -> None:
        whole = self.outlines
        origin = np.zeros((len(whole.sums), 1), np.int64)
        origin[-1] = span.start * self._per_layer
        whole.area[at] += own.area
        whole.sums[:, at] += own.sums + origin * own.area
        whole.starts[:, at] = np.minimum(whole.starts[:, at], own.starts + origin)
        whole.ends[:, at] = np.maximum(whole.ends[:, at], own.ends + origin)
        if values and (sums := self.intensities):
            total, has_data = _carried(values.total), values.known > 0
            sums.known[at] += values.known.astype(np.int64)
            sums.least[at] = np.minimum(
                sums.least[at], np.where(has_data, values.least.astype(float), np.inf)
            )
            sums.greatest[at] = np.maximum(
                sums.greatest[at], np.where(has_data, values.greatest.astype(float), -np.inf)
            )
            sums.total[:, at] += total
            for moment, own_moment, start in zip(sums.moments, values.moments, origin, strict=True):
                moment[:, at] += _carried(_carried(own_moment) + total * start)


def _tallied(
    highest: int, layer: Size, stream: Stream, span: Span, labels: Any, grey: Any = None, *known: Any
) -> Later[Any]:
    """The places of a tile's labels among all, and their tallies. None if it has no labels."""
    numbers, dense = closed_up(stream, highest, labels, *known)
    if not len(numbers):
        return lambda: None
    size = (*layer[:-1], len(span) * layer[-1])
    later = stream.load(measure.__name__).tally(dense[0], len(numbers), grey, dense[-1], size)
    return lambda: (numbers - 1, *later())


def _carried(digits: np.ndarray) -> np.ndarray:
    """The same numbers in three digits, of which the lower two are below their base."""
    found = np.zeros((3, digits.shape[1]), np.int64)
    found[: len(digits)] = digits
    for place in range(2):
        found[place + 1] += found[place] >> DIGIT_BITS
        found[place] &= DIGIT
    return found


def _joined(low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """From the sums of two digits, to the sum of their numbers."""
    return _carried(np.array([low[0], low[1] + high[0], low[2] + high[1] + (high[2] << DIGIT_BITS)]))


def _digits(known: Tiled, grey: Tiled, ends: Intensities, size: Size, squared: bool) -> list[Any]:
    """The tallies of the low and of the high digit of the values in units, or of their squares."""
    highest, frames = len(ends.known), np.array(fixed.frames(ends.least, ends.greatest, grey.dtype))
    table = np.append(np.zeros(3), frames.T)
    digits: Any = (
        _digit.apply(grey.stream, known, grey, table, highest, dtype="int32", squared=squared, high=high)
        for high in (False, True)
    )
    return [_Totals(known, highest, digit, known, size).intensities for digit in digits]


@rule()
def _digit(label: Any, value: Any, frames: Any, highest: Any, *, squared: bool, high: bool) -> Any:
    scale, origin, zoom = (frames[3 * clip(label, 0, highest) + at] for at in range(3))
    scaled = real(value) * scale
    zoomed = (scaled - origin) * zoom
    units = truncated(zoomed * zoomed if squared else scaled)
    upper = maths.floor(units * 2.0**-DIGIT_BITS)
    return upper if high else units - upper * 2.0**DIGIT_BITS
