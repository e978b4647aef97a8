"""Finding nuclei, as a chain of other operations.

A first look gives the nuclei's radius, and the second has all its lengths in proportion to that. Levels go by
the image's own contrast and noise. So neither the magnification nor the exposure matters.
"""

import math
from typing import Any, NamedTuple

from ...backends.base import Stream
from ...lengths import Extent
from ...model import Array, Plane
from ...traverse import clip, real, rule, sqrt, where
from .. import OPERATIONS, statistics
from ..gaussian import LARGEST_SIGMA
from ..grey import to_grey
from ..no_data import restore_no_data
from ..summary import summarise
from ..threshold import cutoff, foreground

#: The background is an opening by a square that fits in no nucleus. The first look tries these radii in turn.
WINDOWS = 32, 96, 255
#: The radius that is found lies between these.
RADII = 3, 250
#: The least object that counts, in pixels.
SPECK = 5


class Look(NamedTuple):
    #: The smoothed image above its background.
    signal: Array
    #: What is below this may be noise.
    floor: float
    median: float
    peak: float


class Field:
    def __init__(self, stream: Stream, source: Plane, aspect: Extent) -> None:
        self.stream, self.slices, self.aspect = stream, source.slices, aspect
        grey = _finite.apply(stream, to_grey(stream, source.pixels), dtype="float32")
        self.calm = self.step("median", grey, size=3)
        strays = _stray.apply(stream, grey, self.calm, dtype="float32", slices=self.slices)
        #: How far single pixels stray. It shows noise so sparse that most of the smoothed field is level.
        (self.grain,) = self.quantiles(strays, 0.98)
        #: One count of the camera, however the values were scaled. It is 0 if there is no noise.
        self.count = min(self.grain, self.ends(_positive.apply(stream, strays, dtype="float32"))[0])

    def nuclei(self, radius: Extent | None) -> Plane:
        first = self.first_look()
        if first is None:
            return Plane(_nothing.apply(self.stream, self.calm, dtype="int32"), "objects", 0)
        radius = radius or self.radius(first)
        del first
        return self.parted(self.outlined(radius), radius)

    def first_look(self) -> Look | None:
        """None if nothing stands out from the noise, or if what does has no edge, and so is only light."""
        smooth = self.step("gaussian", self.calm, sigma=self.in_plane(1))
        edge = self.steepest(smooth)
        for window in WINDOWS:
            background = self.background(smooth, window, window)
            if self.steepest(background) <= edge / 2:  # else the nuclei are in it
                break
        look = self.look(smooth, background)
        return look if max(2 * look.floor, 1.5 * self.grain) < look.peak < 30 * edge else None

    def background(self, smooth: Array, high: float, wide: float) -> Array:
        """Each slice has its own, since the haze changes with depth."""
        window = (0, min(high, WINDOWS[-1]), min(wide, WINDOWS[-1]))[-len(self.aspect) :]
        return self.step("opening", smooth, radius=window, shape="square")

    def look(self, smooth: Array, background: Array) -> Look:
        """An opening runs along the bottom of the noise. The darkest quarter tells how far below its middle.

        In normal noise the 5th and the 25th percentile are one deviation apart, and the first is 1.7 below
        the mean. In a closed sheet of nuclei they are not noise, which shows in a spread beyond the grain.
        """
        above = _less.apply(self.stream, smooth, background, dtype="float32")
        low, quarter, median, peak = self.quantiles(above, 0.05, 0.25, 0.5, 1)
        noise = min(quarter - low, 0.75 * self.grain)
        zero, floor = low + 1.7 * noise, max(4 * noise, 1.5 * self.count)
        return Look(_less.apply(self.stream, above, zero, dtype="float32"), floor, median - zero, peak - zero)

    def level(self, look: Look) -> float:
        """Otsu's level of the roots, which a few very bright objects do not pull above the dim ones."""
        root = float(cutoff(self.stream, _root.apply(self.stream, look.signal, dtype="float32"), "otsu"))
        return max(root * root, look.floor, min(self.grain, look.peak / 10))

    def radius(self, look: Look) -> Extent:
        """The mean distance to the rim is a third of a disk's radius, and a quarter of a ball's.

        At most half the field is taken, since crowded nuclei would otherwise pass for one.
        """
        level = max(self.level(look), look.median)
        mask = self.step("fill-holes", foreground(self.stream, look.signal, level, False))
        depths = summarise(self.stream, self.step("distance", mask, aspect=self.aspect), mask)
        self.stream.wait()
        radius = clip((len(self.aspect) + 1) * (depths().mean or 0), *RADII)
        return tuple(min(radius / step, RADII[1]) for step in self.aspect)

    def outlined(self, radius: Extent) -> Array:
        smooth = self.step("gaussian", self.calm, sigma=_times(0.08, radius))
        look = self.look(smooth, self.background(smooth, 3 * radius[-2], 3 * radius[-1]))
        del smooth
        around = self.step("gaussian", look.signal, sigma=_times(0.5, radius))
        nearby = tuple(max(1, round(length)) for length in _times(0.3, radius))
        brightest = self.step("dilate", look.signal, radius=nearby, shape="square")
        mask = _inside.apply(self.stream, look.signal, around, brightest, self.level(look), dtype="bool")
        return self.step("fill-holes", mask)

    def parted(self, mask: Array, radius: Extent) -> Plane:
        """Pixels with no data are left out only now, since a hole would make a nucleus fall apart."""
        sizes = {"sigma": _times(0.25, radius), "radius": _times(0.35, radius), "aspect": self.aspect}
        parts = OPERATIONS["split"].apply(self.stream, Plane(mask, slices=self.slices), **sizes)
        labels = restore_no_data(self.stream, self.calm, parts.pixels)
        thickness = min(4 / 3 * radius[0], self.slices) if self.slices else 1
        least = max(SPECK, 0.25 * radius[-2] * radius[-1] * thickness)
        dropping = OPERATIONS["label"].step().given(min_area=least)
        return dropping.apply(self.stream, Plane(labels, "objects", parts.count, slices=self.slices))

    def steepest(self, image: Array) -> float:
        """The greatest slope, at a scale where noise has little."""
        slopes = self.step("gradient", self.step("gaussian", image, sigma=self.in_plane(3)))
        return self.ends(slopes)[1]

    def ends(self, image: Array) -> tuple[float, float]:
        return statistics.value_range(self.stream, image) or (0.0, 0.0)

    def quantiles(self, image: Array, *fractions: float) -> list[float]:
        return statistics.quantiles(self.stream, image, fractions) or [0.0] * len(fractions)

    def in_plane(self, pixels: float) -> Extent:
        return (0, pixels, pixels)[-len(self.aspect) :]

    def step(self, name: str, image: Array, **values: Any) -> Array:
        return OPERATIONS[name].apply(self.stream, Plane(image, slices=self.slices), **values).pixels


def _times(factor: float, radius: Extent) -> Extent:
    return tuple(min(factor * length, LARGEST_SIGMA) for length in radius)


@rule()
def _nothing(_: Any) -> Any:
    return 0


@rule()
def _finite(value: Any) -> Any:
    return where(abs(real(value)) < math.inf, real(value), math.nan)


@rule()
def _less(value: Any, other: Any) -> Any:
    return value - other


@rule(radius=1)
def _stray(values: Any, calm: Any) -> Any:
    """How far a pixel lies outside the range of the medians around it. On a clean edge it lies inside."""
    value, low = values[len(values) // 2], calm[len(calm) // 2]
    high = low
    for each in calm:
        low, high = where(each < low, each, low), where(each > high, each, high)
    return where(value > high, value - high, where(value >= low, 0.0, low - value))


@rule()
def _positive(value: Any) -> Any:
    return where(value > 0, value, math.nan)


@rule()
def _root(value: Any) -> Any:
    return sqrt(where(value < 0, 0.0, value))


@rule()
def _inside(value: Any, around: Any, brightest: Any, level: Any) -> Any:
    """The second test opens the dark seam between two nuclei, and the third trims a bright one's halo."""
    return (value > level) & (value > 0.9 * around) & (3 * value > brightest)
