import numpy as np

from ...backends.bands import over_bands

#: So many samples at a time keep their float64 values in the cache.
_CHUNK = 2**17


def subtract_background(image: np.ndarray, tall: int, wide: int) -> np.ndarray:
    pixels = np.atleast_3d(image)
    height, width, channels = pixels.shape
    medians = np.empty((-(-height // tall), -(-width // wide), channels))
    over_bands(_find_medians, (medians[..., 0].size, tall, wide, channels), pixels, medians, tall, wide)
    with np.errstate(all="ignore"):
        medians = _filled(medians)
        left, right, way = _places(width, wide)
        across = medians[:, left] + (medians[:, right] - medians[:, left]) * way[:, None]
    result = np.empty(pixels.shape, np.float32)
    over_bands(_subtract, pixels.shape, pixels, across, _places(height, tall), result)
    return result.reshape(image.shape)


def _find_medians(
    pixels: np.ndarray, medians: np.ndarray, tall: int, wide: int, first: int, end: int
) -> None:
    """Of the tiles from `first` to `end`, in raster order. Those of one row and one size go together."""
    columns, whole = medians.shape[1], pixels.shape[1] // wide
    for down in range(first // columns, (end - 1) // columns + 1):
        start, stop = max(first - down * columns, 0), min(end - down * columns, columns)
        for left, right in (start, min(stop, whole)), (max(start, whole), stop):
            if left < right:
                part = pixels[down * tall : (down + 1) * tall, left * wide : right * wide]
                tiles = part.reshape(len(part), right - left, -1, pixels.shape[2]).transpose(1, 3, 0, 2)
                medians[down, left:right] = _medians(tiles)


def _medians(tiles: np.ndarray) -> np.ndarray:
    """Over the last two axes. NumPy's sort of 32 bits is vectorised on most CPUs, and beats a partition."""
    samples = tiles.astype(np.int32 if tiles.itemsize < 4 else tiles.dtype, "C").reshape(*tiles.shape[:2], -1)
    counts = np.full((*tiles.shape[:2], 1), samples.shape[2])
    if samples.dtype.kind == "f" and not (finite := np.isfinite(samples)).all():
        samples[~finite], counts = np.nan, finite.sum(axis=2, keepdims=True)
    samples.sort()
    lower, upper = (np.take_along_axis(samples, rank // 2, 2).astype(float) for rank in (counts - 1, counts))
    with np.errstate(under="ignore"):
        return (lower * 0.5 + upper * 0.5 + 0.0)[..., 0]


def _filled(medians: np.ndarray) -> np.ndarray:
    y, x, channel = empty = np.nonzero(np.isnan(medians))
    padded = np.pad(medians, ((1, 1), (1, 1), (0, 0)), constant_values=np.nan)
    total, count = np.zeros(len(y)), np.zeros(len(y))
    for dy, dx in np.ndindex(3, 3):
        neighbours = padded[y + dy, x + dx, channel]
        total += np.nan_to_num(neighbours)
        count += ~np.isnan(neighbours)
    medians[empty] = total / np.maximum(count, 1)
    return medians


def _places(length: int, tile: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each pixel along an axis: the tile before, the tile after, and how far it is between them."""
    index, steps = np.divmod(np.arange(length) - tile // 2, tile)
    way = (steps + (0 if tile % 2 else 0.5)) * (1 / tile)
    return np.maximum(index, 0), np.minimum(index + 1, (length - 1) // tile), way


def _subtract(
    pixels: np.ndarray,
    across: np.ndarray,
    places: tuple[np.ndarray, ...],
    result: np.ndarray,
    top: int,
    bottom: int,
) -> None:
    (above, below, way), step = places, max(_CHUNK // pixels[0].size, 1)
    with np.errstate(all="ignore"):
        for first in range(top, bottom, step):
            rows = slice(first, min(first + step, bottom))
            upper, level = across[above[rows]], across[below[rows]]
            level -= upper
            level *= way[rows, None, None]
            level += upper
            flat = np.subtract(pixels[rows], level, out=result[rows], casting="same_kind")
            np.copyto(flat, np.nan, where=np.isnan(flat))
