"""The cards that name a FITS image's axes, space its pixels and place it. astropy.wcs is slow to import."""

import math
import re
from dataclasses import replace

from ..model import Axis, Spec, World, units
from .fits_cards import CELESTIAL, Values

_DEGREES = {"arcmin": 1 / 60, "arcsec": 1 / 3600, "mas": 1 / 3_600_000, "rad": 180 / math.pi}
_NOT_LINEAR = re.compile(r".{4}-(LOG|TAB|GR[IA]|[FWVA]2[FWVA])")
_NAMES = {
    **dict.fromkeys(("t", "time", "utc", "tai", "tt", "tdb", "gps", "jd", "mjd"), "time"),
    **dict.fromkeys(("channel", "color", "colour", "rgb"), "channel"),
    **dict.fromkeys(("z", "depth"), "z"),
    **dict.fromkeys(("linear", "pixel"), ""),
}


def described(spec: Spec, values: Values) -> Spec:
    """With what the cards say. FITS counts axes from 1, and from the fastest."""
    kinds = [values.text(f"CTYPE{number}") for number in (1, 2)]
    (x_unit, x_factor), (y_unit, y_factor) = _unit(values, 1), _unit(values, 2)
    steps = [(x * x_factor, y * y_factor) for x, y in _steps(values)]
    axes = [spec.axes[-1], spec.axes[-2]]
    for at, step in enumerate(steps):
        spacing = math.hypot(*step) if x_unit == y_unit else step[at]
        axes[at] = _spaced(axes[at], kinds[at], spacing, (x_unit, y_unit)[at])
    for number, axis in enumerate(reversed(spec.stack), 3):
        kind, (unit, factor) = values.text(f"CTYPE{number}"), _unit(values, number)
        name = _NAMES.get(kind.lower().partition("-")[0], kind.lower())
        axis = axis if any(name == other.name for other in axes) else replace(axis, name=name)
        axes.append(_spaced(axis, kind, _step(values, number) * factor, unit))
    spec = replace(spec, axes=tuple(reversed(axes)))
    if not values.has("CRVAL1", "CRVAL2"):
        return spec
    linear = not any(CELESTIAL.match(kind) or _NOT_LINEAR.match(kind) for kind in kinds)
    world = World(
        ", ".join(kinds).strip(", ") or "linear",
        x_unit if x_unit == y_unit else f"{x_unit}, {y_unit}",
        (values.number("CRVAL1") * x_factor, values.number("CRVAL2") * y_factor),
        (values.number("CRPIX1") - 1, values.number("CRPIX2") - 1),
        tuple(steps) if linear else (),
    )
    return replace(spec, world=world)


def _unit(values: Values, number: int) -> tuple[str, float]:
    """An axis's unit, and what turns the numbers of its cards into that."""
    unit = values.text(f"CUNIT{number}")
    if CELESTIAL.match(values.text(f"CTYPE{number}")):
        return "deg", next((size for name, size in _DEGREES.items() if unit.lower().startswith(name)), 1)
    return units.named(unit), 1


def _steps(values: Values) -> list[tuple[float, float]]:
    """How far the first two coordinates move for a pixel along x, and for one along y, if that is stated."""
    pc, cd = ([f"{matrix}{i}_{j}" for j in (1, 2) for i in (1, 2)] for matrix in ("PC", "CD"))
    x, y = values.number("CDELT1", 1), values.number("CDELT2", 1)
    if values.has(*pc):
        a, b, c, d = map(values.number, pc, (1, 0, 0, 1))
        return [(x * a, y * b), (x * c, y * d)]
    if values.has(*cd):
        a, b, c, d = map(values.number, cd)
        return [(a, b), (c, d)]
    if not values.has("CDELT1", "CDELT2"):
        return []
    x, y, angle = values.number("CDELT1"), values.number("CDELT2"), math.radians(values.number("CROTA2"))
    return [(x * math.cos(angle), x * math.sin(angle)), (-y * math.sin(angle), y * math.cos(angle))]


def _step(values: Values, number: int) -> float:
    """Along a further axis; 0 if it is not stated."""
    if values.has(pc := f"PC{number}_{number}"):
        return values.number(pc) * values.number(f"CDELT{number}", 1)
    return values.number(f"CD{number}_{number}") or values.number(f"CDELT{number}")


def _spaced(axis: Axis, kind: str, step: float, unit: str) -> Axis:
    """A step of 1 without a unit is what programs write for no size at all."""
    return axis if _NOT_LINEAR.match(kind) or (abs(step) == 1 and not unit) else axis.spaced(abs(step), unit)


def cards(spec: Spec) -> dict[str, str | float]:
    """For an image from another format. Its samples are the outermost axis."""
    axes = list(reversed(spec.axes))
    if spec.samples > 1 and all(axis.name != "channel" for axis in axes):
        axes.append(Axis("channel", spec.samples))
    found: dict[str, str | float] = {}
    for number, axis in enumerate(axes, 1):
        unit = "mm" if axis.unit == "inch" else axis.unit  # the standard has no inch
        spacing = axis.spacing_in(unit) if _fits_a_card(unit) else None
        if axis.name and _fits_a_card(axis.name) and (spacing or number > 2):
            found[f"CTYPE{number}"] = axis.name.upper()
        if spacing:
            found |= {f"CRPIX{number}": 1.0, f"CDELT{number}": spacing, f"CUNIT{number}": unit}
    return found


def lacking_names(spec: Spec, values: Values) -> dict[str, str]:
    """For axes that the image has gained, as by a file for each channel, unless the WCS has a fixed count."""
    return {
        f"CTYPE{number}": axis.name.upper()
        for number, axis in enumerate(reversed(spec.stack), 3)
        if axis.name
        and _fits_a_card(axis.name)
        and not (values.text(f"CTYPE{number}") or values.has("WCSAXES"))
    }


def _fits_a_card(text: str) -> bool:
    return text.isascii() and text.isprintable()
