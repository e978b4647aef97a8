"""Reading in two steps: the header, which says what the pixels will cost, and then plane by plane."""

from __future__ import annotations

import copy
import errno
import stat
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, Protocol, TypeVar

from ..errors import FileError, GpuimgError, UsageError, in_python, option
from ..model import Array, Spec
from . import logs, stores
from .catalog import HEAD_BYTES, READ, ZARR, Foreign, Format, identify
from .codec import Allocate, Blocks, Coded, Part, Reader, ReadRows
from .marks import Mark

if TYPE_CHECKING:
    import numpy as np

    from ..backends.base import Stream

_Layout = TypeVar("_Layout")

#: In what is decoded at once, and in all of a file.
DEFAULT_MAX_PIXELS = 500_000_000
_MOST_STREAMED = 50_000_000_000
#: A file up to this size is read in one go, and its header is parsed only once.
_SMALL_BYTES = 1 << 20

CHANGED = "it changed while it was being read; try again once it is complete"
_WAYS_OUT: dict[int | None, str] = {
    errno.EACCES: "check its permissions",
    errno.EIO: "check the disk",
    errno.ENOSPC: "free some space in the folder for temporary files",
}


class Planes(Protocol):
    """What has an image's planes. `Source` says what each of these means."""

    @property
    def spec(self) -> Spec: ...

    @property
    def nbytes(self) -> int: ...

    @property
    def notices(self) -> tuple[str, ...]: ...

    @property
    def doubt(self) -> str: ...

    def planes(
        self, allocate: Allocate | None = None, *, indices: bool = False, backend: str = ""
    ) -> Generator[Any]: ...


class Source:
    """A file whose header has been checked. It holds no handle, only a small file's unread bytes."""

    def __init__(self, path: Path, format: Format, reader: Reader) -> None:
        self.path, self.format, self.spec = path, format, reader.spec
        #: How much memory reading holds at once.
        self.nbytes = reader.nbytes
        #: What was left unread. It is complete once the last plane has been given.
        self.notices: tuple[str, ...] = ()
        self.mark, self.doubt, self._part = reader.mark, reader.doubt, reader.part
        self._seeks, self._may_widen, self._stamp = reader.seeks, reader.may_widen, _stamp(path)
        self._in_memory = reader if isinstance(reader.file, BytesIO) else None

    def planes(
        self, allocate: Allocate | None = None, *, indices: bool = False, backend: str = ""
    ) -> Generator[Any]:
        """Each plane in turn: C-contiguous, of one of `arrays.TYPES`, and the caller's to keep.

        Its memory is from `allocate` where the codec allows. With `indices`, an image with a palette gives
        those in place of its colours. A `backend` that has a codec for the file gets it half decoded.
        The file has been checked to its end, and closed, when the last plane is given.
        """
        import numpy as np

        from .buffers import settled

        allocate = allocate or np.empty
        with ExitStack() as held:
            with _explained(self.path, self.format.name):
                reader = self._reader(held)
                coded = reader.coded(backend, allocate)
                stored = reader.planes(allocate, indices)
            for left in reversed(range(self.spec.planes)):
                with _explained(self.path, self.format.name):
                    plane = (
                        _Offer(coded, self, backend)
                        if coded
                        else settled(next(stored, np.empty(0)), allocate)
                    )
                    if not all(plane.shape) or not (left or coded or next(stored, None) is None):
                        raise ValueError("its header promises other pixels than were found")
                if not left:
                    self.notices = tuple(dict.fromkeys(reader.notices))
                    held.close()
                yield plane

    def array(self, indices: bool = False) -> np.ndarray:
        return as_array(self, self.path, indices)

    def by_rows(self, rows: int) -> ReadRows | None:
        """What reads about so many rows at a time straight from the file, if that can be done.

        The file is checked now, and `notices` is then complete. It is open only during each call.
        """
        layout = self._laid_out(lambda reader: reader.layout(rows))
        return None if layout is None else partial(self._read, layout.read)

    def by_blocks(self) -> Blocks | None:
        """As `by_rows`, for a file that is best read in whole pieces."""
        layout = self._laid_out(lambda reader: reader.block_layout())
        return None if layout is None else Blocks(layout.grain, partial(self._read, layout.read_block))

    def _laid_out(self, find: Callable[[Reader], _Layout | None]) -> _Layout | None:
        if not self._seeks:
            return None
        with self._unchanged() as file:
            layout = find(reader := self._checked(self.format.codec().Reader(file, self._part)))
        if layout is not None:
            self.notices = tuple(dict.fromkeys(reader.notices))
        return layout

    def _read(self, read: Callable[..., None], number: int, top: int, out: np.ndarray) -> None:
        with self._unchanged() as file:
            read(file, number, top, out)

    def true_type(self) -> str:
        """That of its planes. Where the header leaves it open, the first is decoded."""
        if not self._may_widen:
            return self.spec.dtype
        with closing(self.planes()) as planes:
            return next(planes).dtype.name

    def lightened(self, like: Spec) -> Source:
        """A twin to keep among thousands. It has no bytes and no header, and shares what it can of `like`."""
        if self._in_memory:
            self._in_memory.file.close()  # or a codec's cycles would hold the bytes until they are collected
        self._in_memory = None
        twin = copy.copy(self)
        profile = like.profile if like.profile == self.spec.profile else self.spec.profile
        twin.spec = like if like == self.spec else replace(self.spec, header=None, profile=profile)
        return twin

    @contextmanager
    def _unchanged(self) -> Iterator[BinaryIO]:
        """The open file. If it has changed, that is the cause of whatever else went wrong."""
        with _explained(self.path, self.format.name), _on_disk(self.path) as file:
            try:
                yield file
            finally:
                if _stamp(self.path) != self._stamp:
                    raise UsageError(CHANGED)

    def _reader(self, held: ExitStack) -> Reader:
        """The one in memory serves once, so that no two readings share a position in the file."""
        reader, self._in_memory = self._in_memory, None
        return reader or self._checked(
            self.format.codec().Reader(held.enter_context(_on_disk(self.path)), self._part)
        )

    def _checked(self, reader: Reader) -> Reader:
        if reader.spec != self.spec:
            raise UsageError(CHANGED)
        return reader


