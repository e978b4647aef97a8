"""What a format's module provides.

It has a subclass of `Reader` by that name. If the format is written, it has `write(file, plane, suffix)` for
a picture, or else `writer(file, spec, suffix, history)`, a context manager that gives an `Add`.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from io import SEEK_END
from typing import TYPE_CHECKING, BinaryIO, Protocol, TypeAlias

from ..model import Array, Axis, Spec

if TYPE_CHECKING:
    import numpy as np

    from ..backends.base import Stream

#: Like `numpy.empty(shape, dtype)`. A backend's hands out pooled memory.
Allocate: TypeAlias = Callable[[tuple[int, ...], "np.dtype"], "np.ndarray"]
#: Takes the next plane of a file, and has no more use for it once it returns.
Add: TypeAlias = Callable[["np.ndarray"], object]


class Coded(Array, Protocol):
    """A plane whose decoding is left for a backend to finish."""

    def upload(self, stream: Stream) -> Array: ...


class Encoded(Array, Protocol):
    """A picture that a backend has compressed."""

    @property
    def nbytes(self) -> int: ...

    def write(self, file: BinaryIO) -> None: ...


class Reader(ABC):
    """An open file whose header has been read.

    It raises UsageError for what it refuses, EOFError for a file that is cut off, and anything for damage.
    """

    def __init__(self, file: BinaryIO, part: str | None) -> None:
        self.file = file
        #: Which of the file's images the user has picked.
        self.part = part
        #: What was left unread.
        self.notices: list[str] = []
        self.size = file.seek(0, SEEK_END)
        file.seek(0)
        self.spec = self.describe()

    @abstractmethod
    def describe(self) -> Spec:
        """From the header alone, however many pixels that claims."""

    @abstractmethod
    def planes(self, allocate: Allocate, indices: bool) -> Iterator[np.ndarray]:
        """In the order of the spec's axes, and in any layout and byte order."""

    def coded(self, backend: str, allocate: Allocate) -> Coded | None:
        """The file's only plane, if the backend of this name can help to decode it."""
        return None

    @property
    def nbytes(self) -> int:
        """How much memory `planes` holds at once."""
        return self.size + self.spec.plane_bytes


def spec_of(shape: tuple[int, ...], dtype: str, stack: tuple[int, ...] = ()) -> Spec:
    """Of planes of this shape, along axes that have no names."""
    axes = (*(Axis("", length) for length in stack), Axis("y", shape[0]), Axis("x", shape[1]))
    samples = shape[2] if len(shape) == 3 else 1
    return Spec(axes, dtype, colours=1 if samples < 3 else 3, alpha=samples % 2 == 0)
