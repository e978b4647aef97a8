import numpy as np
from scipy import ndimage

from .images import grey

SETTINGS = [{}]


def reference(image):
    values = grey(image)
    return ndimage.binary_fill_holes(values > 0) & ~np.isnan(values)
