"""What an operation is. Its command, function, reference page and conformance tests follow from this."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from .errors import UsageError
from .params import Choice, flag, layer

if TYPE_CHECKING:
    from .backends.base import Stream
    from .model import Array, Plane


@dataclass(frozen=True)
class Param:
    name: str
    kind: Callable[[Any], Any]
    default: Any
    help: str
    metavar: str | None = None
    #: Whether the option may be given several times. The value is then a tuple.
    repeats: bool = False

    @property
    def option(self) -> str:
        return "--" + self.name.replace("_", "-")

    def check(self, value: Any) -> Any:
        if value is None and self.default is None:
            return None
        if self.repeats:
            return tuple(self._check_one(item) for item in _repeated(value))
        return self._check_one(value)

    def _check_one(self, value: Any) -> Any:
        if isinstance(value, bool) and self.kind is not flag:
            raise UsageError(f"{self.option} takes a value, not {value}.")
        try:
            return self.kind(value)
        except ValueError as error:
            raise UsageError(f"{self.option} must be {error}, not {value!r}.") from None


def _repeated(value: Any) -> list[Any]:
    """The items of a repeating parameter, which Python callers may give bare: `ring=(100, 5)`."""
    if isinstance(value, str) or not hasattr(value, "__len__") or getattr(value, "ndim", 1) == 0:
        return [value]
    return list(value) if all(hasattr(item, "__len__") for item in value) else [value]


@dataclass(frozen=True)
class Operation:
    name: str
    #: A one-line summary, then paragraphs that fix the result.
    help: str
    params: tuple[Param, ...]
    #: apply(stream, source: Plane, **params) -> Plane
    apply: Callable[..., Plane]
    #: Takes the place of `apply` when the result is only to be looked at.
    preview: Callable[..., Plane] | None = None
    #: validate(**params) raises UsageError for values that are wrong only together.
    validate: Callable[..., None] | None = None
    #: Whether the result is labels, not intensities.
    labels: bool = False
    #: draws(**params) says whether it only draws over its input. It then draws on the finished picture, so
    #: that its white is the picture's and does not upset the stretch.
    draws: Callable[..., bool] | None = None
    #: covers(stream, source: Plane, **params) gives the bool image of the pixels that a summary is about.
    covers: Callable[..., Array] | None = None
    #: Whether its values mean what its input's do, so that a DICOM file's window still shows them.
    same_scale: bool = False
    #: What follows the command's name in the example of its help.
    example: str = "in.png out.png"

    @property
    def identifier(self) -> str:
        """The name of its function and of its folder."""
        return self.name.replace("-", "_")

    def step(self, **given: Any) -> Step:
        """This operation with checked parameters, and the defaults for those not given."""
        values = {param.name: param.check(given.pop(param.name, param.default)) for param in self.params}
        if given:
            raise UsageError(f"{self.name} has no parameter {min(given)!r}; it takes {', '.join(values)}.")
        if self.validate:
            self.validate(**values)
        return Step(self, tuple(values.items()))


@dataclass(frozen=True)
class Step:
    operation: Operation
    values: tuple[tuple[str, Any], ...]

    @property
    def draws(self) -> bool:
        return bool(self.operation.draws and self.operation.draws(**dict(self.values)))

    @property
    def layers(self) -> dict[str, Any]:
        """The further images that it was given, by parameter: paths, or a Python caller's arrays."""
        names = {param.name for param in self.operation.params if param.kind is layer}
        return {name: value for name, value in self.values if name in names and value is not None}

    def given(self, **values: Any) -> Step:
        """With other values, unchecked. Before `apply`, each layer becomes an image on the backend so."""
        return replace(self, values=tuple((dict(self.values) | values).items()))

    def apply(self, stream: Stream, source: Plane, preview: bool = False) -> Plane:
        function = (preview and self.operation.preview) or self.operation.apply
        return function(stream, source, **dict(self.values))


CONNECTIVITY = Param(
    "connectivity", Choice((4, 8)), 8, "Pixels touch by their sides (4), or corners too (8)."
)
