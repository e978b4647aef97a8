"""Small fields with channels, and what SciPy finds in them."""

import numpy as np
import tifffile
from scipy import ndimage

from .conftest import rows

FIND = "threshold 1000 | label"


def field(seed=0, shape=(18, 22)):
    """Three channels. Only the first has objects, above 1000."""
    random = np.random.default_rng(seed)
    channels = random.integers(0, 900, (3, *shape), np.uint16)
    channels[0] += (ndimage.gaussian_filter(random.random(shape), 1.2) > 0.54) * np.uint16(2000)
    return channels


def objects(plane):
    labels, count = ndimage.label(plane > 1000, np.ones((3, 3)))
    assert count > 1
    return labels


def means(image, labels):
    return ndimage.mean(image, labels, np.unique(labels[labels > 0]))


def ome(path, pixels, axes="CYX", names=("DNA", "Alexa 488", "RNA")):
    metadata = {"axes": axes, "Channel": {"Name": list(names)}} if "C" in axes else {"axes": axes}
    tifffile.imwrite(path, pixels, ome=True, photometric="minisblack", metadata=metadata)


def column(path, name):
    return np.array([float(row[name]) for row in rows(path)])
