"""What an operation is. Its command, function, reference page and conformance tests follow from this."""

from __future__ import annotations

import functools
import importlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias

from .errors import UsageError, option
from .lengths import Area, Length, Physical, Spacing
from .model import Kind, Spec
from .params import Choice, flag, layer

if TYPE_CHECKING:
    from .backends.base import Stream
    from .model import Plane

#: What a pixel of the result depends on: the input's pixels up to so many rows and columns away, its own and
#: a "reduction" of the image to a few numbers, the "whole" image, or its place in every plane of a "stack".
Reach: TypeAlias = int | Literal["reduction", "whole", "stack"]


class Param(NamedTuple):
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
            raise UsageError(f"{option(self.name)} takes a value, not {value}.")
        try:
            return self.kind(value)
        except ValueError as error:
            raise UsageError(f"{option(self.name)} must be {error}, not {value!r}.") from None


def _repeated(value: Any) -> list[Any]:
    """The items of a repeating parameter, which Python callers may give bare: `ring=(100, 5)`."""
    if isinstance(value, str) or not hasattr(value, "__len__") or getattr(value, "ndim", 1) == 0:
        return [value]
    return list(value) if all(hasattr(item, "__len__") for item in value) else [value]


@dataclass(frozen=True, eq=False)
class Operation:
    name: str
    #: A one-line summary, then paragraphs that fix the result.
    help: str
    params: tuple[Param, ...]
    #: apply(stream, source: Plane, **params) -> Plane
    apply: Callable[..., Plane]
    #: describe(spec, **params) gives the result's spec, or raises UsageError for an image that it refuses.
    describe: Callable[..., Spec]
    #: Or reach(**params), where it depends on them.
    reach: Reach | Callable[..., Reach]
    #: validate(**params) raises UsageError for values that are wrong only together.
    validate: Callable[..., None] | None = None
    #: settle(spec, **params) gives new values for the parameters that defer to the image's header.
    settle: Callable[..., dict[str, Any]] | None = None
    #: reads(**params) gives the names in its formula. As `images`, `describe` gets the specs of those that
    #: are images, and `apply` their planes. It then gets every plane as stored, and minds the voids itself.
    reads: Callable[..., tuple[str, ...]] | None = None
    #: Whether `apply` is given a volume's slices one by one. Else it gets them all, as one tall plane.
    by_slice: bool = False
    #: Whether it takes an image of whole numbers for labels.
    takes_labels: bool = False
    #: What follows the command's name in the example of its help.
    example: str = "in.png out.png"

    def __reduce__(self) -> tuple[Any, ...]:
        """By name: the process that gets it has the same registry."""
        return _named, (self.identifier,)

    @property
    def identifier(self) -> str:
        """The name of its function."""
        return self.name.replace("-", "_")

    @functools.cached_property
    def labels(self) -> bool:
        """Whether its result is labels, not intensities."""
        try:
            return self.takes_labels or self.step().describe(Spec.of_plane((1, 1), "uint8")).kind != "values"
        except UsageError:  # it needs a parameter, or a stack
            return False

    def step(self, **given: Any) -> Step:
        """This operation with checked parameters, and the defaults for those not given."""
        values = {param.name: param.check(given.pop(param.name, param.default)) for param in self.params}
        if given:
            raise UsageError(f"{self.name} has no parameter {min(given)!r}; it takes {', '.join(values)}.")
        if self.validate:
            self.validate(**values)
        return Step(self, tuple(values.items()))


def _named(identifier: str) -> Operation:
    """One that is not in the registry has a folder of its name."""
    registry = importlib.import_module(f"{__package__}.ops").OPERATIONS
    found = registry.get(identifier.replace("_", "-"))
    return found or importlib.import_module(f"{__package__}.ops.{identifier}").OPERATION


@dataclass(frozen=True)
class Step:
    operation: Operation
    values: tuple[tuple[str, Any], ...]

    @property
    def reach(self) -> Reach:
        reach = self.operation.reach
        return reach if not callable(reach) else "whole" if self.has_units else reach(**dict(self.values))

    @property
    def has_units(self) -> bool:
        return any(isinstance(value, Physical) for _, value in self.values)

    @property
    def layers(self) -> dict[str, Any]:
        """The further images that it was given, by parameter: paths, or a Python caller's arrays."""
        names = {param.name for param in self.operation.params if param.kind is layer}
        return {name: value for name, value in self.values if name in names and value is not None}

    @property
    def reads(self) -> tuple[str, ...]:
        return self.operation.reads(**dict(self.values)) if self.operation.reads else ()

    def given(self, **values: Any) -> Step:
        """With other values, unchecked. Before `apply`, each layer becomes an image on the backend so."""
        return replace(self, values=tuple((dict(self.values) | values).items()))

    def settled(self, spec: Spec) -> Step:
        """For a node's spec. Lengths and areas are then in pixels."""
        values = dict(self.values)
        for param in self.operation.params:
            if isinstance(param.kind, Length | Area | Touching) and values[param.name] is not None:
                values[param.name] = param.kind.settled(values[param.name], spec, param.name)
        settle = self.operation.settle
        return self.given(**values | (settle(spec, **values) if settle else {}))

    def describe(self, spec: Spec, images: Mapping[str, Spec] = {}) -> Spec:
        return self.operation.describe(spec, **self._arguments(images))

    def apply(self, stream: Stream, source: Plane, images: Mapping[str, Plane] = {}) -> Plane:
        return self.operation.apply(stream, source, **self._arguments(images))

    def _arguments(self, images: Mapping[str, object]) -> dict[str, Any]:
        return dict(self.values, images=images) if self.operation.reads else dict(self.values)


def filters(dtype: str | None = None) -> Callable[..., Spec]:
    """Describes a result whose values mean what the input's do. By default it keeps their type too."""

    def describe(spec: Spec, **_: Any) -> Spec:
        no_data = spec.derived(dtype).no_data if dtype else spec.no_data
        return replace(spec, dtype=dtype or spec.dtype, kind="values", no_data=no_data)

    return describe


def derives(dtype: str, kind: Kind = "values", grey: bool = False) -> Callable[..., Spec]:
    """Describes a result with values of another meaning, from each colour or from the `grey` alone."""
    return lambda spec, **_: (spec.grey() if grey else spec).derived(dtype, kind)


class Touching(Choice):
    """A kind of parameter: which pixels are neighbours. A step gets 4 for 6, and 8 for 26."""

    def settled(self, value: int, spec: Spec, name: str) -> int:
        if value in (6, 26) and not spec.volume:
            raise UsageError(f"{option(name, str(value))} is for volumes. In a plane, give 4 or 8.")
        return 4 if value in (4, 6) else 8


TOUCHING = Touching((4, 8, 6, 26))
CONNECTIVITY = Param(
    "connectivity",
    TOUCHING,
    8,
    "Connect pixels by their sides (4), or by their corners too (8). In a volume, 4 means 6 and 8 means 26.",
)
SPACING = Param(
    "spacing", Spacing.of, None, "The pixel size, such as 0.65,0.65um.  [default: from the file]", "[Z,]Y,X"
)
VOLUME = Param("volume", flag, False, "Process a Z stack as one volume, not plane by plane.")
