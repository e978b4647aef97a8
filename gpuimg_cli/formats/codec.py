"""What a format's module provides.

It has a subclass of `Reader` by that name. If the format is written, a picture's module has
`write(file, plane, spec, suffix, mark)`. Another's has `writer(file, spec, suffix, mark)`, a context manager
that gives an `Add`; that of OME-Zarr gets a folder in place of the file.
Each keeps of the spec what its format can hold, and takes the format's `settings` by name.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from io import SEEK_END
from typing import TYPE_CHECKING, BinaryIO, NamedTuple, Protocol, TypeAlias

from ..errors import UsageError, option
from ..model import Array, Axis, Spec
from .marks import Mark

if TYPE_CHECKING:
    import numpy as np

    from ..backends.base import Stream

#: Like `numpy.empty(shape, dtype)`. A backend's hands out pooled memory.
Allocate: TypeAlias = Callable[[tuple[int, ...], "np.dtype"], "np.ndarray"]
#: Takes the next plane of a file, and has no more use for it once it returns.
Add: TypeAlias = Callable[["np.ndarray"], object]
#: Takes a plane's number, a row's, and a contiguous array of the spec's type for the rows from there on.
ReadRows: TypeAlias = Callable[[int, int, "np.ndarray"], None]


class Coded(Array, Protocol):
    """A plane whose decoding is left for a backend to finish."""

    def upload(self, stream: Stream) -> Array | None:
        """None if the data turns out to be in doubt. The host's decoder then has the last word."""


#: A plane that a backend has compressed: a whole `Picture`, or what its format's writer takes as a plane.
Encoded: TypeAlias = Array


class Band(NamedTuple):
    """The next rows of a plane, as a format's writer takes those. The shape is the whole plane's."""

    shape: tuple[int, ...]
    dtype: np.dtype
    rows: Encoded


class Picture(Protocol):
    def write(self, file: BinaryIO, spec: Spec, mark: Mark) -> None: ...


class Layout(Protocol):
    """Where in a file the rows of its planes are. It is small, and holds no handle."""

    def read(self, file: BinaryIO, number: int, top: int, out: np.ndarray) -> None:
        """As `ReadRows` does, with the values that `Reader.planes` gives."""


class Grain(NamedTuple):
    """The extent of the pieces that a file stores as one, such as tiles or chunks."""

    rows: int
    planes: int = 1
    #: A piece's planes follow each other, and new pieces start after each run of so many planes.
    run: int = 1


class BlockLayout(Protocol):
    """As `Layout`, for a file that is best read in whole pieces."""

    @property
    def grain(self) -> Grain: ...

    def read_block(self, file: BinaryIO, number: int, top: int, out: np.ndarray) -> None:
        """`out` has a first axis for the planes from `number` on, which lie in one run."""


class Blocks(NamedTuple):
    """A `BlockLayout` with its file."""

    grain: Grain
    read: ReadRows


class Part(NamedTuple):
    """Which of a file's images the user has picked. By default it is the first."""

    #: Its number among them, from 0.
    series: int | None = None
    #: For a FITS file alone: "2", "SCI" or "SCI,2".
    hdu: str | None = None

    def among(self, count: int) -> int:
        """Its number, if a file of so many images has it."""
        if (number := self.series or 0) >= count:
            raise no_such_series(number, count)
        return number


class Reader(ABC):
    """An open file whose header has been read.

    It raises UsageError for what it refuses, EOFError for a file that is cut off, and anything for damage.
    """

    #: What the file says, if gpuimg wrote it.
    mark: Mark | None = None
    #: What had to be guessed about the meaning of its samples, for a user who applies steps to them.
    doubt = ""
    #: How many planes it has to decode together.
    planes_at_once = 1
    #: Whether it is worth asking for a `layout`.
    seeks = False
    #: Whether the values may turn out to need a wider type than the spec's.
    may_widen = False

    def __init__(self, file: BinaryIO, part: Part) -> None:
        self.file = file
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

    def layout(self, rows: int) -> Layout | None:
        """None unless so many rows at a time can be read with little waste.

        With a layout, the file has passed the checks that `planes` makes of it, and the notices are complete.
        """
        return None

    def block_layout(self) -> BlockLayout | None:
        """None unless the file is best read in whole pieces. It makes the checks of `layout`."""
        return None

    def count_series(self) -> int:
        """How many images the file has. A reader that gives more than 1 heeds `part.series`."""
        return 1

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


def other_series(count: int, part: Part) -> list[str]:
    """The notice for a file of so many images, unless the user has picked one."""
    notice = f"it has {count} series, and the first was read; {option('series')} picks another"
    return [notice] if count > 1 and part.series is None else []


def no_such_series(series: int, count: int) -> UsageError:
    choices = "it has only 0" if count == 1 else f"choose from 0 to {count - 1}"
    return UsageError(f"{option('series')} {series} names no image in it; {choices}")
