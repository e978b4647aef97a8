"""A change of an image's type and channels, as numbers that any backend can apply."""

from __future__ import annotations

from typing import NamedTuple

from ..model import Array
from ..ops.window import Ramp


class Conversion(NamedTuple):
    """Grey is repeated where colours are wanted, and alpha left out where there is no channel for it."""

    dtype: str
    channels: int
    colour: Ramp
    alpha: Ramp
    flipped: bool = False  # the rows come in the opposite order

    @classmethod
    def exact(cls, image: Array, dtype: str, channels: int) -> Conversion:
        return cls(dtype, channels, Ramp.exact(image), Ramp.exact(image))
