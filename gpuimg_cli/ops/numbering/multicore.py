import numpy as np

from ...backends.bands import over_bands
from . import FRACTIONAL, HIGHEST, NEGATIVE, TOO_HIGH


def convert(image: np.ndarray) -> tuple[np.ndarray, int, int]:
    """The labels as int32, the highest, and their faults."""
    floats = image.dtype.kind == "f"
    if floats:
        image = np.where(np.isnan(image), np.float64(0), image)
    least, highest = image.min().item(), image.max().item()
    fractional = floats and bool(((image >= 0) & (image <= HIGHEST) & (image != np.trunc(image))).any())
    if faults := NEGATIVE * (least < 0) | FRACTIONAL * fractional | TOO_HIGH * (highest > HIGHEST):
        return image, 0, faults
    return image.astype(np.int32, copy=False), int(highest), 0


def distinct(labels: np.ndarray, highest: int) -> np.ndarray:
    """The numbers in use, in ascending order."""
    bands = over_bands(lambda top, bottom: _runs(labels[top:bottom].ravel())[0], labels.shape)
    numbers, _ = _runs(np.sort(np.concatenate(bands)))
    return numbers[numbers > 0]


def close_up(labels: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    result = np.empty_like(labels)

    def renumber(top: int, bottom: int) -> None:
        found, starts = _runs(labels[top:bottom].ravel())
        ranks = np.searchsorted(numbers, found, "right").astype(np.int32)
        band = result[top:bottom]
        band[...] = ranks.repeat(np.diff(starts, append=band.size)).reshape(band.shape)

    over_bands(renumber, labels.shape)
    return result


def _runs(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The value and the start of each run of equal values."""
    starts = np.flatnonzero(np.append(True, values[1:] != values[:-1]))
    return values[starts], starts
