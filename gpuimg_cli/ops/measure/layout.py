"""What the kernels and their host code agree on.

The table is 64-bit numbers: a record for each label, with a field for each quantity. The background's record
holds only the highest label met, taken as unsigned. All fields start at 0 and rise, so a least value is kept
inverted: a place as its distance from the far edge, a key with its bits flipped. From `TOTAL` on come the
digits: those of the sum, and one more of each moment.
"""

import numpy as np

AREA, SUM_X, SUM_Y, LEFT, TOP, RIGHT, BOTTOM, KNOWN, LEAST, GREATEST, TOTAL = range(11)

#: A thread owns a patch of pixels, one for each bit of a word. A block owns a tile of patches.
PATCH_WIDTH, PATCH_HEIGHT = 4, 8
TILE_WIDTH, TILE_HEIGHT = 128, 64


def digits(dtype: np.dtype) -> int:
    """How many digits a sample has in fixed point."""
    return 1 if dtype.itemsize <= 2 else 2


def moments(dtype: np.dtype) -> tuple[int, int, int]:
    """The first field of the moment along x, of that along y, and after the record."""
    along = TOTAL + digits(dtype)
    return along, along + digits(dtype) + 1, along + 2 * digits(dtype) + 2
