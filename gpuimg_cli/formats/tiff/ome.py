"""OME's XML, in the description of a TIFF's first page."""

import math
import re
from contextlib import suppress
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
from tifffile import OmeXml, OmeXmlError, TiffPageSeries

from ...model import Axis, Spec, World, units
from . import tags
from .tags import Found

#: The attributes that have each axis's spacing, and the unit that goes without saying.
_SPACINGS = {name: (f"PhysicalSize{name.upper()}", "um") for name in "xyz"} | {"time": ("TimeIncrement", "s")}
#: OME's names for ours.
_LENGTHS = {"um": "\u00b5m", "inch": "in", "\u00c5": "\u00c5"} | {
    u: u for u in ("pm", "nm", "mm", "cm", "m", "km")
}
_TIMES = {"us": "\u00b5s", "\u00b5s": "\u00b5s"} | {u: u for u in ("ns", "ms", "s", "min", "h", "d")}
_FILE = re.compile(r"<(?:\w+:)?UUID\b(?:[^>]*?FileName=(\"[^\"]*\"|'[^']*'))?[^>]*?(?:/>|>[^<]*<[^>]*>)")
_STAGE = "stage"


def is_xml(found: Found) -> bool:
    return found.get(tags.DESCRIPTION, "").rstrip().endswith("OME>")


def spans_files(xml: str) -> bool:
    return len(set(_FILE.findall(xml)) - {""}) > 1


def without_files(xml: str) -> str:
    """A file keeps its old name in there when it is renamed, and another may have that name by now."""
    return _FILE.sub("", xml)


def count_planes(xml: str) -> int:
    """Of its first image. A pixel's samples lie in one plane."""
    sizes = [re.search(rf"\b{name}=.(\d+)", xml) for name in ("SizeZ", "SizeT", "SizeC", "SamplesPerPixel")]
    *lengths, samples = (int(size[1]) if size else 1 for size in sizes)
    return math.prod(lengths) // max(samples, 1)


def described(spec: Spec, found: Found, series: TiffPageSeries) -> Spec:
    if not is_xml(found):
        return spec
    spec = tags.inherited(spec, hyperstack=True)
    with suppress(ElementTree.ParseError, LookupError, ValueError):  # tifffile is the judge of the rest
        pixels = _pixels(ElementTree.fromstring(found[tags.DESCRIPTION]), series)
        spec = replace(spec, axes=tuple(_spaced(axis, pixels) for axis in spec.axes))
        names = tuple(channel.get("Name", "") for channel in pixels.findall("{*}Channel"))
        channels = math.prod(axis.length for axis in spec.stack if axis.name == "channel")
        if any(names) and len(names) == channels:
            spec = replace(spec, channel_names=names)
        plane = pixels.findall("{*}Plane")[0].attrib
        position = float(plane["PositionX"]), float(plane["PositionY"])
        spec = replace(spec, world=World(_STAGE, units.named(plane.get("PositionXUnit", "")), position))
    return spec


def _pixels(root: ElementTree.Element, series: TiffPageSeries) -> ElementTree.Element:
    """Those that start with the series' first page. Of a set of files, those that name this one."""
    every = root.findall("{*}Image/{*}Pixels")
    for pixels in every:
        for data in pixels.findall("{*}TiffData"):
            here = data.findtext("{*}UUID") == root.get("UUID") or series.kind == "ome"
            if here and int(data.get("IFD", 0)) == series.keyframe.index:
                return pixels
    return every[0]


def _spaced(axis: Axis, pixels: ElementTree.Element) -> Axis:
    key, unit = _SPACINGS.get(axis.name, ("", ""))
    try:
        spacing = float(pixels.get(key, "").replace(",", "."))
    except ValueError:
        return axis
    return axis.spaced(abs(spacing), units.named(pixels.get(f"{key}Unit", unit)))


def description(spec: Spec, letters: str, creator: str) -> bytes | None:
    """None for axes that OME cannot hold. Those without a name become z, time and channel, in that order."""
    free = (letter for letter in "ZTC" if letter not in letters)
    letters = "".join(next(free, "Q") if letter in "IQ" else letter for letter in reversed(letters))[::-1]
    stored = spec.planes, 1, 1, spec.height, spec.width, spec.samples
    try:
        (xml := OmeXml(Creator=creator, UUID="0")).addimage(
            np.dtype(spec.dtype), spec.shape, stored, axes=letters + "YXS"[: len(spec.plane_shape)]
        )
    except OmeXmlError:
        return None
    # The user's text goes in through ElementTree, which escapes all of it.
    root = ElementTree.fromstring(xml.tostring().replace("xmlns=", "default="))
    del root.attrib["UUID"]
    (pixels,) = root.findall("Image/Pixels")
    for axis in spec.axes:
        unit = (_TIMES if axis.name == "time" else _LENGTHS).get(axis.unit)
        if axis.name in _SPACINGS and axis.spacing and unit:
            key = _SPACINGS[axis.name][0]
            pixels.attrib |= {key: str(axis.spacing), f"{key}Unit": unit}
    for channel, name in zip(pixels.findall("Channel"), spec.channel_names, strict=False):
        channel.set("Name", "".join(filter(str.isprintable, name)))
    if (world := spec.world) and world.frame == _STAGE and (position := _on_stage(spec, world)):
        plane = ElementTree.SubElement(pixels, "Plane", TheZ="0", TheT="0", TheC="0")
        for name, value in zip("XY", position, strict=True):
            plane.set(f"Position{name}", str(value))
            plane.set(f"Position{name}Unit", _LENGTHS.get(world.unit, "reference frame"))
    # Bio-Formats drops all of the XML for one character that is given by its number, as in "&#181;m".
    text = ElementTree.tostring(root, "unicode").replace(' default="http', ' xmlns="http', 1)
    return f'<?xml version="1.0" encoding="UTF-8"?>{text}'.encode()


def _on_stage(spec: Spec, world: World) -> list[float] | None:
    """Where the first pixel lies. After a crop, that is known only with a pixel size in the stage's unit."""
    position = []
    for axis, pixel, place in zip(reversed(spec.axes), world.pixel, world.position, strict=False):
        if (spacing := axis.spacing_in(world.unit)) is None and pixel:
            return None
        position.append(place - pixel * (spacing or 0))
    return position
