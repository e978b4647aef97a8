import bisect
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ...backends.bands import over_bands
from ...backends.jit import jit
from ...backends.scans import count_over_bands
from . import counted

#: So many samples at a time stay in the cache.
_CHUNK = 2**18
#: Of each sorted band, every so many samples is a signpost on the way to a rank.
_STRIDE = 1024


def value_range(image: np.ndarray, channels: range) -> tuple[Any, Any] | None:
    def ends(top: int, bottom: int) -> list[Any]:
        samples = _samples(image[top:bottom], channels)
        return [samples.min().item(), samples.max().item()] if samples.size else []

    found = [end for band in over_bands(ends, image.shape) for end in band]
    return (min(found), max(found)) if found else None


def count_integers(image: np.ndarray, least: int, shift: int, bins: int) -> Any:
    samples = _samples(image.view(np.uint8) if image.dtype == bool else image)
    return count_over_bands(_count_integers, samples.shape, bins, samples, least, shift)


@jit
def _count_integers(
    samples: np.ndarray, least: int, shift: int, counts: np.ndarray, first: int, end: int
) -> None:
    for sample in samples[first:end]:
        counts[np.uintp(np.int64(sample) - least >> shift)] += 1


def count_floats(image: np.ndarray, starts: np.ndarray) -> Any:
    """A vectorised sort, and a search for each edge, beat a search for each sample."""

    def count_band(top: int, bottom: int) -> Any:
        samples = _samples(image[top:bottom])
        parts = (np.sort(samples[at : at + _CHUNK]) for at in range(0, samples.size, _CHUNK))
        return sum(np.diff(part.searchsorted(starts), append=len(part)) for part in parts)

    return sum(over_bands(count_band, image.shape))


def neighbours(image: np.ndarray, fractions: Sequence[float]) -> tuple[int, list[Any]]:
    bands = over_bands(lambda top, bottom: np.sort(_samples(image[top:bottom])), image.shape)
    count = sum(map(len, bands))
    ranks = [fraction * (count - 1) for fraction in fractions if count]
    return count, [[_ranked(bands, side(rank)) for side in (math.floor, math.ceil)] for rank in ranks]


def _ranked(bands: list[np.ndarray], rank: int) -> Any:
    """The sample of this rank among all the sorted bands."""

    def up_to(value: Any) -> int:
        return sum(int(band.searchsorted(value, "right")) for band in bands)

    signposts = np.sort(np.concatenate([band[::_STRIDE] for band in bands]))
    passed = bisect.bisect_right(signposts, rank, key=up_to)
    if not passed:
        return signposts[0].item()
    last = signposts[passed - 1]
    following = np.concatenate([band[band.searchsorted(last, "right") :][:_STRIDE] for band in bands])
    # These hold all that is below the next signpost. Any rank after those is that signpost's.
    candidates = np.sort(following)[rank - up_to(last) :][:1]
    return min([*candidates, *signposts[passed:][:1]]).item()


def distances(image: np.ndarray, centre: np.floating) -> np.ndarray:
    result = np.empty(image.shape, centre.dtype)

    def measure(top: int, bottom: int) -> None:
        band, apart = image[top:bottom], result[top:bottom]
        with np.errstate(over="ignore", invalid="ignore"):
            np.abs(np.subtract(band, centre, out=apart), out=apart)
            np.minimum(apart, np.finfo(centre.dtype).max, out=apart)
        np.copyto(apart, np.nan, where=np.isinf(band))

    over_bands(measure, image.shape)
    return result


def _samples(image: np.ndarray, channels: range | None = None) -> np.ndarray:
    channels = counted(image) if channels is None else channels
    samples = np.atleast_3d(image)[..., channels.start : channels.stop].ravel()
    if samples.dtype.kind != "f" or (finite := np.isfinite(samples)).all():
        return samples
    return samples[finite]
