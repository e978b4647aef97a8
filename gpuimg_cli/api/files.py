"""Files to arrays, and back."""

from __future__ import annotations

import logging
import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .. import backends, formats
from ..engine import layers
from ..errors import UsageError, for_python
from ..model import Plane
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
_MAX_PIXELS = Param("max_pixels", Integer(1, 2**63), formats.DEFAULT_MAX_PIXELS, "")
_RENDER = Param("render", Choice(("auto", "raw")), "auto", "")


@for_python
def read(
    path: str | os.PathLike[str],
    *,
    max_pixels: int = formats.DEFAULT_MAX_PIXELS,
    hdu: int | str | tuple[str, int] | None = None,
) -> NDArray[Any]:
    """A file's pixels, upright, at their own depth: (height, width), or (height, width, channels) as RGB.

    The planes of a stack come along leading axes. What is left unread is logged as a warning.

    max_pixels: A file with more pixels is refused before it is decoded.
    hdu: Which image of a FITS file, such as 2, "SCI" or ("SCI", 2). By default its first.
    """
    file = formats.inspect(_path(path), _MAX_PIXELS.check(max_pixels), _HDU.check(hdu))
    pixels = file.array()
    _tell(path, file.notices)
    return pixels


def read_layer(path: str) -> NDArray[Any]:
    """The file that a step of a chain names. A palette gives its indices."""
    file = formats.inspect(Path(path), formats.DEFAULT_MAX_PIXELS)
    if file.spec.planes > 1:
        raise UsageError(
            f"{path}: it has {file.spec.planes} planes, and the image has one; name a file of one"
        )
    (pixels,) = layers.planes_of(file)
    _tell(path, file.notices)
    return pixels


@for_python
def write(path: str | os.PathLike[str], image: Any, *, render: str = "auto") -> None:
    """Store an image in the format of the path's extension. TIFF, NPY and FITS get the exact values.

    A picture format gets those too where it holds the type. An array of three or more axes whose last is
    longer than 4 is a stack.

    render: "auto" stretches other values to 8 bits, and logs a warning. "raw" stores them exactly or refuses.
    """
    from ..arrays import split_shape
    from ..render import render as rendered
    from .arrays import on_host

    file, mode, array = _path(path), _RENDER.check(render), on_host(image)
    leading, shape = split_shape(array.shape)
    planes = list(array.reshape(-1, *shape))
    if (format := formats.for_name(file)) and len(planes) == 1:
        with backends.choose("multicore").stream() as stream:
            shown = rendered(stream, Plane(planes[0]), Plane(planes[0]), mode, format)
            planes = [stream.download(shown.pixels)]
        _tell(path, shown.notices)
    with formats.writer(file, formats.spec_of(shape, array.dtype.name, leading), "write") as add:
        for plane in planes:
            add(plane)


def _tell(path: object, notices: Iterable[str]) -> None:
    for notice in notices:
        _log.warning("%s: %s", path, notice)


def _path(path: Any) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise UsageError(f"The first argument is a file's path, not {type(path).__name__}.")
    return Path(path)
