import numpy as np
from scipy import ndimage

from .images import grey

SETTINGS = [{}]


def reference(image):
    values = grey(image)
    background = values <= 0
    exact = ndimage.distance_transform_edt(~background) if background.any() else np.inf
    return np.where(np.isnan(values), np.nan, exact).astype(np.float32)
