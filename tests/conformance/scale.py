import numpy as np

from .images import by_channel

SETTINGS = [{"gain": -0.3, "offset": 7.1}, {}]


def reference(image, gain=1, offset=0):
    return by_channel(lambda plane: (plane.astype(np.float64) * gain + offset).astype(np.float32), image)
