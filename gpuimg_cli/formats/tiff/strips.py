"""The strips of a page, from a whole plane or from its bands."""

import functools
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from itertools import chain
from queue import SimpleQueue
from typing import BinaryIO, cast

import imagecodecs
import numpy as np
from isal import isal_zlib

from ..bands import share, threads
from ..tiff_strips import Strips


def _deflated(data: memoryview) -> bytes:
    deflater = isal_zlib.compressobj(1)  # the bytes from `isal_zlib.compress` vary with the thread
    return deflater.compress(data) + deflater.flush()


_CODECS: dict[str, Callable[[memoryview], bytes]] = {
    "deflate": _deflated,
    "zstd": lambda data: bytes(imagecodecs.zstd_encode(data)),
}


def encoded(plane: np.ndarray | Strips, rows: int, predicted: bool, compression: str) -> Iterator[bytes]:
    if isinstance(plane, Strips):
        first, *others = plane.strips
        yield first.tobytes()  # which tells tifffile that they are compressed; a copy holds the GIL
        yield from (cast(bytes, strip.data) for strip in others)
        return
    for strip in np.split(plane, range(rows, len(plane), rows)):
        yield _CODECS[compression]((imagecodecs.delta_encode(strip, axis=1) if predicted else strip).data)


class PlainPages:
    """Uncompressed bands fill a page that `reserve` writes empty. That gives its offset and its size."""

    def __init__(self, file: BinaryIO, reserve: Callable[[], tuple[int, int]]) -> None:
        self._file, self._reserve = file, reserve
        self._offset = self._left = 0

    def add(self, band: np.ndarray) -> None:
        if not self._left:
            self._offset, self._left = self._reserve()
        end = self._file.tell()
        self._file.seek(self._offset)
        self._file.write(band.data)
        self._file.seek(end)
        self._offset, self._left = self._offset + band.nbytes, self._left - band.nbytes


class Pages(AbstractContextManager["Pages"]):
    """Takes the bands of one plane after another. tifffile pulls a page's strips, and so gets a thread."""

    def __init__(
        self,
        write: Callable[[Iterator[bytes]], object],
        encode: Callable[[np.ndarray | Strips], Iterator[bytes]],
        height: int,
        rows: int,
    ) -> None:
        self._write, self._encode, self._height, self._rows = write, encode, height, rows
        self._thread = ThreadPoolExecutor(1, "tiff")
        self._strips: SimpleQueue[list[bytes] | None] = SimpleQueue()
        #: A band is taken once the last one has been written, or writing has failed.
        self._ready: SimpleQueue[object] = SimpleQueue()
        self._added = 0
        #: The rows that do not fill a strip yet.
        self._rest: list[np.ndarray] = []

    def add(self, band: np.ndarray | Strips) -> None:
        if not self._added:
            self._strips, self._ready = SimpleQueue(), SimpleQueue()
            self._page = self._thread.submit(self._write, chain.from_iterable(iter(self._pull, None)))
            self._page.add_done_callback(self._ready.put)
        self._added = (self._added + band.shape[0]) % self._height
        strips = self._compressed(band) if isinstance(band, np.ndarray) else [*self._encode(band)]
        if self._ready.get():
            raise self._page.exception() or RuntimeError("a page has ended before its last band")
        self._strips.put(strips)
        if not self._added:
            self._strips.put(None)
            self._page.result()

    def _pull(self) -> list[bytes] | None:
        self._ready.put(None)
        return self._strips.get()

    def _compressed(self, band: np.ndarray) -> list[bytes]:
        pieces = np.split(band, range(self._rows - sum(map(len, self._rest)), len(band), self._rows))
        pieces[0], self._rest = np.concatenate([*self._rest, pieces[0]]), []
        if self._added and len(pieces[-1]) < self._rows:
            self._rest.append(pieces.pop().copy())
        strips = [b""] * len(pieces)

        def compress(number: int) -> None:
            (strips[number],) = self._encode(pieces[number])

        share(
            (functools.partial(compress, at) for at in range(len(pieces))), threads(len(pieces), band.nbytes)
        )
        return strips

    def __exit__(self, *_: object) -> None:
        self._strips.put(None)  # a page that lacks strips fails, and its file is given up
        self._thread.shutdown()
