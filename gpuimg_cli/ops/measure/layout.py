"""What the kernels and their host code agree on.

The table is 64-bit numbers, in a row for each quantity and a column for each label from 1 on. All start at
0 and rise, so a least value is kept inverted: a place as its distance from the far edge, a key with its
bits flipped. After `TOTAL` come the rows of the digits: of the sum, and one more of each moment.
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
    """The first row of the moment along x, of that along y, and after the table."""
    along = TOTAL + digits(dtype)
    return along, along + digits(dtype) + 1, along + 2 * digits(dtype) + 2
