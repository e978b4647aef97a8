"""Messages are written for the command line. Here their options become keywords."""

import re
from collections.abc import Collection
from types import TracebackType

from ..errors import GpuimgError

_QUOTED = r"""(?<!\w)(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""
_WORDS = "auto|cuda|multicore|python|raw|otsu"
_OPTION = rf"(?<![\w-])--(?P<name>[a-z]+(?:-[a-z]+)*)(?: (?P<word>{_WORDS})\b)?"


class PythonsWords:
    """In its block an error that would name --min-area names min_area, if that is one of the `keywords`.

    The user's own text stays as it is: what a message quotes, and the `path`.
    """

    def __init__(self, keywords: Collection[str], path: object = None) -> None:
        self._keywords = keywords
        self._path = path

    def __call__(self, message: str) -> str:
        own = _QUOTED if self._path is None else f"{re.escape(str(self._path))}(?=[: ])|{_QUOTED}"
        return re.sub(f"{own}|{_OPTION}", self._reworded, message)

    def _reworded(self, found: re.Match[str]) -> str:
        keyword = (found["name"] or "").replace("-", "_")
        if keyword not in self._keywords:
            return found[0]
        return f'{keyword}="{found["word"]}"' if found["word"] else keyword

    def __enter__(self) -> "PythonsWords":
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: TracebackType | None) -> None:
        if isinstance(error, GpuimgError):
            error.args = (self(str(error)),)
