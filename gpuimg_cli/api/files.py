"""Files to arrays, and back."""

from __future__ import annotations

import logging
import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .. import backends, formats, settings
from ..engine.output import losses
from ..errors import UsageError, for_python
from ..model import Plane, Spec
from ..operation import Param
from ..params import Choice, Integer

if TYPE_CHECKING:
    from numpy.typing import NDArray

_log = logging.getLogger("gpuimg")


def _hdu(value: Any) -> str:
    """As the command line spells it."""
    parts = value if isinstance(value, tuple) else (value,)
    if not all(isinstance(part, str) or hasattr(part, "__index__") for part in parts):
        raise ValueError('a number, a name, or a name and a version such as ("SCI", 2)')
    return ",".join(map(str, parts))


_HDU = Param("hdu", _hdu, None, "")
_SERIES = Param("series", Integer(0), None, "")
_MAX_PIXELS = Param("max_pixels", Integer(1, 2**63), formats.DEFAULT_MAX_PIXELS, "")
_RENDER = Param("render", Choice(("auto", "raw")), "auto", "")


@for_python
def read(
    path: str | os.PathLike[str],
    *,
    max_pixels: int = formats.DEFAULT_MAX_PIXELS,
    hdu: int | str | tuple[str, int] | None = None,
    series: int | None = None,
) -> NDArray[Any]:
    """A file's pixels, upright, at their own depth: (height, width), or (height, width, channels) as RGB.

    The planes of a stack come along leading axes. A folder gives its DICOM series, as (z, y, x).
    What is left unread is logged as a warning.

    max_pixels: A file with more pixels is refused before it is decoded.
    hdu: Which image of a FITS file, such as 2, "SCI" or ("SCI", 2). By default its first.
    series: Which position or scene of a file, or which series of a folder, from 0.
    """
    file = formats.inspect_any(_path(path), _MAX_PIXELS.check(max_pixels), *_part(hdu, series))
    pixels = formats.as_array(file, file.path)
    _tell(path, file.notices)
    return pixels


@for_python
def describe(
    path: str | os.PathLike[str], *, hdu: int | str | tuple[str, int] | None = None, series: int | None = None
) -> dict[str, Any]:
    """What a file's header says of the array that `read` gives, as a dict.

    It has format, series (how many), shape and dtype; axes, spacing and units, with an item for each axis;
    and channel_names, samples, alpha, labels, no_data, world, profile and made_by.
    """
    return formats.description(_path(path), *_part(hdu, series))


def _part(hdu: Any, series: Any) -> tuple[str | None, int | None]:
    if hdu is not None and series is not None:
        raise UsageError("hdu and series both pick an image of the file. Give one of the two.")
    return _HDU.check(hdu), _SERIES.check(series)


def read_layer(path: str) -> NDArray[Any]:
    """The file that a step of a chain names. A palette gives its indices, and no data is 0."""
    file = formats.inspect(Path(path), formats.DEFAULT_MAX_PIXELS)
    if file.spec.planes > 1:
        raise UsageError(
            f"{path}: it has {file.spec.planes} planes, and the image has one; name a file of one"
        )
    (pixels,), voids = file.planes(indices=True), file.spec.no_data_in_band
    _tell(path, file.notices)
    return pixels * ((pixels < voids[0]) | (voids[1] < pixels)) if voids else pixels


@for_python
def write(
    path: str | os.PathLike[str],
    image: Any,
    *,
    render: str = "auto",
    like: str | os.PathLike[str] | None = None,
    series: int | None = None,
    quality: int | None = None,
    chroma: int | None = None,
    compression: str | None = None,
) -> None:
    """Store an image in the format of the path's extension. A data format such as TIFF gets the exact values.

    A picture format gets those too where it holds the type. An array of three or more axes whose last is
    longer than 4 is a stack.

    render: "auto" stretches other values to 8 bits, and logs a warning. "raw" stores them exactly or refuses.
    like: The file or folder that the image was read from. The output takes its axes, sizes, names and place.
    series: Which of the images of `like`, as for `read`.
    quality: Of a JPEG, from 1 to 100. The default is 95.
    chroma: A JPEG keeps colour at half the resolution (420, the default), or in full (444).
    compression: Of a TIFF: "deflate", which is the default, "none" or "zstd".
    """
    from ..render import render as rendered
    from .arrays import on_host

    file, mode, array = _path(path), _RENDER.check(render), on_host(image)
    spec = _spec(array) if like is None else _spec_like(array, like, _SERIES.check(series))
    chosen = settings.checked(quality=quality, chroma=chroma, compression=compression)
    settings.refuse_unused(chosen, [formats.for_name(file)])
    planes = list(array.reshape(-1, *spec.plane_shape))
    if (format := formats.for_name(file)) and len(planes) == 1:
        with backends.choose("multicore").stream() as stream:
            plane = Plane(planes[0], voids=spec.no_data_in_band)
            shown = rendered(stream, plane, plane, mode, format, spec.display)
            planes = [stream.download(shown.pixels)]
        _tell(path, shown.notices)
    _tell(path, losses(spec, format) if format and like is not None else ())
    care = formats.atomic.Care()
    with formats.atomic.caring({file: care}), formats.writer(file, spec, "write", chosen) as add:
        for pixels in planes:
            add(pixels)
    if care.backup:
        _tell(path, [f"the old one was not gpuimg's alone, so it is kept as {care.backup}"])


def _spec(array: NDArray[Any]) -> Spec:
    from ..arrays import split_shape

    leading, shape = split_shape(array.shape)
    return formats.spec_of(shape, array.dtype.name, leading)


def _spec_like(array: NDArray[Any], path: Any, series: int | None) -> Spec:
    """The array is the file's whole stack, or what is left once its first axes have been indexed."""
    if not isinstance(path, str | os.PathLike):
        raise UsageError(f"like takes a file's path, not {type(path).__name__}.")
    model, dtype = formats.inspect_any(Path(path), 2**63, None, series).spec, array.dtype.name
    lengths = tuple(axis.length for axis in model.axes)
    for dropped in range(len(model.stack) + 1):
        kept = lengths[dropped:]
        if array.shape[: len(kept)] == kept and array.shape[len(kept) :] in ((), (1,), (2,), (3,), (4,)):
            break
    else:
        raise UsageError(
            f"The image has the shape {array.shape}, and {path} has {model.shape}. "
            "like needs the file's shape, or that of a part along its first axes."
        )
    spec = model
    for _ in range(dropped):
        spec = spec.without(0)
    if dtype != model.dtype:
        spec, voids = spec.derived(dtype), model.no_data_in_band
        if voids and array.dtype.kind == "f" and ((voids[0] <= array) & (array <= voids[1])).any():
            spec = replace(spec, no_data=voids)  # it still has the file's value there
    return spec.holding(array.shape[len(spec.stack) :], dtype)


def _tell(path: object, notices: Iterable[str]) -> None:
    for notice in notices:
        _log.warning("%s: %s", path, notice)


def _path(path: Any) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise UsageError(f"The first argument is a file's path, not {type(path).__name__}.")
    return Path(path)
