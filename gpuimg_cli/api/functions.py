"""The functions that compute: one made from each operation, `run` and `measure`."""

import functools
import inspect
import pickle
from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any

from .. import chain
from ..engine import Node, chained, layers, measuring
from ..errors import UsageError, did_you_mean, for_python, in_python
from ..operation import Operation, Param, Step
from ..ops import OPERATIONS
from ..ops.window import WINDOW
from ..params import flag, layer
from .files import read_layer

#: What every function takes after its own parameters: the default, and the help.
_SHARED: dict[str, tuple[Any, str]] = {
    "window": (None, 'First map (center, width), or with "auto" the full range of values, to uint8.'),
    "backend": (None, '"auto", "cuda", "multicore" or "python". By default GPUIMG_BACKEND, else "auto".'),
    "out": (
        None,
        "An array of the result's shape and type, where the image lies. It is filled and returned.",
    ),
    "wait": (
        True,
        "With False, a call on a GPU array returns once its work is queued on the current stream.",
    ),
}
_WAIT = Param("wait", flag, True, "")


class _Chain:
    """Checked steps, as a recipe for `calls`. Their layers are the names of further arrays."""

    def __init__(self, steps: Sequence[Step]) -> None:
        self.steps = steps
        self.layers = layers.paths(steps)

    def __call__(self, sources: dict[str, Node]) -> Node:
        image, *further = sources.values()
        return chained(self.steps, image, dict(zip(self.layers, further, strict=True)))[-1]


def _remembered(check: Callable[..., _Chain]) -> Callable[..., _Chain]:
    """The key is the arguments' pickle. Unlike a hash, it takes lists, and tells 0.0 from -0.0."""
    known: dict[bytes, _Chain] = {}

    def recall(*arguments: Any) -> _Chain:
        try:
            key = pickle.dumps(arguments)
        except Exception:  # no parameter takes such a value, as the check will say
            return check(*arguments)
        if found := known.get(key):
            return found
        if len(known) >= 256:
            known.clear()
        return known.setdefault(key, check(*arguments))

    return recall


@functools.cache
def _calls() -> ModuleType:
    """It needs NumPy."""
    from . import calls

    return calls


@_remembered
def _parsed(steps: Any, window: Any) -> _Chain:
    if not isinstance(steps, str):
        raise UsageError(f"steps takes text, such as 'median --size 5 | label', not {type(steps).__name__}.")
    first = chain.windowed(window)
    speaking = in_python.set(False)  # a chain is in the command line's words
    try:
        return _Chain(first + chain.parse(steps))
    finally:
        in_python.reset(speaking)


@for_python
def run(
    image: Any,
    steps: str,
    *,
    window: Any = None,
    backend: str | None = None,
    out: Any = None,
    wait: bool = True,
) -> Any:
    """Apply a chain of steps, written as on the command line: "median | label --min-area 15".

    The image stays on the backend from the first step to the last. A step's --markers or --mask names a file.
    """
    parsed = _parsed(steps, window)
    arrays = {"image": image} | {repr(path): read_layer(path) for path in parsed.layers}
    return _calls().image_from(parsed, arrays, backend, out, _checked(wait))


@for_python
def measure(labels: Any, intensities: Any = None, *, backend: str | None = None) -> dict[str, Any]:
    """A table with a row for each label, as a dict of NumPy columns.

    The columns are label, area, x, y, width, height, centroid_x, centroid_y and touches_border. With
    intensities there are weighted_x, weighted_y, mean, min, max and sum too.

    labels: Whole numbers, with 0 for the background.
    intensities: An image of the same height and width, whose grey is measured.
    """
    arrays = {"labels": labels} | ({} if intensities is None else {"intensities": intensities})
    return _calls().table_from(_measuring, arrays, backend)


def _measuring(sources: dict[str, Node]) -> Node:
    return measuring.table(sources["labels"], sources.get("intensities"))


def _checked(wait: Any) -> bool:
    return wait if type(wait) is bool else _WAIT.check(wait)


def _function(operation: Operation) -> Callable[..., Any]:
    keywords = {param.name: (param.default, param.help) for param in operation.params} | _SHARED
    further = [param.name for param in operation.params if param.kind is layer]

    @_remembered
    def checked(given: dict[str, Any]) -> _Chain:
        if strays := given.keys() - keywords.keys():
            way_out = did_you_mean(min(strays), keywords) or f" It takes {', '.join(keywords)}."
            raise UsageError(f"{operation.identifier} has no parameter {min(strays)!r}.{way_out}")
        return _Chain(chain.steps_of(operation, **given))

    def call(
        image: Any, *, backend: str | None = None, out: Any = None, wait: bool = True, **given: Any
    ) -> Any:
        arrays = {"image": image}
        for name in further:
            if given.get(name) is not None:
                arrays[name], given[name] = given[name], name
        return _calls().image_from(checked(given), arrays, backend, out, _checked(wait))

    parameters = [inspect.Parameter("image", inspect.Parameter.POSITIONAL_OR_KEYWORD)]
    for name, (default, _) in keywords.items():
        parameters.append(inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default))
    vars(call)["__signature__"] = inspect.Signature(parameters)
    call.__module__ = __package__.rpartition(".")[0]
    call.__name__ = call.__qualname__ = operation.identifier
    call.__doc__ = "\n".join([operation.help, *(f"{name}: {help}" for name, (_, help) in keywords.items())])
    for param in (*operation.params, WINDOW):
        call.__doc__ = call.__doc__.replace(param.option, param.name)
    return for_python(call)


FUNCTIONS = {operation.identifier: _function(operation) for operation in OPERATIONS.values()}
