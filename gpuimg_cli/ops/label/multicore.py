import cv2
import numpy as np

from ...backends.bands import over_bands

#: From so many pixels on, our own loops are used. They are up to twice as fast as the one algorithm of OpenCV
#: that numbers in raster order. Below, that is a millisecond or two, and Numba takes half a second to load.
LARGE = 2**21


def components(binary: np.ndarray, connectivity: int) -> tuple[np.ndarray, int, int]:
    """The labels, their count, and that of the pixels that they cover."""
    if binary.size >= LARGE:
        from . import packed

        return packed.components(binary, connectivity)
    count, labels = cv2.connectedComponentsWithAlgorithm(
        binary.view(np.uint8), connectivity, cv2.CV_32S, cv2.CCL_SAUF
    )
    return labels, count - 1, int(np.count_nonzero(binary))


def drop(labels: np.ndarray, count: int, least: int, most: int, clear_border: bool) -> tuple[np.ndarray, int]:
    areas = _areas(labels, count)
    kept = (least <= areas) & (areas <= most)
    if clear_border:
        kept[labels[[0, -1]]] = kept[labels[:, [0, -1]]] = False
    numbers = np.cumsum(kept, dtype=np.int32) * kept
    result = np.empty_like(labels)

    def renumber(top: int, bottom: int) -> None:
        numbers.take(labels[top:bottom], out=result[top:bottom], mode="clip")  # "raise" would buffer `out`

    over_bands(renumber, labels.shape)
    return result, int(np.count_nonzero(kept))


def _areas(labels: np.ndarray, count: int) -> np.ndarray:
    """By label, with 0 for the background."""
    areas = np.zeros(count + 1, np.int64)
    for band in over_bands(lambda top, bottom: np.bincount(labels[top:bottom].ravel()), labels.shape):
        areas[1 : len(band)] += band[1:]
    return areas
