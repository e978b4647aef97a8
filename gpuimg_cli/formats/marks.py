"""The mark by which gpuimg knows its own outputs from a user's originals. It never has a path in it."""

from __future__ import annotations

import re
from typing import NamedTuple

_TEXT = re.compile(r"gpuimg(?: (\d[\w.+]*)(?:: (.*))?)?", re.DOTALL)


class Mark(NamedTuple):
    """A format with no room for text has only a sign, which gives a mark with neither part."""

    version: str = ""
    #: As `chain.spell` gives them, or "write" for an array from Python.
    steps: str = ""

    @classmethod
    def of(cls, steps: str) -> Mark:
        """For a file that is written now."""
        from .. import __version__

        return cls(__version__, steps)

    @classmethod
    def parse(cls, text: str) -> Mark | None:
        """None for another program's text."""
        found = _TEXT.fullmatch(text)
        return cls(*found.groups("")) if found else None

    def __str__(self) -> str:
        """Printable ASCII."""
        return f"gpuimg {self.version}: {self.steps}".rstrip(": ").encode("unicode_escape").decode()
