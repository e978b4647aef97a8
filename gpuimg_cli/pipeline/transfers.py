"""Pixels on their way to a backend and back. On the card, PNG is partly decoded and encoded there."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, cast

from .. import formats
from ..backends.base import Stream
from ..model import Array

if TYPE_CHECKING:
    import numpy as np

    from ..backends.cuda.stream import CudaStream
    from ..formats.png_container import Scanlines


class Output(Protocol):
    """A result that is ready for a writer thread."""

    @property
    def nbytes(self) -> int: ...

    def write(self, path: Path) -> None: ...


@dataclass(frozen=True)
class Planes:
    stack: formats.Stack

    @property
    def nbytes(self) -> int:
        return sum(plane.nbytes for plane in self.stack.planes)

    def write(self, path: Path) -> None:
        formats.write(path, self.stack)


def upload(stream: Stream, plane: np.ndarray | Scanlines) -> Array:
    from ..arrays import check_size

    check_size(plane.shape)
    if isinstance(plane, tuple):
        from ..formats import png_cuda

        return png_cuda.unfilter(cast("CudaStream", stream), plane)
    with stream.stage("upload"):
        return stream.upload(plane)


def download(stream: Stream, image: Array) -> np.ndarray:
    with stream.stage("download"):
        return stream.download(image)


@dataclass(frozen=True)
class Picture:
    encoded: formats.Encoded

    @property
    def nbytes(self) -> int:
        return self.encoded.nbytes

    def write(self, path: Path) -> None:
        with formats.writer(path, formats.spec_of(self.encoded.shape, self.encoded.dtype.name)) as add:
            add(self.encoded)
