"""What a backend counts, and the columns that follow. All rounding happens here, so the backends agree.

The last axis of every array runs over the labels from 1 on. Labels that are absent have an area of 0.
"""

from typing import NamedTuple

import numpy as np

from . import fixed

Columns = dict[str, np.ndarray]


class Outlines(NamedTuple):
    """All are int64. A box ends before `right` and `bottom`."""

    area: np.ndarray
    sum_x: np.ndarray
    sum_y: np.ndarray
    left: np.ndarray
    top: np.ndarray
    right: np.ndarray
    bottom: np.ndarray


class Intensities(NamedTuple):
    #: How many pixels have data. Where none has, the ends are arbitrary.
    known: np.ndarray
    least: np.ndarray
    greatest: np.ndarray
    #: The sums of the values, and of the values times x and times y, as rows of digits (see `fixed`).
    total: np.ndarray
    moment_x: np.ndarray
    moment_y: np.ndarray


class Spreads(NamedTuple):
    """As above. Each sum has at most two digits, and `fixed` says what is squared."""

    area: np.ndarray
    known: np.ndarray
    least: np.ndarray
    greatest: np.ndarray
    total: np.ndarray
    squares: np.ndarray


Tallies = tuple[Outlines, Intensities | None]


def columns(tallies: Tallies, shape: tuple[int, ...], numbers: np.ndarray | None, floats: bool) -> Columns:
    """`numbers` are those of the labels, unless they run from 1 on."""
    outlines, intensities = tallies
    present = outlines.area.nonzero()[0]
    if len(present) < len(outlines.area):
        outlines = Outlines(*(row[present] for row in outlines))
        intensities = intensities and Intensities(*(rows.take(present, -1) for rows in intensities))
    area, sum_x, sum_y, left, top, right, bottom = map(np.ascontiguousarray, outlines)
    return {
        "label": (present + 1 if numbers is None else numbers[present]).astype(np.int64),
        "area": area,
        "x": left,
        "y": top,
        "width": right - left,
        "height": bottom - top,
        "centroid_x": sum_x / area,
        "centroid_y": sum_y / area,
        **(_intensity_columns(intensities, floats) if intensities else {}),
        "touches_border": (left == 0) | (top == 0) | (right == shape[1]) | (bottom == shape[0]),
    }


@np.errstate(all="ignore")
def _intensity_columns(found: Intensities, floats: bool) -> Columns:
    total = fixed.to_floats(found.total)
    weight = np.where(total, total, np.nan)
    return {
        "weighted_x": fixed.to_floats(found.moment_x) / weight + 0.0,
        "weighted_y": fixed.to_floats(found.moment_y) / weight + 0.0,
        **(_of_floats if floats else _of_integers)(found, total),
    }


@np.errstate(all="ignore")
def spread_columns(found: Spreads, dtype: np.dtype) -> Columns:
    if not found.area.all():
        found = Spreads(*(rows.compress(found.area, -1) for rows in found))
    if not fixed.is_wide(dtype):
        made = _of_integers(found, fixed.to_integers(found.total).astype(float))
        return made | {"std": _narrow_deviation(found, made["mean"], made["sum"])}
    made = (_of_floats if dtype.kind == "f" else _of_integers)(found, fixed.to_floats(found.total))
    return made | {"std": _wide_deviation(found, dtype)}


def _of_floats(found: Intensities | Spreads, total: np.ndarray) -> Columns:
    """The `total` is in units."""
    least, greatest = (
        np.where(found.known > 0, end.astype(np.float64) + 0.0, np.nan)
        for end in (found.least, found.greatest)
    )
    exponents, finite = fixed.exponents(least, greatest), ~np.isinf(least) & ~np.isinf(greatest)
    mean, total = (
        np.where(finite, np.ldexp(each, exponents), least + greatest) for each in (total / found.known, total)
    )
    return {"mean": mean, "min": least, "max": greatest, "sum": total}


def _of_integers(found: Intensities | Spreads, total: np.ndarray) -> Columns:
    least, greatest = found.least.astype(np.int64), found.greatest.astype(np.int64)
    if not found.known.all():
        least, greatest = (
            np.ma.array(end * (found.known > 0), mask=found.known == 0) for end in (least, greatest)
        )
    whole = np.ascontiguousarray(fixed.to_integers(found.total))
    return {"mean": total / found.known, "min": least, "max": greatest, "sum": whole}


def _narrow_deviation(found: Spreads, mean: np.ndarray, total: np.ndarray) -> np.ndarray:
    """The sums are moved, exactly, to the whole number nearest to the mean. So next to nothing cancels."""
    centre = np.rint(mean).astype(np.int64)
    rest = total - centre * found.known
    squares = fixed.to_integers(found.squares) - centre * (total + rest)
    return np.sqrt(squares / found.known - np.square(rest / found.known))


def _wide_deviation(found: Spreads, dtype: np.dtype) -> np.ndarray:
    """An infinity makes it NaN, as in NumPy."""
    least, greatest = found.least.astype(np.float64), found.greatest.astype(np.float64)
    scale, origin, zoom = fixed.frames(least, greatest, dtype)
    high, low = np.divmod(origin.astype(np.int64), 1 << fixed.DIGIT_BITS)
    mean = fixed.to_floats(found.total - found.known * np.array([low, high])) / found.known * zoom
    variance = np.maximum(fixed.to_floats(found.squares) / found.known - np.square(mean), 0)
    return np.where((found.known > 0) & (scale > 0), np.sqrt(variance) / zoom / scale, np.nan)
