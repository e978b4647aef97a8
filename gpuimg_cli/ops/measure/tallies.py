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
    #: How many pixels are not NaN. Where none is, the ends are arbitrary.
    known: np.ndarray
    least: np.ndarray
    greatest: np.ndarray
    #: The sums of the values, and of the values times x and times y, as rows of digits (see `fixed`).
    total: np.ndarray
    moment_x: np.ndarray
    moment_y: np.ndarray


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
    mean, weight = total / found.known, np.where(total, total, np.nan)
    if floats:
        least, greatest = (
            np.where(found.known > 0, end.astype(np.float64) + 0.0, np.nan)
            for end in (found.least, found.greatest)
        )
        exponents, finite = fixed.exponents(least, greatest), ~np.isinf(least) & ~np.isinf(greatest)
        mean, total = (
            np.where(finite, np.ldexp(each, exponents), least + greatest) for each in (mean, total)
        )
    else:
        least, greatest = found.least.astype(np.int64), found.greatest.astype(np.int64)
        total = np.ascontiguousarray(fixed.to_integers(found.total))
    return {
        "weighted_x": fixed.to_floats(found.moment_x) / weight + 0.0,
        "weighted_y": fixed.to_floats(found.moment_y) / weight + 0.0,
        "mean": mean,
        "min": least,
        "max": greatest,
        "sum": total,
    }
