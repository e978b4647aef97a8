"""From a result to pixels that a format stores as they are: its exact values, or something to look at.

Every choice is made here. The backends only carry it out, with the same arithmetic.
"""

import importlib
from dataclasses import replace
from typing import Any

from ..backends.base import Image, Stream
from ..errors import UsageError
from ..formats import JPEG, PNG, Format
from ..operation import Result
from ..ops import statistics
from ..timing import ONCE
from .conversion import Conversion, Ramp, channels_of, colours_of

MODES = ("auto", "raw", "color", "edges", "boxes")

_DRAWINGS = {"objects": "color", "regions": "edges"}
_STRETCH = (0.005, 0.995)
_CEILINGS = {"uint16": 2**16 - 1, "uint8": 2**8 - 1}
#: Boxes take a table with a row for each number, and markers from a file may be numbered at will.
_MOST_SPARSE_LABELS = 2**24


def render(stream: Stream, source: Image, result: Result, mode: str, target: Format) -> Result:
    """`result` with an image that `target` holds, and with any notices added. `source` is the input."""
    if mode in ("auto", "raw") and not target.picture:
        return result
    if mode == "raw":
        return replace(result, image=_exact(stream, result, target))
    if mode == "auto" and result.kind == "values":
        image, notices = _picture(stream, result.image, target)
        return replace(result, image=image, notices=result.notices + notices)
    drawing = _DRAWINGS[result.kind] if mode == "auto" else mode
    return replace(result, image=_drawn(stream, source, result, drawing))


def _picture(stream: Stream, image: Image, target: Format) -> tuple[Image, tuple[str, ...]]:
    notices = []
    channels, colours = channels_of(image), colours_of(image)
    if not target.holds("uint8", channels):
        channels = 4 if target.holds("uint8", 4) else colours
        if channels == colours:
            notices.append(f"{target.name} holds no alpha, so it is left out; PNG and TIFF keep it.")
    if target.holds(image.dtype.name, channels):
        dtype = "uint8" if image.dtype == bool else image.dtype.name
        return _converted(stream, image, Conversion.exact(image, dtype, channels)), tuple(notices)
    ramp, span = _stretch(stream, image)
    notices.append(
        f"{target.name} holds no {image.dtype.name}, so {span}; {_keeper(image)} keeps the values."
    )
    alpha = Ramp.between(0, _opaque(stream, image))
    return _converted(stream, image, Conversion("uint8", channels, ramp, alpha)), tuple(notices)


def _opaque(stream: Stream, image: Image) -> int:
    """The alpha that hides all. A filter that widens the type leaves alpha on the scale of 8 or 16 bits."""
    if image.dtype.kind == "f" or channels_of(image) % 2:
        return 1
    if image.dtype == "uint16":
        return _CEILINGS["uint16"]
    highest = 2 ** (8 * image.dtype.itemsize - (image.dtype.kind == "i")) - 1
    _, greatest = statistics.value_range(stream, image, "alpha") or (0, 0)
    return min(scale for scale in (*_CEILINGS.values(), highest) if scale >= greatest)


def _stretch(stream: Stream, image: Image) -> tuple[Ramp, str]:
    """The ramp that spreads the image over 8 bits, and a clause that says what it does."""
    ends = statistics.quantiles(stream, image, _STRETCH)
    if ends is None:
        return Ramp(), "the picture shows only that no value is finite"
    low, high = ends
    if low == high:  # a few stars on a flat sky
        low, high = statistics.value_range(stream, image) or ends
    if low == high:  # one value: white if it is positive, else black
        low, high = (0, high) if high > 0 else (low, 0 if low else 1)
    return Ramp.between(low, high), f"{low:g} to {high:g} is stretched to 8 bits"


def _exact(stream: Stream, result: Result, target: Format) -> Image:
    image, channels = result.image, channels_of(result.image)
    if target == JPEG:
        raise UsageError(f"JPEG is lossy, and --render raw asks for exact values; write {_keeper(image)}.")
    if not target.holds("uint8", channels):
        raise UsageError(
            f"{target.name} holds no such alpha channel for --render raw; write {_keeper(image)}."
        )
    if target.holds(image.dtype.name, channels):
        fitting = ["uint8" if image.dtype == bool else image.dtype.name]
    else:
        fitting = _fitting_types(stream, result)
    for dtype in fitting:
        if target.holds(dtype, channels):
            return _converted(stream, image, Conversion.exact(image, dtype, channels))
    what = f"these {image.dtype.name} values" if result.kind == "values" else f"labels up to {result.count:,}"
    way_out = "PNG or TIFF" if fitting else "TIFF or NPY"
    raise UsageError(f"{target.name} cannot hold {what} for --render raw; write {way_out}.")


def _fitting_types(stream: Stream, result: Result) -> list[str]:
    """The types of picture formats that hold every value of the result, the widest first."""
    if result.image.dtype.kind == "f":
        return []
    ends = statistics.value_range(stream, result.image, "all") if result.kind == "values" else None
    least, greatest = ends or (0, result.count)
    return [dtype for dtype, ceiling in _CEILINGS.items() if least >= 0 and greatest <= ceiling]


def _keeper(image: Image) -> str:
    return "PNG or TIFF" if PNG.holds(image.dtype.name, channels_of(image)) else "TIFF"


def _drawn(stream: Stream, source: Image, result: Result, drawing: str) -> Image:
    painter, labels = _painter(stream), result.image
    if drawing == "color":
        return painter.colour(labels)
    if drawing == "edges":
        marks = painter.borders(labels)
    elif result.count <= max(_MOST_SPARSE_LABELS, labels.shape[0] * labels.shape[1]):
        marks = painter.boxes(labels, result.count)
    else:
        raise UsageError(
            f"Labels up to {result.count:,} are too high for --render boxes; use edges or color."
        )
    ramp = Ramp.exact(source) if source.dtype.itemsize == 1 else _stretch(stream, source)[0]
    picture = painter.convert(source, Conversion("uint8", 3, ramp, ramp))
    painter.ink(picture, marks)
    return picture


def _converted(stream: Stream, image: Image, conversion: Conversion) -> Image:
    if (image.dtype.name, channels_of(image)) == (conversion.dtype, conversion.channels):
        return image
    return _painter(stream).convert(image, conversion)


def _painter(stream: Stream) -> Any:
    """Rendering is not what the python backend is there to time, so both CPU backends share `host`."""
    if stream.backend_name == "cuda":
        return stream.load(__name__)
    with ONCE.measure("startup"):
        return importlib.import_module(f"{__name__}.host")
