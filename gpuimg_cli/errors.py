"""The errors that gpuimg raises. Each message names the cause and the way out, in a line or two."""

import functools
from collections.abc import Callable, Iterable
from contextvars import ContextVar
from typing import Any, TypeVar, cast

_Function = TypeVar("_Function", bound=Callable[..., Any])


class GpuimgError(Exception):
    """The base of every error that gpuimg raises on purpose."""


class UsageError(GpuimgError, ValueError):
    """A parameter, an array or a combination of paths cannot be used."""


class FileError(GpuimgError):
    """A file cannot be read or written. The message starts with its path."""


class BackendError(GpuimgError):
    """A backend cannot run here, or has failed."""


class OutOfMemory(BackendError):
    """Unlike the card's other errors, this one leaves it fit for a smaller image."""


#: Whether messages are for a caller in Python, who writes `min_area` for `--min-area`.
in_python: ContextVar[bool] = ContextVar("in_python", default=False)


def for_python(function: _Function) -> _Function:
    """Marks a public function: what it raises or logs is worded for its caller."""

    @functools.wraps(function)
    def speaking(*arguments: Any, **keywords: Any) -> Any:
        before = in_python.set(True)
        try:
            return function(*arguments, **keywords)
        finally:
            in_python.reset(before)

    return cast(_Function, speaking)


def option(name: str, value: str = "") -> str:
    """A parameter, with a value if one is given, as the reader of a message would write it."""
    if in_python.get():
        return f'{name}="{value}"' if value else name
    return f"--{name.replace('_', '-')} {value}".rstrip()


def volume_option() -> str:
    return "volume=True" if in_python.get() else "--3d"


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A question that offers the nearest known word, with a space before it. Empty if none is near."""
    import difflib

    # Dashes that all options share would make any two look alike.
    bare = {name.lstrip("-"): name for name in known}
    typed = word.lstrip("-").lower()
    near = difflib.get_close_matches(typed, bare, 1) or [name for name in bare if name.startswith(typed)]
    return f" Did you mean {bare[near[0]]}?" if typed and near else ""
