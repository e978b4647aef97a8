import numpy as np


def boxes(labels: np.ndarray, count: int) -> np.ndarray:
    height, width = labels.shape
    left, top = _least_coordinates(labels, count)
    from_right, from_bottom = _least_coordinates(labels[::-1, ::-1], count)
    right, bottom = width - 1 - from_right, height - 1 - from_bottom
    across = _lines((height, width), (top, bottom), left, right)
    return across | _lines((width, height), (left, right), top, bottom).T


def _least_coordinates(labels: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The least x and y of each label that occurs. Both are found among its upper left corners."""
    corners = labels > 0
    corners[:, 1:] &= labels[:, 1:] != labels[:, :-1]
    corners[1:] &= labels[1:] != labels[:-1]
    y, x = np.nonzero(corners)
    least = np.full((2, count + 1), labels.size)
    np.minimum.at(least[0], labels[y, x], x)
    np.minimum.at(least[1], labels[y, x], y)
    found = least[0] < labels.size
    return least[0, found], least[1, found]


def _lines(
    shape: tuple[int, int], sides: tuple[np.ndarray, ...], first: np.ndarray, last: np.ndarray
) -> np.ndarray:
    """Lines along the rows in `sides`, from column `first` to `last`, by a running maximum of their ends."""
    reach = np.zeros(shape, np.int32)
    for rows in sides:
        np.maximum.at(reach, (rows, first), (last + 1).astype(np.int32))
    return np.maximum.accumulate(reach, axis=1) > np.arange(shape[1], dtype=np.int32)
