"""All that is known of an image without its pixels."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace
from typing import Literal, Protocol, runtime_checkable

from .units import converted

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

    def spaced(self, spacing: float | None, unit: str) -> Axis:
        """With what a file states, if that can be a spacing."""
        return replace(self, spacing=spacing, unit=unit) if spacing and 0 < spacing < math.inf else self

    @property
    def is_uneven(self) -> bool:
        """Whether the planes' places are known, and have no one spacing. The axis has only a unit then."""
        return self.spacing is None and bool(self.unit)

    def spacing_in(self, unit: str) -> float | None:
        return self.spacing and converted(self.spacing, self.unit, unit)


@dataclass(frozen=True)
class World:
    """Where an image lies: `pixel`, as (x, y) or (x, y, z) from 0, is at `position`."""

    #: Such as "LPS" for a patient, "stage", "EPSG:32633", or a FITS file's "RA---TAN, DEC--TAN".
    frame: str
    unit: str
    position: tuple[float, ...]
    pixel: tuple[float, ...] = (0, 0)
    #: How far the position moves for a pixel along x, y and z. Empty where it is unknown, or not linear.
    steps: tuple[tuple[float, ...], ...] = ()
    #: In their place where slices are unevenly spaced: those that would lead from the first to the last.
    mean_steps: tuple[tuple[float, ...], ...] = field(default=(), compare=False)


