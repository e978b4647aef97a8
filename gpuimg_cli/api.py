"""The Python functions: `read`, `write`, and one made from each operation."""

from __future__ import annotations

import inspect
import logging
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import backends, formats
from .errors import GpuimgError, UsageError
from .operation import Operation, Param, Result
from .ops import OPERATIONS
from .params import Choice, Integer

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import ArrayLike

_log = logging.getLogger("gpuimg")

_MAX_PIXELS = Param("max_pixels", Integer(1, 2**63), formats.DEFAULT_MAX_PIXELS, "")
_RENDER = Param("render", Choice(("auto", "raw")), "auto", "")


@contextmanager
def _in_pythons_words() -> Iterator[None]:
    """An error that would name the option --min-area names the keyword min_area."""
    try:
        yield
    except GpuimgError as error:
        error.args = (re.sub(r"(?<!\S)--([a-z-]+)", lambda option: option[1].replace("-", "_"), str(error)),)
        raise


@_in_pythons_words()
def read(path: str | os.PathLike[str], *, max_pixels: int = formats.DEFAULT_MAX_PIXELS) -> np.ndarray:
    """A file's pixels, upright, at their own depth: (height, width), or (height, width, channels) as RGB.

    The planes of a stack come along leading axes. What is left unread is logged as a warning.
    """
    stack = formats.inspect(_path(path), _MAX_PIXELS.check(max_pixels)).decode()
    for notice in stack.notices:
        _log.warning("%s: %s", path, notice)
    return stack.array()


@_in_pythons_words()
def write(path: str | os.PathLike[str], image: ArrayLike, *, render: str = "auto") -> None:
    """Store an image in the format of the path's extension. TIFF and NPY get the exact values.

    A picture format gets those too where it holds the type. Other values are stretched to 8 bits, which is
    logged as a warning; with `render="raw"` they are stored exactly or refused. An array of three or more
    axes whose last is longer than 4 is a stack.
    """
    from .arrays import split_shape
    from .render import render as rendered

    file, array, mode = _path(path), _as_array(image), _RENDER.check(render)
    leading, shape = split_shape(array.shape)
    planes = list(array.reshape(-1, *shape))
    if (format := formats.for_suffix(file.suffix)) and len(planes) == 1:
        with backends.choose("multicore").stream() as stream:
            shown = rendered(stream, planes[0], Result(planes[0]), mode, format)
            planes = [stream.download(shown.image)]
        for notice in shown.notices:
            _log.warning("%s: %s", path, notice)
    formats.write(file, formats.Stack(planes, leading))


def _function(operation: Operation) -> Callable[..., np.ndarray]:
    @_in_pythons_words()
    def call(image: ArrayLike, *, backend: str | None = None, **given: Any) -> np.ndarray:
        step, array = operation.step(**given), _as_array(image)
        with backends.choose(backend).stream() as stream:
            result = step.apply(stream, Result(stream.upload(_one_plane(array))))
            pixels = stream.download(result.image, pooled=False)
        return pixels[..., None] if array.shape[2:] == (1,) and result.kind == "values" else pixels

    keywords = {param.name: param.default for param in operation.params} | {"backend": None}
    parameters = [inspect.Parameter("image", inspect.Parameter.POSITIONAL_OR_KEYWORD)]
    for name, default in keywords.items():
        parameters.append(inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default))
    vars(call)["__signature__"] = inspect.Signature(parameters)
    call.__module__ = __package__
    call.__name__ = call.__qualname__ = operation.identifier
    lines = [f"{param.name}: {param.help}" for param in operation.params]
    lines += ['backend: "auto", "cuda", "multicore" or "python". By default GPUIMG_BACKEND, else "auto".']
    call.__doc__ = "\n".join([operation.help, *lines])
    return call


def _path(path: Any) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise UsageError(f"The first argument is a file's path, not {type(path).__name__}.")
    return Path(path)


def _as_array(image: Any) -> np.ndarray:
    """Contiguous, aligned and of a working type."""
    import numpy as np

    from .arrays import supported

    if isinstance(image, str | os.PathLike):
        raise UsageError("The image is an array, not a path. Get one from gpuimg_cli.read(path).")
    if hasattr(image, "__cuda_array_interface__"):
        raise UsageError("The image is on a GPU. Pass it as a NumPy array.")
    if np.ma.is_masked(image):
        raise UsageError("The array's mask would be lost. Pass image.filled(numpy.nan), in a float type.")
    try:
        array = np.asarray(image)
    except ValueError as error:
        raise UsageError(f"The image is not an array: {error}") from None
    if array.ndim < 2 or array.size == 0:
        raise UsageError(f"An image has a height and a width of 1 or more, not the shape {array.shape}.")
    array = np.require(supported(array), requirements=("C", "A"))
    return array.view(np.uint8) != 0 if array.dtype == bool else array  # Pillow's True is 255


def _one_plane(array: np.ndarray) -> np.ndarray:
    from .arrays import check_size

    if array.ndim > 3 or array.shape[2:] > (4,):
        raise UsageError(
            f"An image is (height, width) or (height, width, 1 to 4 channels), not {array.shape}. "
            "Pass the planes of a stack one at a time."
        )
    check_size(array.shape)
    return array[..., 0] if array.shape[2:] == (1,) else array


FUNCTIONS = {operation.identifier: _function(operation) for operation in OPERATIONS.values()}