def as_array(image: Planes, path: Path, indices: bool = False) -> np.ndarray:
    """The whole image: the stack's axes, then a plane's."""
    import numpy as np

    planes = image.planes(indices=indices)
    whole = (first := next(planes))[None]
    if image.spec.planes > 1:
        with _explained(path, "image"):
            whole = np.empty((image.spec.planes, *first.shape), first.dtype)
        whole[0] = first
        for number, plane in enumerate(planes, 1):
            whole[number] = plane
    return whole.reshape(*(axis.length for axis in image.spec.stack), *first.shape)


class _Offer:
    """A plane for the backend's decoder, and failing that for the host's."""

    def __init__(self, coded: Coded, source: Source, backend: str) -> None:
        self._coded, self._source, self._backend = coded, source, backend
        self.shape, self.dtype = coded.shape, coded.dtype

    def upload(self, stream: Stream) -> Array:
        if stream.backend_name == self._backend and (image := self._coded.upload(stream)):
            return image
        (plane,) = self._source.planes()
        with stream.stage("upload"):
            return stream.upload(plane)


def inspect(
    path: Path,
    max_pixels: int | None = None,
    hdu: str | None = None,
    series: int | None = None,
    in_bands: bool = False,
) -> Source:
    """Tell a file's format from its content, and describe its image from its header.

    `max_pixels` limits the whole file, in place of the limits for planes that are read one by one.
    `hdu` picks the image of a FITS file: "2", "SCI" or "SCI,2". Other formats take no notice of it.
    `series` picks an image of any file, from 0. With `in_bands`, a plane that may be read so has no limit.
    """
    with _header(path, part := Part(series, hdu)) as (format, reader):
        if series:
            part.among(reader.count_series())
        source = Source(path, format, reader)
    at_once = 0 if in_bands and reader.seeks and reader.planes_at_once == 1 else reader.planes_at_once
    check_size(path, source.spec, at_once, max_pixels)
    return source


def survey(path: Path) -> tuple[Format, int]:
    """A file's format, and how many images it has."""
    with _header(path, Part()) as (format, reader):
        return format, reader.count_series()


