import numpy as np

from ...backends.bands import over_bands
from ...backends.jit import jit


def to_grey(image: np.ndarray) -> np.ndarray:
    if image.shape[2] == 2:
        return image[..., 0].copy()
    grey = np.empty(image.shape[:2], image.dtype)
    over_bands(_weigh_floats if image.dtype.kind == "f" else _weigh_integers, len(image), image, grey)
    return grey


@jit
def _weigh_integers(image: np.ndarray, grey: np.ndarray, top: int, bottom: int) -> None:
    for y in range(top, bottom):
        row = image[y]
        for x in range(len(row)):
            grey[y, x] = (299 * row[x, 0] + 587 * row[x, 1] + 114 * row[x, 2] + 500) // 1000


@jit
def _weigh_floats(image: np.ndarray, grey: np.ndarray, top: int, bottom: int) -> None:
    for y in range(top, bottom):
        row = image[y]
        for x in range(len(row)):
            weighted = 299.0 * row[x, 0] + 587.0 * row[x, 1] + 114.0 * row[x, 2]
            grey[y, x] = np.nan if np.isnan(weighted) else weighted / 1000
