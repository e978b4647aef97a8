"""The colours that labels are drawn in."""

import colorsys
import functools

import numpy as np

#: Lines are a cyan that shows on black, white and every grey, and is rare in photographs. On a pixel
#: that differs from it by less than TOO_ALIKE, summed over the channels, they take the second colour.
INK = (0, 200, 255)
SECOND_INK = (255, 32, 32)
TOO_ALIKE = 160

#: A label's colour is the palette's entry `label & (PALETTE_SIZE - 1)`, and 0 is black.
PALETTE_SIZE = 4096


@functools.cache
def palette() -> np.ndarray:
    """Bright RGB colours. Hues step by the golden angle, which keeps near numbers furthest apart.

    Saturation and value take irrational steps too, and tell apart the numbers whose hues meet again.
    """
    golden = (5**0.5 - 1) / 2
    colours = [
        colorsys.hsv_to_rgb(n * golden % 1, 0.95 - 0.5 * (n * 2**0.5 % 1), 1 - 0.25 * (n * 3**0.5 % 1))
        for n in range(PALETTE_SIZE)
    ]
    return np.rint(np.array(colours) * 255).astype(np.uint8)
