"""Lengths and areas with units, and the size of a pixel that turns them into pixels."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeAlias

from .errors import UsageError, option, volume_option
from .model import Spec, patient, units
from .params import Integer, Number

#: A length in pixels along each axis: (y, x), or (z, y, x) in a volume.
Extent: TypeAlias = tuple[float, ...]

_WITH_UNIT = re.compile(r"(.*[\d.]) *([^\W\d]+?)\^?([23²³]?)")
_POWERS = {"": 1, "2": 2, "²": 2, "3": 3, "³": 3}


@dataclass(frozen=True)
class Physical:
    """A length, an area or a volume: `unit` is to the first, second or third power."""

    value: float
    unit: str
    power: int = 1

    @classmethod
    def of(cls, value: Any) -> Physical | None:
        """None unless it is a text such as 1.5um or 50um2."""
        if isinstance(value, Physical):
            return value
        if not (found := isinstance(value, str) and _WITH_UNIT.fullmatch(value.strip())):
            return None
        try:
            physical = cls(Number(0, 1e30)(found[1]), units.named(found[2]), _POWERS[found[3]])
        except ValueError:
            return None
        return physical if physical.unit in units.METRES else None

    def __str__(self) -> str:
        return f"{self.value!r}".removesuffix(".0") + self.unit + str(self.power) * (self.power > 1)


class Length:
    """A kind of parameter: so many `pixels`, or a length with its unit. A step gets it as an `Extent`."""

    def __init__(self, pixels: Number | Integer) -> None:
        self.pixels = pixels

    def __call__(self, value: Any) -> float | Physical:
        if (physical := Physical.of(value)) and physical.power == 1:
            return physical
        try:
            return self.pixels(value)
        except ValueError as error:
            raise ValueError(f"{error}, or a length such as 1.5um") from None

    def settled(self, value: float | Physical, spec: Spec, name: str) -> Extent:
        if not isinstance(value, Physical):
            return (value,) * len(spec.axes)
        given = option(name, str(value))
        extent = tuple(_rounded(value.value / step) for step in pixel_size(spec, value.unit, given))
        if not self.pixels.least <= max(extent) <= self.pixels.most:
            raise UsageError(
                f"{given} is {max(extent):g} pixels here, and must be from {self.pixels.least:g} to "
                f"{self.pixels.most:g}. Check the unit, and the size of a pixel."
            )
        return extent


class Area:
    """A kind of parameter: so many pixels or voxels, or an area or a volume. A step gets their count."""

    def __call__(self, value: Any) -> int | Physical:
        if (physical := Physical.of(value)) and physical.power > 1:
            return physical
        try:
            return Integer(0)(value)
        except ValueError as error:
            raise ValueError(f"{error}, an area such as 50um2, or a volume such as 500um3") from None

    def settled(self, value: int | Physical, spec: Spec, name: str) -> float:
        if not isinstance(value, Physical):
            return value
        given = option(name, str(value))
        if value.power != len(spec.axes):
            fitting = replace(value, power=len(spec.axes))
            what = "an area, and this is a volume" if spec.volume else "a volume, and this is a plane"
            way_out = "" if spec.volume else f", or add {volume_option()}"
            raise UsageError(f"{given} is {what}. Give one such as {fitting}{way_out}.")
        return _rounded(value.value / math.prod(pixel_size(spec, value.unit, given)))


def _rounded(pixels: float) -> float:
    """Files hold their spacing to about 7 digits, so what is that near to a whole number is one."""
    return float(whole) if abs(pixels - (whole := round(min(pixels, 1e15)))) <= 1e-6 * pixels else pixels


def pixel_size(spec: Spec, unit: str, purpose: str) -> Extent:
    """Of a node's spec, in this unit. `purpose` says in an error what needs it."""
    steps = [axis.spacing_in(unit) for axis in spec.axes]
    if all(steps):
        return tuple(step for step in steps if step)
    if spec.axes[0].is_uneven:
        cause = "its slices are unevenly spaced"
    elif all(steps[-2:]):
        cause = "the image does not say how far apart its slices are"
    elif all(axis.spacing for axis in spec.axes):
        cause = f"the image has that in {spec.axes[-1].unit or 'no unit'}"
    else:
        cause = "the image does not have one"
    if all(steps[-2:]):
        own = spec.axes[-1].unit
        y, x = (axis.spacing_in(own) for axis in spec.axes[-2:])
        way_out = f"Give {option('spacing', f'Z,{y:.8g},{x:.8g}{own}')}, with Z from one slice to the next"
    else:
        example = ("2," * spec.volume) + "0.5,0.5" + (unit if unit in units.METRES else "um")
        way_out = f"Give one, such as {option('spacing', example)}"
    what = "voxel" if spec.volume else "pixel"
    raise UsageError(f"{purpose} needs the size of a {what}, and {cause}. {way_out}.")


def lacks_depth(spec: Spec, z: int | None) -> bool:
    """Whether it knows the width of a pixel, and not how far apart the slices along this axis are."""
    x = spec.axes[-1]
    return bool(
        z is not None and x.spacing and spec.axes[z].length > 1 and not spec.axes[z].spacing_in(x.unit)
    )


def aspect(spec: Spec, purpose: str) -> Extent:
    """How long a pixel is along each axis, in pixel widths. It is 1 if unknown, or not to scale."""
    unit = spec.axes[-1].unit
    if not (spec.to_scale and (width := spec.axes[-1].spacing)):
        return (1.0,) * len(spec.axes)
    if spec.axes[0].is_uneven:
        pixel_size(spec, unit, purpose)
    return tuple(_rounded((axis.spacing_in(unit) or width) / width) for axis in spec.axes)


class Spacing(NamedTuple):
    """The size of a pixel, as the user gave it."""

    z: float | None
    y: float
    x: float
    unit: str

    @classmethod
    def of(cls, value: Any) -> Spacing:
        """A kind of parameter: "[Z,]Y,X" with a unit after it, or those numbers with or without a unit."""
        wanted = "[Z,]Y,X with a unit after it, such as 0.29,0.26,0.26um"
        try:
            parts: list[Any] = value.split(",") if isinstance(value, str) else [*value]
        except TypeError:
            parts = [value]
        unit = ""
        if parts and (last := Physical.of(parts[-1])) and last.power == 1:
            unit = last.unit
            lengths = [(part, Physical.of(part)) for part in parts]
            parts = [
                units.converted(each.value, each.unit, unit) if each and each.power == 1 else part
                for part, each in lengths
            ]
        elif parts and isinstance(parts[-1], str) and units.named(parts[-1]) in units.METRES:
            unit = units.named(parts.pop())
        try:
            steps: Sequence[float] = [Number(1e-30, 1e30)(part) for part in parts]
        except ValueError:
            raise ValueError(wanted) from None
        if not 1 <= len(steps) <= 3 or (isinstance(value, str) and not unit):
            raise ValueError(wanted)
        return cls(steps[0] if len(steps) == 3 else None, steps[-2:][0], steps[-1], unit)

    def __str__(self) -> str:
        return ",".join(f"{step:.12g}" for step in self[:3] if step) + self.unit

    def onto(self, spec: Spec, z: int | None) -> Spec:
        axes = list(spec.axes)
        for index, step in (z, self.z), (-2, self.y), (-1, self.x):
            if index is not None:
                axes[index] = axes[index].spaced(step, self.unit)
        if world := patient.world_of(spec):
            sizes = [step and units.converted(step, self.unit, world.unit) for step in self[2::-1]]
            spec = replace(spec, world=patient.resized(world, sizes))
        return replace(spec, axes=tuple(axes), to_scale=True)
