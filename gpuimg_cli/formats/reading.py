"""Reading in two steps: the header, which is cheap and says what the pixels will cost, then the pixels."""

from __future__ import annotations

import errno
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from io import BufferedReader
from pathlib import Path

from ..errors import FileError, GpuimgError, UsageError
from .catalog import FITS, HEAD_BYTES, READ, Foreign, Format, identify
from .stack import Allocate, Stack

DEFAULT_MAX_PIXELS = 500_000_000

_WAYS_OUT: dict[int | None, str] = {errno.EACCES: "check its permissions", errno.EIO: "check the disk"}


@dataclass(frozen=True)
class Source:
    """A file whose header has been checked. It holds no handle."""

    path: Path
    format: Format
    nbytes: int  # at least the size of the decoded planes
    hdu: str | None = None

    def decode(self, allocate: Allocate | None = None, *, indices: bool = False) -> Stack:
        """Read the pixels, into memory from `allocate` (by default, `numpy.empty`) where the codec allows.

        With `indices`, an image with a palette gives its indices in place of its colours.
        """
        import numpy as np

        with self.open() as file:
            part = _part(self.format, self.hdu)
            stack = self.format.codec().decode(file, allocate or np.empty, indices, **part)
            if not (len(stack.planes) and stack.planes[0].size):
                raise ValueError("its header promises pixels, and none were found")
            return stack

    @contextmanager
    def open(self) -> Iterator[BufferedReader]:
        """The open file. Whatever goes wrong while it is decoded becomes a FileError."""
        with _explained(self.path, self.format.name), self.path.open("rb") as file:
            yield file


def inspect(path: Path, max_pixels: int = DEFAULT_MAX_PIXELS, hdu: str | None = None) -> Source:
    """Tell a file's format from its content, and check its size from its header.

    `hdu` picks the image of a FITS file: "2", "SCI" or "SCI,2". Other formats take no notice of it.
    """
    format = _format_of(path)
    codec = format.codec()
    with _explained(path, format.name), path.open("rb") as file:
        pixels, pixel_bytes = codec.measure(file, **_part(format, hdu))
    if pixels <= 0:
        raise FileError(f"{path}: the image has no pixels; check the program that wrote it")
    if pixels > max_pixels:
        raise FileError(f"{path}: {pixels:,} pixels are over the limit of {max_pixels:,}; raise --max-pixels")
    return Source(path, format, pixels * pixel_bytes, hdu)


def _part(format: Format, hdu: str | None) -> dict[str, str | None]:
    """The codec's arguments that pick one of a file's images."""
    return {"hdu": hdu} if format == FITS else {}


def _format_of(path: Path) -> Format:
    with _explained(path, "image"):
        mode = path.stat().st_mode
        if not stat.S_ISREG(mode):
            what = "a folder" if stat.S_ISDIR(mode) else "a pipe or a device"
            raise FileError(f"{path}: this is {what}; name an image file")
        with path.open("rb") as file:
            head = file.read(HEAD_BYTES)
    if not head:
        raise FileError(f"{path}: the file is empty; copy or export it again")
    kind = identify(path, head)
    if isinstance(kind, Foreign):
        raise FileError(f"{path}: {kind.name} files are not read; convert it to TIFF with {kind.converter}")
    if kind is None:
        names = ", ".join(format.name for format in READ)
        raise FileError(f"{path}: not an image of a known format; convert it to one of {names}")
    return kind


@contextmanager
def _explained(path: Path, name: str) -> Iterator[None]:
    """Codecs raise UsageError for what they refuse, EOFError for a cut file, and anything for damage."""
    try:
        yield
    except UsageError as error:
        raise FileError(f"{path}: {error}") from None
    except (GpuimgError, ImportError):
        raise
    except MemoryError as error:
        raise FileError(f"{path}: not enough memory to read it; free some, or lower --jobs") from error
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
