"""ImageJ's metadata: lines of `key=value` in the description, and a private tag for names and colours."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from tifffile import imagej_metadata_tag

from ...model import Spec, World, units
from . import tags
from .tags import Found, Heritage

#: The axes in the one order that ImageJ has, with the keys of their lengths.
_COUNTS = {"time": "frames", "z": "slices", "channel": "channels"}
_FRAME, _VERSION = "ImageJ", "1.11a"
#: The calibration functions of a stored value and the coefficients, by ImageJ's numbers.
_FUNCTIONS: dict[int, Callable[[np.ndarray, list[float]], np.ndarray]] = {
    **dict.fromkeys(range(4), lambda x, c: np.polyval(c[::-1], x)),
    4: lambda x, c: c[0] * np.exp(c[1] * x),
    5: lambda x, c: c[0] * x ** c[1],
    7: lambda x, c: (c[0] - c[3]) / (1 + (x / c[2]) ** c[1]) + c[3],
    11: lambda x, c: c[0] * np.exp(-c[1] * x) + c[2],
}


def parse(found: Found) -> dict[str, str]:
    """Empty for another program's file."""
    description = found.get(tags.DESCRIPTION, "")
    if not description.startswith(("ImageJ=", "SCIFIO=")):
        return {}
    return {key.strip(): value.strip() for key, value in re.findall(r"(.*?)=(.*)", description)}


def _number(lines: dict[str, str], key: str) -> float | None:
    try:
        return float(lines[key])
    except (KeyError, ValueError):
        return None


def _unit(text: str) -> str:
    return units.named(re.sub(r"\\u([0-9a-fA-F]{4})", lambda code: chr(int(code[1], 16)), text))


def calibration(found: Found, stored: np.dtype, samples: int, notices: list[str]) -> np.ndarray | None:
    """What ImageJ measures for each stored value. Its signed 16 bits are such a calibration."""
    lines = parse(found)
    if (kind := _number(lines, "cf")) is None or stored.name not in ("uint8", "uint16") or samples > 1:
        return None
    coefficients = [each for place in range(5) if (each := _number(lines, f"c{place}")) is not None]
    try:
        with np.errstate(all="ignore"):
            table = _FUNCTIONS[int(kind)](np.arange(256.0**stored.itemsize), coefficients)
            table = np.maximum(table, 0) if lines.get("zeroclip") == "true" else table
            types = stored, np.int16, np.int32
            exact = (whole for each in types if np.array_equal(whole := table.astype(each), table))
            return next(exact, table.astype(np.float32))
    except (LookupError, ValueError, OverflowError):
        notices.append(
            f"ImageJ's calibration function {kind:g} is not applied, so the values are those stored"
        )
        return None


def described(spec: Spec, found: Found) -> Spec:
    if not (lines := parse(found)):
        return spec
    unit, (y, x) = _unit(lines.get("unit", "")), tags.pixel_size(found)
    sizes = {"time": (_number(lines, "finterval"), _unit(lines.get("tunit", "s")))}
    if unit:
        sizes |= {"x": (x, unit), "y": (y, _unit(lines.get("yunit", unit)))}
        # ImageJ leaves out a spacing of 1. Libraries, with no version or with ours, omit an unknown one.
        implied = 0 if "spacing" in lines or lines.get("ImageJ", "") in ("", _VERSION) else 1
        sizes["z"] = abs(_number(lines, "spacing") or implied), _unit(lines.get("zunit", unit))
    spec = replace(spec, axes=tuple(axis.spaced(*sizes.get(axis.name, (None, ""))) for axis in spec.axes))
    origin = [_number(lines, f"{name}origin") or 0 for name in "xy"]
    if any(origin):
        spec = replace(spec, world=World(_FRAME, unit, (0, 0), tuple(origin)))
    private = found.get(tags.IMAGEJ) or {}
    # After its first line a label may have a DICOM header, with the patient's name.
    labels = [label.partition("\n")[0] for label in np.atleast_1d(private.get("Labels", [])).tolist()]
    kept = {"mode": lines.get("mode"), "Labels": labels, "LUTs": private.get("LUTs")}
    spec = tags.inherited(spec, hyperstack=True, imagej=tuple(kept.items()))
    if lines.get("channels") == "1" and len(labels) == spec.planes and len({*labels}) == 1 and labels[0]:
        return replace(spec, channel_names=(labels[0],))
    return replace(spec, channel_names=_channel_names(spec, labels))


def _channel_names(spec: Spec, labels: list[str]) -> tuple[str, ...]:
    """The labels, if each channel's planes have one and the same."""
    names = [axis.name for axis in spec.stack]
    if "channel" not in names or len(labels) != spec.planes:
        return ()
    grid = np.moveaxis(np.reshape(labels, [axis.length for axis in spec.stack]), names.index("channel"), 0)
    by_channel = [set(each.ravel().tolist()) for each in grid]
    return tuple(map(min, by_channel)) if all(len(each) == 1 for each in by_channel) and any(labels) else ()


def holds(spec: Spec) -> bool:
    names = [axis.name for axis in spec.stack]
    in_order = names == [""] or names == [name for name in _COUNTS if name in names]
    if spec.samples > 1:
        return in_order and (spec.dtype, spec.samples) == ("uint8", 3) and "channel" not in names
    return in_order and spec.dtype in ("uint8", "uint16", "int16", "float32")


def description(spec: Spec, heritage: Heritage) -> str:
    axes, unit = {axis.name: axis for axis in spec.axes}, spec.axes[-1].unit
    lines: dict[str, Any] = {"ImageJ": _VERSION, "images": spec.planes}
    lines |= {key: axes[name].length for name, key in _COUNTS.items() if name in axes}
    if len(spec.channel_names) == 1:
        lines["channels"] = 1  # ImageJ never says so, which tells this name from the label of any slice
    if sum(name in axes for name in _COUNTS) > 1:
        lines["hyperstack"] = "true"
    if "channel" in axes:
        lines["mode"] = dict(heritage.imagej).get("mode") or "grayscale"
    if tags.resolution(spec, unit):
        lines["unit"] = unit
    if (z := axes.get("z")) and z.spacing:
        lines.setdefault("unit", "pixel")
        lines |= (
            {"spacing": same} if (same := z.spacing_in(unit)) else {"spacing": z.spacing, "zunit": z.unit}
        )
    if (time := axes.get("time")) and time.spacing:
        lines |= {"finterval": time.spacing, "tunit": "sec" if time.unit == "s" else time.unit}
    if spec.world and spec.world.frame == _FRAME:
        lines["xorigin"], lines["yorigin"] = spec.world.pixel
    return "".join(f"{key}={_escaped(str(value))}\n" for key, value in lines.items())


def _escaped(text: str) -> str:
    return re.sub(r"[^ -~]", lambda found: f"\\u{min(ord(found[0]), 0xFFFD):04X}", text)


def private_tags(spec: Spec, heritage: Heritage) -> tuple[Any, ...]:
    """Channels come last in ImageJ's order, so their names repeat from plane to plane."""
    kept = dict(heritage.imagej)
    names = list(spec.channel_names)
    labels = names * (spec.planes // len(names)) if names else kept.get("Labels", [])
    private = {"Labels": labels} if len(labels) == spec.planes else {}
    if (tables := kept.get("LUTs")) is not None and any(axis.name == "channel" for axis in spec.stack):
        private["LUTs"] = tables
    return imagej_metadata_tag(private, "<")
