"""Lets the command line show how far the python backend's loops have come within one image."""

from collections.abc import Callable, Iterable
from contextvars import ContextVar

watcher: ContextVar[Callable[[range], Iterable[int]]] = ContextVar("watcher", default=iter)


def rows(height: int) -> Iterable[int]:
    """`range(height)`, for the outer loop of a pass over an image."""
    return watcher.get()(range(height))
