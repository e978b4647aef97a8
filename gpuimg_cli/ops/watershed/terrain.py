"""What the fast backends keep of a relief. After their first pass its values and type play no part."""

from typing import Any, NamedTuple

import numpy as np

#: (dy, dx) in raster order. Bit i of a set of neighbours stands for the i-th.
NEIGHBORS = ((-1, -1), (-1, 0), (-1, 1), (0, -1), (0, 1), (1, -1), (1, 0), (1, 1))
#: The set of neighbours for each connectivity.
TOUCHING = {4: 0b01011010, 8: 0b11111111}
#: The steps of a pixel with no known way down. Those that keep it are the minima.
STAGNANT = 2**31 - 1
#: The side of the squares in which the card measures plateaus. A warp sweeps one from side to side.
TILE = 32
#: The lists of due tiles that the card keeps count of.
LISTS = 3
#: The fewest pixels of a corridor that the card skips by a tunnel.
SHORTEST_TUNNEL = TILE
#: The links that a thread of the card follows in one round of pointer jumping.
JUMPS = 15


class Terrain(NamedTuple):
    #: uint8: the set of a pixel's lowest neighbours, unless they are higher than it. Empty for NaN.
    outlets: Any
    #: int32: the steps across its plateau to a pixel with a lower neighbour, or STAGNANT. 0 for NaN.
    steps: Any


def level_type(dtype: np.dtype) -> np.dtype:
    """The float that holds every value of a relief's type, with room for a depth, and NaN for a wall."""
    return np.promote_types(dtype, np.float32)
