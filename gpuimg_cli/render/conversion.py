"""A change of an image's type and channels, as numbers that any backend can apply."""

from __future__ import annotations

import math
import sys
from typing import NamedTuple

from ..backends.base import Image


class Ramp(NamedTuple):
    """A value becomes `(value - low) * gain + 0.5` in float64, clipped to the new type and cut. NaN is 0."""

    low: float = 0.0
    gain: float = 1.0

    @classmethod
    def between(cls, low: float, high: float) -> Ramp:
        """From black at `low` to the white of 8 bits at `high`."""
        span = high - low
        gain = 255 / span if math.isfinite(span) else 127.5 / (high / 2 - low / 2)
        return cls(float(low), min(gain, sys.float_info.max))

    @classmethod
    def exact(cls, image: Image) -> Ramp:
        """Values stay as they are, and True becomes 255."""
        return cls(gain=255.0) if image.dtype == bool else cls()


class Conversion(NamedTuple):
    """Grey is repeated where colours are wanted, and alpha left out where there is no channel for it."""

    dtype: str
    channels: int
    colour: Ramp
    alpha: Ramp

    @classmethod
    def exact(cls, image: Image, dtype: str, channels: int) -> Conversion:
        return cls(dtype, channels, Ramp.exact(image), Ramp.exact(image))


def channels_of(image: Image) -> int:
    return math.prod(image.shape[2:])


def colours_of(image: Image) -> int:
    """The channels that are not alpha."""
    return 1 if channels_of(image) < 3 else 3
