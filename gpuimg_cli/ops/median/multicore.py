import cv2
import numpy as np

from ...backends.bands import over_bands
from ...timing import ONCE


def median(image: np.ndarray, size: int) -> np.ndarray:
    if image.dtype == bool:
        return median(image.view(np.uint8), size).view(bool)
    result = np.empty_like(image)
    if _opencv_is_exact(image, size):
        over_bands(_opencv_band, len(image), image, result, size)
    else:
        with ONCE.measure("startup"):
            from .sliding import sliding_median

        sliding_median(image, result, size)
    return result


def _opencv_is_exact(image: np.ndarray, size: int) -> bool:
    """OpenCV has few types, large windows for uint8 alone, and no rule for NaN or -0.0."""
    if size <= 5:
        return image.dtype in (np.uint8, np.uint16, np.int16)
    return image.dtype == np.uint8 and image.shape[2:] != (2,) and size <= 127


def _opencv_band(image: np.ndarray, result: np.ndarray, size: int, top: int, bottom: int) -> None:
    first = max(top - size // 2, 0)
    filtered = cv2.medianBlur(image[first : bottom + size // 2], size)
    result[top:bottom] = filtered[top - first : bottom - first]
