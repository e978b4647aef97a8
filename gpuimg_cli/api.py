"""The Python functions: `read`, `write`, and one made from each operation."""

from __future__ import annotations

import inspect
import logging
import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import backends, formats
from .errors import UsageError
from .operation import Operation, Result

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import ArrayLike

_log = logging.getLogger("gpuimg")


def read(path: str | os.PathLike[str], *, max_pixels: int = formats.DEFAULT_MAX_PIXELS) -> np.ndarray:
    """A file's pixels, upright, at their own depth: (height, width), or (height, width, channels) as RGB.

    The planes of a stack come along leading axes. What is left unread is logged as a warning.
    """
    stack = formats.inspect(Path(path), max_pixels).decode()
    for notice in stack.notices:
        _log.warning("%s: %s", path, notice)
    return stack.array()


def write(path: str | os.PathLike[str], image: ArrayLike) -> None:
    """Store an image's values in the format of the path's extension, or refuse if it cannot hold them.

    An array of three or more axes whose last is longer than 4 is a stack.
    """
    from .arrays import split_shape, supported

    array = supported(_on_host(image))
    if array.size == 0:
        raise UsageError(f"An array of shape {array.shape} has no pixels to write.")
    leading, plane = split_shape(array.shape)
    formats.write(Path(path), formats.Stack(list(array.reshape(-1, *plane)), leading))


def function(operation: Operation) -> Callable[..., np.ndarray]:
    def call(image: ArrayLike, *, backend: str | None = None, **given: Any) -> np.ndarray:
        step = operation.step(**given)
        array = _on_host(image)
        plane = _plane(array)
        with backends.choose(backend).stream() as stream:
            result = step.apply(stream, Result(stream.upload(plane)))
            pixels = stream.download(result.image, pooled=False)
        return pixels[..., None] if array.shape[2:] == (1,) and result.kind == "values" else pixels

    keyword = inspect.Parameter.KEYWORD_ONLY
    parameters = [inspect.Parameter("image", inspect.Parameter.POSITIONAL_OR_KEYWORD)]
    parameters += [
        inspect.Parameter(param.name, keyword, default=param.default) for param in operation.params
    ]
    parameters += [inspect.Parameter("backend", keyword, default=None)]
    vars(call)["__signature__"] = inspect.Signature(parameters)
    call.__module__ = __package__
    call.__name__ = call.__qualname__ = operation.name
    lines = [f"{param.name}: {param.help}" for param in operation.params]
    lines += ['backend: "auto", "cuda", "multicore" or "python". By default GPUIMG_BACKEND, else "auto".']
    call.__doc__ = "\n".join([operation.help, *lines])
    return call


def _on_host(image: Any) -> np.ndarray:
    import numpy as np

    if hasattr(image, "__cuda_array_interface__"):
        raise UsageError("The image is on a GPU. Pass it as a NumPy array.")
    if np.ma.is_masked(image):
        raise UsageError("The array's mask would be lost. Pass image.filled(numpy.nan), in a float type.")
    try:
        return np.asarray(image)
    except ValueError as error:
        raise UsageError(f"The image is not an array: {error}") from None


def _plane(array: np.ndarray) -> np.ndarray:
    """The array as the backends take it: contiguous, aligned, of a working type, with no lone channel."""
    import numpy as np

    from .arrays import check_size, supported

    if array.ndim not in (2, 3) or array.size == 0 or array.shape[2:] > (4,):
        raise UsageError(
            f"An image is (height, width) or (height, width, 1 to 4 channels), not {array.shape}. "
            "Pass the planes of a stack one at a time."
        )
    check_size(array.shape)
    plane = np.require(
        supported(array[..., 0] if array.shape[2:] == (1,) else array), requirements=("C", "A")
    )
    return plane.view(np.uint8) != 0 if plane.dtype == bool else plane  # Pillow's True is 255
