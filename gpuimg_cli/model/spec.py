"""All that is known of an image without its pixels."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace
from typing import Literal

#: "objects" are labels on a background of 0, and "regions" are labels that tile the image.
Kind = Literal["values", "objects", "regions"]

_SAMPLE_BYTES = {"bool": 1, "uint8": 1, "uint16": 2, "int16": 2, "float64": 8}


@dataclass(frozen=True)
class Axis:
    #: "time", "z", "channel", "y" or "x"; a format's own word for another; or "" where the file does not say.
    name: str
    length: int
    #: From one pixel to the next, in `unit`.
    spacing: float | None = None
    unit: str = ""


@dataclass(frozen=True)
class Display:
    """How a file asks to be shown. Only pictures heed it: the pixels stay as they are stored."""

    window: tuple[float, float] | None = None  # the centre and width of the values from black to white
    inverted: bool = False  # the least value is white
    bottom_up: bool = False  # the first row is the lowest


@dataclass(frozen=True)
class Spec:
    """A reader gives one from a file's header, and an operation maps its input's to its result's.

    An image is a stack of planes. A plane's array is (height, width), or (height, width, samples) where a
    pixel has colours or alpha. Channels of any other meaning, such as stains, are an axis of the stack.
    """

    #: Those of the stack in the file's own order, then y and x.
    axes: tuple[Axis, ...]
    #: The name of one of `arrays.TYPES`.
    dtype: str
    #: 1 for grey, and 3 for RGB.
    colours: int = 1
    #: Whether a pixel's last sample is its opacity.
    alpha: bool = False
    kind: Kind = "values"
    #: Along the "channel" axis, where the file has names.
    channel_names: tuple[str, ...] = ()
    #: The least and the greatest value that the file declares as no data. NaN always is.
    no_data: tuple[float, float] | None = None
    display: Display = Display()
    #: What only a writer of the same format understands, such as a FITS file's cards.
    header: object = field(default=None, compare=False, repr=False)

    @classmethod
    def of_plane(cls, shape: tuple[int, ...], dtype: str) -> Spec:
        """Of a bare array, where the second of two samples and the fourth of four are alpha."""
        return cls((Axis("y", shape[0]), Axis("x", shape[1])), dtype).holding(shape, dtype)

    @property
    def stack(self) -> tuple[Axis, ...]:
        return self.axes[:-2]

    @property
    def height(self) -> int:
        return self.axes[-2].length

    @property
    def width(self) -> int:
        return self.axes[-1].length

    @property
    def samples(self) -> int:
        """Of a pixel."""
        return self.colours + self.alpha

    @property
    def planes(self) -> int:
        return math.prod(axis.length for axis in self.stack)

    @property
    def plane_shape(self) -> tuple[int, ...]:
        return (self.height, self.width, self.samples)[: 2 if self.samples == 1 else 3]

    @property
    def plane_bytes(self) -> int:
        return math.prod(self.plane_shape) * _SAMPLE_BYTES.get(self.dtype, 4)

    @property
    def shape(self) -> tuple[int, ...]:
        """Of the whole image as one array."""
        return (*(axis.length for axis in self.stack), *self.plane_shape)

    def plane(self) -> Spec:
        """Of any one of its planes."""
        return replace(self, axes=self.axes[-2:], channel_names=(), header=None)

    def holding(self, shape: tuple[int, ...], dtype: str) -> Spec:
        """With planes of this shape and type, for what a header leaves open."""
        samples = math.prod(shape[2:])
        y, x = (replace(axis, length=length) for axis, length in zip(self.axes[-2:], shape, strict=False))
        colours, alpha = 1 if samples < 3 else 3, samples % 2 == 0
        return replace(self, axes=(*self.stack, y, x), dtype=dtype, colours=colours, alpha=alpha)

    def grey(self) -> Spec:
        return replace(self, colours=1, alpha=False)

    def derived(self, dtype: str, kind: Kind = "values") -> Spec:
        """With values of another meaning, to which the file's window and no-data value do not apply."""
        return replace(
            self, dtype=dtype, kind=kind, no_data=None, display=Display(bottom_up=self.display.bottom_up)
        )
