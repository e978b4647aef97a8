import cv2
import numpy as np

from ...backends.bands import over_bands
from ...timing import ONCE
from . import offsets


def laplace(image: np.ndarray, neighbors: int, dtype: str) -> np.ndarray:
    result = np.empty(image.shape, dtype)
    if image.dtype.itemsize == 1:
        over_bands(_bytes_band, image.shape, image.view(np.uint8), result, neighbors)
    else:
        with ONCE.measure("startup"):
            from .rows import laplace_rows

        laplace_rows(image, result, neighbors)
    return result


def _bytes_band(image: np.ndarray, result: np.ndarray, neighbors: int, top: int, bottom: int) -> None:
    weights = np.zeros((3, 3), np.float32)
    weights[1, 1] = neighbors
    for dy, dx in offsets(neighbors):
        weights[1 + dy, 1 + dx] = -1
    first = max(top - 1, 0)
    signed = cv2.filter2D(image[first : bottom + 1], cv2.CV_16S, weights, borderType=cv2.BORDER_REPLICATE)
    band = cv2.convertScaleAbs(signed) if result.dtype == np.uint8 else signed
    result[top:bottom] = band[top - first : bottom - first]
