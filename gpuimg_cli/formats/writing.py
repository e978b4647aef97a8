"""Writing exact values, or refusing to."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from ..errors import FileError
from .catalog import FORMATS, PNG, Format, for_name
from .stack import Stack

_CHANNELS = {1: "grey", 2: "grey with alpha", 3: "RGB", 4: "RGB with alpha"}


def write(path: Path, stack: Stack) -> None:
    """Write the values as they are, in the format of the path's suffix. bool becomes uint8 0 and 255."""
    format = for_name(path)
    if format is None:
        suffixes = ", ".join(format.suffixes[0] for format in FORMATS)
        cause = f"{path.suffix} files are not written" if path.suffix else "no suffix names the format"
        raise FileError(f"{path}: {cause}; use one of {suffixes}")
    if objection := _objection(format, stack):
        better = ".tif or .npy" if _objection(PNG, stack) else ".png or .tif"
        raise FileError(f"{path}: {format.name} cannot hold {objection}; write {better}")
    if stack.planes[0].dtype == bool:
        stack = replace(stack, planes=[plane.astype("uint8") * 255 for plane in stack.planes])
    format.codec().write(path, stack)


def _objection(format: Format, stack: Stack) -> str | None:
    """What about the stack the format cannot hold."""
    plane = stack.planes[0]
    channels = plane.shape[2] if plane.ndim == 3 else 1
    if format.picture and len(stack.planes) > 1:
        return f"a stack of {len(stack.planes)} planes"
    if not format.holds(plane.dtype.name, channels):
        return f"{plane.dtype.name} {_CHANNELS.get(channels, f'in {channels} channels')}"
    if max(plane.shape[:2]) > format.max_side:
        return f"more than {format.max_side:,} pixels a side"
    return None
