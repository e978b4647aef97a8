"""From a formula's text to its words, and from a place in it to a message."""

import math
import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from ..errors import UsageError

KEYWORDS = ("and", "or", "not", "if", "else")

_TOKEN = re.compile(
    r"""(?P<number> 0[xX]\w* | \.?[0-9] (?: (?<=[0-9.])[eE][-+] | [\w.] )* )
      | (?P<name> [^\W\d]\w* )
      | (?P<symbol> \*\* | // | [<>=!]= | && | \|\| | << | >> | \S )""",
    re.VERBOSE,
)
#: A message shows so many characters on either side of the place.
_SHOWN = 36


class Token(NamedTuple):
    #: "number", "name", "symbol" or "end". A keyword is a symbol.
    kind: str
    text: str
    at: int


def tokens(text: str) -> Iterator[Token]:
    """Any text has tokens. The parser refuses those that mean nothing."""
    for found in _TOKEN.finditer(text):
        yield Token("symbol" if found[0] in KEYWORDS else str(found.lastgroup), found[0], found.start())
    yield Token("end", "", len(text.rstrip()))


def number(text: str) -> float | None:
    """The value of a number as Python writes it, or None."""
    if not text.isascii():
        return None
    try:
        return float(text if re.fullmatch(r"[0-9_]*[.eE].*", text) else int(text, 0))
    except ValueError:
        return None
    except OverflowError:
        return math.inf


def fault(text: str, at: int, message: str) -> UsageError:
    """The message, then the text around the place, then a caret under it."""
    before = ("..." if at > _SHOWN else "") + text[max(at - _SHOWN, 0) : at]
    after = text[at : at + _SHOWN] + ("..." if len(text) > at + _SHOWN else "")
    indent = " " * sum(map(_columns, printable(before)))
    return UsageError(f"{message}\n    {printable(before + after).rstrip()}\n    {indent}^")


def printable(text: str) -> str:
    return "".join(" " if each.isspace() else each if each.isprintable() else "?" for each in text)


def _columns(character: str) -> int:
    return 0 if unicodedata.combining(character) else 1 + (unicodedata.east_asian_width(character) in "WF")
