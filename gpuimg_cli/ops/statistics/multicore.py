import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ...backends.bands import over_bands
from . import counted

#: `bincount` widens its input to 64 bits. So many samples at a time stay in the cache.
_CHUNK = 2**18


def value_range(image: np.ndarray, channels: range) -> tuple[Any, Any] | None:
    def ends(top: int, bottom: int) -> list[Any]:
        samples = _samples(image[top:bottom], channels)
        return [samples.min().item(), samples.max().item()] if samples.size else []

    found = [end for band in over_bands(ends, len(image)) for end in band]
    return (min(found), max(found)) if found else None


def count_integers(image: np.ndarray, least: int, shift: int, bins: int) -> np.ndarray:
    return _count(image, bins, lambda samples: np.subtract(samples, least, dtype=np.int64) >> shift)


def count_floats(image: np.ndarray, starts: np.ndarray) -> np.ndarray:
    return _count(image, len(starts), lambda samples: np.searchsorted(starts[1:], samples, "right"))


def neighbours(image: np.ndarray, fractions: Sequence[float]) -> tuple[int, list[Any]]:
    samples = _samples(image)
    if not samples.size:
        return 0, []
    ordered = np.sort(samples)  # vectorised, and so faster than a partition at several ranks
    ranks = [fraction * (samples.size - 1) for fraction in fractions]
    return samples.size, [ordered[[math.floor(rank), math.ceil(rank)]].tolist() for rank in ranks]


def distances(image: np.ndarray, centre: np.floating) -> np.ndarray:
    with np.errstate(over="ignore", invalid="ignore"):
        apart = np.minimum(np.abs(image - centre), np.finfo(centre.dtype).max)
    apart[np.isinf(image)] = np.nan
    return apart


def _count(image: np.ndarray, bins: int, bin_of: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    def count_band(top: int, bottom: int) -> np.ndarray:
        samples, counts = _samples(image[top:bottom]), np.zeros(bins, np.int64)
        for first in range(0, samples.size, _CHUNK):
            counts += np.bincount(bin_of(samples[first : first + _CHUNK]), minlength=bins)
        return counts

    return np.sum(over_bands(count_band, len(image)), axis=0)


def _samples(image: np.ndarray, channels: range | None = None) -> np.ndarray:
    channels = counted(image) if channels is None else channels
    samples = np.atleast_3d(image)[..., channels.start : channels.stop].ravel()
    if samples.dtype.kind != "f" or (finite := np.isfinite(samples)).all():
        return samples
    return samples[finite]