def mark_of(path: Path) -> Mark | None:
    """None unless gpuimg wrote the file."""
    with suppress(FileError), _header(path, Part()) as (_, reader):
        return reader.mark
    return None


@contextmanager
def header_of(path: Path, format: Format) -> Iterator[Reader | None]:
    """None for a file of another format. No more of it is read than its header."""
    with _explained(path, format.name), _opened(path, 0) as file:
        yield format.codec().Reader(file, Part()) if identify(path, file.read(HEAD_BYTES)) is format else None


@contextmanager
def _header(path: Path, part: Part) -> Iterator[tuple[Format, Reader]]:
    with _explained(path, "image"), _opened(path) as file:
        format = ZARR if stores.is_store(path) else _format_of(path, file.read(HEAD_BYTES))
        codec = format.codec()
        with _explained(path, format.name):
            yield format, codec.Reader(file, part)


@contextmanager
def _opened(path: Path, small_bytes: int = _SMALL_BYTES) -> Iterator[BinaryIO]:
    if stores.is_store(path):
        with _on_disk(path) as header:
            yield header
        return
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        what = "a folder" if stat.S_ISDIR(status.st_mode) else "a pipe or a device"
        raise FileError(f"{path}: this is {what}; name an image file")
    small = status.st_size <= small_bytes
    with path.open("rb", buffering=0 if small else -1) as file:
        yield BytesIO(file.read()) if small else file


def _on_disk(path: Path) -> BinaryIO:
    """Of an image that is a folder, the header."""
    if (file := stores.header_in(path) if stores.is_store(path) else path) is None:
        raise UsageError(
            "this folder is named as OME-Zarr, and has no zarr.json or .zattrs; give it another name"
        )
    return file.open("rb")


def _stamp(path: Path) -> tuple[int, int, int]:
    status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns


def _format_of(path: Path, head: bytes) -> Format:
    if not head:
        raise FileError(f"{path}: the file is empty; copy or export it again")
    kind = identify(path, head)
    if isinstance(kind, Foreign):
        raise FileError(f"{path}: {kind.name} files are not read; convert it to TIFF with {kind.converter}")
    if kind is None:
        names = ", ".join(format.name for format in READ)
        raise FileError(f"{path}: not an image of a known format; convert it to one of {names}")
    return kind


def check_size(path: Path, spec: Spec, at_once: int, max_pixels: int | None) -> None:
    if min(spec.shape) <= 0:
        raise FileError(f"{path}: the image has no pixels; check the program that wrote it")
    in_plane = spec.height * spec.width
    limits = [(in_plane * at_once, DEFAULT_MAX_PIXELS)] if max_pixels is None else []
    for pixels, limit in (*limits, (in_plane * spec.planes, max_pixels or _MOST_STREAMED)):
        if pixels > limit:
            way_out = f"raise {option('max_pixels')}"
            raise FileError(f"{path}: {pixels:,} pixels are over the limit of {limit:,}; {way_out}")


@contextmanager
def _explained(path: Path, name: str) -> Iterator[None]:
    """Keep a codec quiet, and turn whatever it raises into a FileError."""
    try:
        with logs.captured():
            yield
    except UsageError as error:
        raise FileError(f"{path}: {error}") from None
    except (GpuimgError, ImportError):
        raise
    except MemoryError as error:
        way_out = "free some" if in_python.get() else "free some, or lower --jobs"
        raise FileError(f"{path}: not enough memory to read it; {way_out}") from error
    except EOFError as error:
        raise FileError(f"{path}: the {name} file is cut off; copy or export it again") from error
    except Exception as error:
        if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL):  # EINVAL: a wild seek
            way_out = _WAYS_OUT.get(error.errno, "check the path")
            raise FileError(f"{path}: {str(error.strerror).lower()}; {way_out}") from error
        if isinstance(error, UnicodeDecodeError):  # a codec's own message, garbled on its way here
            error = ValueError("its decoder gave up")
        detail = " ".join(str(error).split())[:100] or type(error).__name__
        raise FileError(f"{path}: the {name} file is damaged ({detail}); copy or export it again") from error
