import numpy as np
from scipy import ndimage

from .images import grey

SETTINGS = [
    {},
    {"threshold": 100, "invert": True, "connectivity": 4, "min_area": 2, "max_area": 40},
    {"threshold": 0.5, "connectivity": 4, "clear_border": True},
]


def reference(image, threshold=0, invert=False, connectivity=8, **limits):
    values = grey(image).astype(np.float64)
    binary = values <= threshold if invert else values > threshold
    return dropped(ndimage.label(binary, np.ones((3, 3)) if connectivity == 8 else None)[0], **limits)


def dropped(labels, min_area=0, max_area=None, clear_border=False):
    areas = np.bincount(labels.ravel())
    kept = (areas >= max(min_area, 1)) & (areas <= (labels.size if max_area is None else max_area))
    kept[0] = False
    if clear_border:
        kept[np.concatenate([labels[0], labels[-1], labels[:, 0], labels[:, -1]])] = False
    return np.where(kept, np.cumsum(kept), 0).astype(np.int32)[labels]
