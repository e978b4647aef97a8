"""The functions that compute: one made from each operation, `run` and `measure`."""

import functools
import inspect
from collections.abc import Callable, Sequence
from typing import Any

from .. import chain
from ..errors import UsageError
from ..model import Plane
from ..operation import Operation, Step
from ..ops import OPERATIONS
from ..ops.window import WINDOW
from .files import read_layer
from .wording import in_pythons_words, reworded

_BACKEND_HELP = '"auto", "cuda", "multicore" or "python". By default GPUIMG_BACKEND, else "auto".'
_WINDOW_HELP = 'First map (center, width), or with "auto" the full range of values, to uint8.'

_parse = functools.lru_cache(maxsize=64)(chain.parse)


def run(image: Any, steps: str, *, window: Any = None, backend: str | None = None) -> Any:
    """Apply a chain of steps, written as on the command line: "median | label --min-area 15".

    The image stays on the backend from the first step to the last. A step's --markers or --mask names a file.
    """
    if not isinstance(steps, str):
        raise UsageError(f"steps takes text, such as 'median --size 5 | label', not {type(steps).__name__}.")
    with in_pythons_words(("window",)):
        first = chain.windowed(window)
    parsed = _parse(steps)
    files = {repr(path): read_layer(path) for step in parsed for path in step.layers.values()}
    with in_pythons_words(("backend",)):
        return _apply(image, first + parsed, files, lambda _, path: repr(path), backend)


def measure(labels: Any, intensities: Any = None, *, backend: str | None = None) -> dict[str, Any]:
    """A table with a row for each label, as a dict of NumPy columns.

    The columns are label, area, x, y, width, height, centroid_x, centroid_y and touches_border. With
    intensities there are weighted_x, weighted_y, mean, min, max and sum too.

    labels: Whole numbers, with 0 for the background.
    intensities: An image of the same height and width, whose grey is measured.
    """
    from ..ops.measure import measure as measured
    from .workspace import workspace

    arrays = {"labels": labels} | ({} if intensities is None else {"intensities": intensities})
    with in_pythons_words(("backend",)), workspace(backend, arrays) as space:
        columns = measured(space.stream, Plane(space.images["labels"]), space.images.get("intensities"))
        space.stream.wait()
        return columns()


def _function(operation: Operation) -> Callable[..., Any]:
    keywords = {param.name: param.default for param in (*operation.params, WINDOW)} | {"backend": None}

    def call(image: Any, *, backend: str | None = None, **given: Any) -> Any:
        with in_pythons_words(keywords):
            if not given.keys() <= keywords.keys():
                stray = min(given.keys() - keywords.keys())
                way_out = chain.did_you_mean(stray, keywords) or f" It takes {', '.join(keywords)}."
                raise UsageError(f"{operation.identifier} has no parameter {stray!r}.{way_out}")
            steps = chain.steps_of(operation, **given)
            return _apply(image, steps, steps[-1].layers, lambda name, _: name, backend)

    parameters = [inspect.Parameter("image", inspect.Parameter.POSITIONAL_OR_KEYWORD)]
    for name, default in keywords.items():
        parameters.append(inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default))
    vars(call)["__signature__"] = inspect.Signature(parameters)
    call.__module__ = __package__.rpartition(".")[0]
    call.__name__ = call.__qualname__ = operation.identifier
    lines = [f"{param.name}: {param.help}" for param in operation.params]
    lines += [f"window: {_WINDOW_HELP}", f"backend: {_BACKEND_HELP}"]
    call.__doc__ = reworded("\n".join([operation.help, *lines]), keywords)
    return call


def _apply(
    image: Any,
    steps: Sequence[Step],
    layers: dict[str, Any],
    key: Callable[[str, Any], str],
    backend: str | None,
) -> Any:
    """`key(parameter, value)` finds a step's layer among `layers`."""
    from .workspace import workspace

    with workspace(backend, {"image": image} | layers) as space:
        result = Plane(space.images["image"])
        for step in steps:
            if layers:
                step = step.given(
                    **{name: space.images[key(name, each)] for name, each in step.layers.items()}
                )
            result = step.apply(space.stream, result)
        return space.result(result.pixels, keep_lone_channel=result.kind == "values")


FUNCTIONS = {operation.identifier: _function(operation) for operation in OPERATIONS.values()}