@runtime_checkable
class Geometric(Protocol):
    """A format's header that says something of the axes, and so follows a spec's changes of them."""

    def cropped(self, x: int, y: int, width: int, height: int) -> Geometric: ...

    def without(self, axes: tuple[Axis, ...], index: int) -> Geometric: ...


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

    To the steps, a volume is one plane: its slices lie one below the other, in an array of more rows.
    """

    #: Those of the stack in the file's own order, then y and x.
    axes: tuple[Axis, ...]
    #: The name of one of `arrays.TYPES`.
    dtype: str
    #: 1 for grey, and 3 for RGB.
    colours: int = 1
    #: Whether a pixel's last sample is its opacity.
    alpha: bool = False
    #: Whether RGB has a fourth sample that is data, such as infrared.
    extra: bool = False
    kind: Kind = "values"
    #: Along the "channel" axis, where the file has names.
    channel_names: tuple[str, ...] = ()
    #: The least and the greatest value that the file declares as no data. NaN always is.
    no_data: tuple[float, float] | None = None
    display: Display = Display()
    world: World | None = None
    #: The ICC profile, which says what the colours are.
    profile: bytes = field(default=b"", repr=False)
    #: What only a writer of the same format understands, such as a FITS file's cards.
    header: object = field(default=None, compare=False, repr=False)
    #: Whether the axes are z, y and x, and are taken together. Only the specs of a graph's nodes are so.
    volume: bool = False
    #: Whether distances follow the spacing, as they do in a volume and where the user gave that.
    to_scale: bool = False
    #: Whether it goes through in tiles if it is too large for a step. Only a node's spec says so.
    may_tile: bool = False

    @classmethod
    def of_plane(cls, shape: tuple[int, ...], dtype: str) -> Spec:
        """Of a bare array, where the second of two samples and the fourth of four are alpha."""
        return cls((Axis("y", shape[0]), Axis("x", shape[1])), dtype).holding(shape, dtype)

    @property
    def stack(self) -> tuple[Axis, ...]:
        return self.axes[: -2 - self.volume]

    @property
    def slices(self) -> int:
        """Of a volume. A plane has 0."""
        return self.axes[-3].length if self.volume else 0

    @property
    def height(self) -> int:
        return self.axes[-2].length

    @property
    def width(self) -> int:
        return self.axes[-1].length

    @property
    def samples(self) -> int:
        """Of a pixel."""
        return self.colours + self.alpha + self.extra

    @property
    def no_data_in_band(self) -> tuple[float, float] | None:
        """The range of no data, if that is one of ordinary values."""
        return self.no_data if self.no_data and not math.isnan(self.no_data[0]) else None

    @property
    def planes(self) -> int:
        return math.prod(axis.length for axis in self.stack)

    @property
    def plane_shape(self) -> tuple[int, ...]:
        return (self.height * (self.slices or 1), self.width, self.samples)[: 2 if self.samples == 1 else 3]

    @property
    def plane_bytes(self) -> int:
        return math.prod(self.plane_shape) * _SAMPLE_BYTES.get(self.dtype, 4)

    @property
    def shape(self) -> tuple[int, ...]:
        """Of the whole image as one array."""
        return (*(axis.length for axis in self.axes), *self.plane_shape[2:])

    def plane(self, z: Axis | None = None) -> Spec:
        """Of any one plane, or of the volume along this axis, with only what the steps depend on."""
        axes = self.axes[-2:] if z is None else (replace(z, name="z"), *self.axes[-2:])
        bare = replace(self, kind="values", channel_names=(), world=None, profile=b"", header=None)
        return replace(bare, axes=axes, volume=z is not None, to_scale=self.to_scale or z is not None)

    def reorders_channels(self, other: Spec) -> bool:
        """Whether it has the other's channels in another order, so that their planes do not go together."""
        ours, theirs = self.channel_names, other.channel_names
        return ours != theirs and sorted(ours) == sorted(theirs)

    def without(self, index: int) -> Spec:
        """Of what is left when this axis of the stack is picked from, or reduced."""
        name, world, header = self.axes[index].name, self.world, self.header
        if world and (name == "z" or len(self.stack) == 1):  # what is left lies where the first plane did
            steps = world.steps or world.mean_steps
            world = replace(world, pixel=world.pixel[:2], steps=steps[:2], mean_steps=())
        return replace(
            self,
            axes=self.axes[:index] + self.axes[index + 1 :],
            channel_names=() if name == "channel" else self.channel_names,
            world=world,
            header=header.without(self.axes, index) if isinstance(header, Geometric) else header,
        )

    def cropped(self, x: int, y: int, width: int, height: int) -> Spec:
        """Of this box of each plane. Every pixel stays where it is in the world."""
        world, header = self.world, self.header
        return replace(
            self,
            axes=(
                *self.axes[:-2],
                replace(self.axes[-2], length=height),
                replace(self.axes[-1], length=width),
            ),
            world=world and replace(world, pixel=(world.pixel[0] - x, world.pixel[1] - y, *world.pixel[2:])),
            header=header.cropped(x, y, width, height) if isinstance(header, Geometric) else header,
        )

    def spaced(self, y: float | None, x: float | None, unit: str) -> Spec:
        """With this height and width of a pixel."""
        return replace(self, axes=(*self.stack, self.axes[-2].spaced(y, unit), self.axes[-1].spaced(x, unit)))

    def holding(self, shape: tuple[int, ...], dtype: str) -> Spec:
        """With planes of this shape and type, for what a header leaves open."""
        if (shape, dtype) == (self.plane_shape, self.dtype):
            return self
        samples = math.prod(shape[2:])
        *others, y, x = self.axes
        y, x = replace(y, length=shape[0] // (self.slices or 1)), replace(x, length=shape[1])
        colours, extra = 1 if samples < 3 else 3, self.extra and samples == 4
        alpha = samples % 2 == 0 and not extra
        return replace(self, axes=(*others, y, x), dtype=dtype, colours=colours, alpha=alpha, extra=extra)

    @property
    def fitting_profile(self) -> bytes:
        """The profile, if it is one for pixels of so many colours."""
        return self.profile if self.profile[16:20] == (b"RGB " if self.colours == 3 else b"GRAY") else b""

    def grey(self) -> Spec:
        return replace(self, colours=1, alpha=False, extra=False)

    def derived(self, dtype: str, kind: Kind = "values") -> Spec:
        """With values of another meaning, to which the file's window and colour profile do not apply.

        Where there was no data, a float result has NaN, and any other has 0 and does not declare it.
        """
        no_data = (math.nan, math.nan) if self.no_data and dtype.startswith("float") else None
        display = Display(bottom_up=self.display.bottom_up)
        return replace(self, dtype=dtype, kind=kind, no_data=no_data, display=display, profile=b"")
