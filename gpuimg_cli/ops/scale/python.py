import math

import numpy as np

from ...backends import progress
from . import Line


def along(image: np.ndarray, colour: Line, alpha: Line, dtype: str) -> np.ndarray:
    pixels = image.reshape(*image.shape[:2], -1)
    lines = {1: [colour], 2: [colour, alpha], 3: [colour] * 3, 4: [colour] * 3 + [alpha]}[pixels.shape[2]]
    result = np.empty(pixels.shape, dtype)
    with np.errstate(all="ignore"):
        for y in progress.rows(len(pixels)):
            for x, pixel in enumerate(pixels[y].tolist()):
                for channel, (low, gain, offset) in enumerate(lines):
                    value = (pixel[channel] - low) * gain + offset
                    if dtype == "uint8":
                        result[y, x, channel] = int(min(value, 255)) if value > 0 else 0
                    else:
                        result[y, x, channel] = math.nan if math.isnan(value) else value
    return result.reshape(image.shape)
