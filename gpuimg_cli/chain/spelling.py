"""A chain as a user would type it, less the values that are the default. FILE stands for any path."""

import shlex
from collections.abc import Iterator
from typing import Any

from ..ops import window
from ..params import flag, layer
from .links import INPUT, Chain, File, Link, Ref


def spell(chain: Chain, ref: Ref) -> str:
    """The statements that make this image."""
    needed = {ref}
    for number, link in reversed(list(enumerate(chain.links))):
        needed.update(link.refs if number in needed else ())
    names = {each: name for name, each in reversed(chain.names) if isinstance(each, int)}
    earlier = sorted(each for each in names if each in needed and each != ref)
    lines = [f"{names[each]} = {_statement(chain, each, names)}" for each in earlier]
    return "; ".join([*lines, _statement(chain, ref, names)])


def _statement(chain: Chain, ref: Ref, names: dict[int, str]) -> str:
    parts: list[list[str]] = []
    while isinstance(ref, int) and not (parts and ref in names):
        link = chain.links[ref]
        if link.step.operation is window.OPERATION:  # it is an option of the step after it
            parts = parts or [["convert"]]
            parts[-1][1:1] = _options(link)
        else:
            parts.append([link.step.operation.name, *_options(link)])
        ref = link.source
    first = [] if ref == INPUT else [names[ref] if isinstance(ref, int) else str(ref)]
    return " | ".join([*first, *map(shlex.join, reversed(parts))]) or "convert"


def _options(link: Link) -> Iterator[str]:
    values, further = dict(link.step.values), dict(link.further)
    for param in link.step.operation.params:
        if (value := values[param.name]) != param.check(param.default):
            value = "FILE" if param.kind is layer and isinstance(further[value], File) else value
            for item in value if param.repeats else [value]:
                yield from [param.option] if param.kind is flag else [param.option, _spelled(item)]


def _spelled(value: Any) -> str:
    if isinstance(value, tuple):
        return ",".join(map(_spelled, value))
    return repr(value).removesuffix(".0") if isinstance(value, float) else str(value)
