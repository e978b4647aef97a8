"""The names of an image's channels."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from ..errors import UsageError
from ..model import Spec
from ..ops.combine import FRAMES

_COLOURS = ("red", "green", "blue")
_NUMBERED = re.compile(r"c(0|[1-9][0-9]*)")


class Channel(NamedTuple):
    number: int
    #: The axis of the stack that it lies along. None for a sample of each pixel.
    axis: int | None


def is_standard(name: str) -> bool:
    """Whether a file may have this channel without naming it."""
    return name in (*_COLOURS, "alpha") or bool(_NUMBERED.fullmatch(name))


def axis_of(spec: Spec) -> int | None:
    found = (index for index, axis in enumerate(spec.stack) if axis.name == "channel")
    return next((index for index in found if spec.stack[index].length > 1 or spec.colours == 1), None)


def with_axis(spec: Spec) -> Spec:
    """For a job that asks for channels. A grey stack's only axis that is neither z nor time has them."""
    found = [axis for axis in spec.stack if axis.length > 1 and axis.name not in ("z", "time", FRAMES)]
    if axis_of(spec) is not None or spec.colours > 1 or len(found) != 1:
        return spec
    axes = (replace(axis, name="channel") if axis is found[0] else axis for axis in spec.axes)
    return replace(spec, axes=tuple(axes))


def titles(spec: Spec, given: Sequence[str] = ()) -> list[str]:
    """A name for each channel: the user's, else the file's own, else its number. Alpha is none of them."""
    axis = axis_of(spec)
    count = spec.colours + spec.extra if axis is None else spec.stack[axis].length
    if given and len(given) != count:
        raise UsageError(
            f"it has {count} channel{'s' * (count != 1)}, and --channel-names has {len(given)}; "
            "give a name for each"
        )
    own = given or _own_names(spec)
    return list(own) if len({*own} - {""}) == count else [f"c{number}" for number in range(count)]


def by_name(spec: Spec, given: Sequence[str] = ()) -> dict[str, Channel]:
    """Where two channels claim a name, the user's word counts before the file's, and that before a number."""
    axis = axis_of(spec)
    samples = [*_COLOURS] if spec.colours == 3 else []
    found = {name: Channel(number, None) for number, name in enumerate(samples)}
    found |= {"alpha": Channel(spec.samples - 1, None)} if spec.alpha else {}
    count = spec.samples if axis is None else spec.stack[axis].length
    found |= {f"c{number}": Channel(number, axis) for number in range(count)}
    own = _own_names(spec)
    for names in own, titles(spec, given) if given else ():
        found |= {name: Channel(names.index(name), axis) for name in names[:count] if name}
    return found


def _own_names(spec: Spec) -> list[str]:
    return [re.sub(r"\W", "_", name.lower()) for name in spec.channel_names]
