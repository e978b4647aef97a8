"""Messages are written for the command line. Here their options become keywords."""

import functools
import logging
import re
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from ..errors import GpuimgError, in_python

_QUOTED = r"""(?<!\w)(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""
_WORDS = "auto|cuda|multicore|python|raw|otsu"
_OPTION = rf"(?<![\w-])--(?P<name>[a-z]+(?:-[a-z]+)*)(?: (?P<word>{_WORDS})\b)?"
#: Ways out that only a command has.
_REPLACED = {", or lower --jobs": "", "its folder, with --recursive": "one of the files that it lists"}

_words: ContextVar[Callable[[str], str] | None] = ContextVar("words", default=None)


def reworded(message: str, keywords: Collection[str], path: object = None) -> str:
    """With min_area for --min-area, if that is one of the `keywords`.

    The user's own text stays as it is: what the message quotes, and the `path`.
    """

    def keyword_for(found: re.Match[str]) -> str:
        keyword = (found["name"] or "").replace("-", "_")
        if keyword not in keywords:
            return _REPLACED.get(found[0], found[0])
        return f'{keyword}="{found["word"]}"' if found["word"] else keyword

    own = _QUOTED if path is None else f"{re.escape(str(path))}(?=[: ])|{_QUOTED}"
    return re.sub("|".join([own, *_REPLACED, _OPTION]), keyword_for, message)


@contextmanager
def in_pythons_words(keywords: Collection[str], path: object = None) -> Iterator[None]:
    """What the block raises or logs is `reworded`."""
    words = functools.partial(reworded, keywords=keywords, path=path)
    before, speaking = _words.set(words), in_python.set(True)
    try:
        yield
    except GpuimgError as error:
        error.args = (words(str(error)),)
        raise
    finally:
        _words.reset(before)
        in_python.reset(speaking)


def _reword_record(record: logging.LogRecord) -> bool:
    if words := _words.get():
        record.msg, record.args = words(record.getMessage()), ()
    return True


logging.getLogger("gpuimg").addFilter(_reword_record)
