"""TIFF: tifffile finds the series of pages and writes the tags; libtiff and ISA-L do the bulk work."""

import json
import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain, repeat
from typing import BinaryIO, cast

import imagecodecs
import numpy as np
from isal import isal_zlib
from tifffile import COMPRESSION, PHOTOMETRIC, TIFF, TiffFile, TiffPage, TiffPageSeries, TiffWriter

from ..arrays import working_type
from ..model import Axis, Spec
from . import codec, logs, tiff_plain, tiff_samples
from .buffers import fill, read_whole
from .codec import Add, Allocate, spec_of
from .marks import Mark
from .orientation import UPRIGHT, upright, upright_shape

#: By tifffile's letters. With I and Q it says that it does not know.
_AXIS_NAMES = TIFF.AXES_NAMES | {"T": "time", "Z": "z", "C": "channel"} | dict.fromkeys("IQYX", "")
_AXIS_LETTERS = {name: letter for letter, name in _AXIS_NAMES.items() if name}
_BY_LIBTIFF = (COMPRESSION.LZW, COMPRESSION.ADOBE_DEFLATE, COMPRESSION.DEFLATE, COMPRESSION.PACKBITS)
# Warnings that mean a cut stack: ImageJ's planes are missing, or the description of the axes is.
_LOST_LAYOUT = re.compile(r"ImageJ series metadata invalid|TiffTag 270 .*invalid value offset")
_STRIP_BYTES = 1 << 20
_CLASSIC_BYTES = 3 << 30  # of pixels; deflate can enlarge noise, and offsets end at 4 GiB


class Letters(str):
    """Those of a stack's axes, as tifffile gave them."""


class Reader(codec.Reader):
    def describe(self) -> Spec:
        self._plain = tiff_plain.find(self.file, self.size)
        if self._plain:
            return spec_of(self._plain.shape, self._plain.dtype.name)
        with _damage_raised():
            self._tiff = _opened(self.file)
            series = self._series = _main(self._tiff)
            page = series.keyframe
            tiff_samples.check(page)
            self._turn = page.tags.valueof("Orientation", UPRIGHT)
            shape, dtype = tiff_samples.plane_type(page, series.dtype)
            plane = spec_of(upright_shape(shape, self._turn), working_type(dtype).name)
            lengths, letters = _leading_axes(series)
        stack = map(Axis, (_AXIS_NAMES.get(letter, "") for letter in letters), lengths)
        return replace(plane, axes=(*stack, *plane.axes), header=Letters(letters))

    @property
    def nbytes(self) -> int:
        """A page is decoded whole, though its depth or its bands may make several planes."""
        if self._plain:
            return super().nbytes
        page_bytes = self._series.keyframe.nbytes
        return (
            self.spec.plane_bytes + page_bytes + (self.size if _suits_libtiff(self._series) else page_bytes)
        )

    def planes(self, allocate: Allocate, indices: bool) -> Iterator[np.ndarray]:
        if self._plain:
            yield fill(allocate(self._plain.shape, self._plain.dtype), self.file, self._plain.start)
            return
        series, page = self._series, self._series.keyframe
        with _damage_raised():
            _check_whole(series, self.size)
            self.notices += _unread(self._tiff)
        for number in range(series.size // page.size):
            with _damage_raised():
                stored = self._page(number, allocate(page.shape, np.dtype(page.dtype)))
            for plane in tiff_samples.planes(
                series.transform(stored) if series.transform else stored, page, indices
            ):
                yield upright(plane, self._turn)

    def _page(self, number: int, out: np.ndarray) -> np.ndarray:
        series = self._series
        if series.dataoffset is not None:  # one run of samples, which need have no page but the first
            fill(out, self.file, series.dataoffset + number * out.nbytes)
            return out if np.dtype(self._tiff.byteorder + "u2").isnative else out.byteswap(inplace=True)
        if _suits_libtiff(series):
            return imagecodecs.tiff_decode(read_whole(self.file).data, out=out)
        return cast(TiffPage, series[number]).asarray(out=out, maxworkers=1)


def _opened(file: BinaryIO) -> TiffFile:
    """The file on its own, apart from any data set."""
    file.seek(0)
    tiff = TiffFile(file, is_mmstack=False, is_ndtiff=False)
    if len(set(re.findall(r'<UUID[^>]*FileName="([^"]*)"', tiff.ome_metadata or ""))) > 1:
        tiff.is_ome = False
    if not len(tiff.pages) or not tiff.series:
        raise EOFError
    if _was_appended(tiff):
        file.seek(0)
        tiff = TiffFile(file, is_shaped=False)
    return tiff


def _was_appended(tiff: TiffFile) -> bool:
    """tifffile makes a series of each page of a stack that it wrote one page at a time."""
    page = tiff.series[0].keyframe
    alike = (each.size == page.size and each.keyframe.hash == page.hash for each in tiff.series)
    return tiff.series[0].kind == "shaped" and len(tiff.series) > 1 and all(alike)


def _main(tiff: TiffFile) -> TiffPageSeries:
    """The first series that is no thumbnail."""
    return next((series for series in tiff.series if not series.keyframe.is_reduced), tiff.series[0])


@contextmanager
def _damage_raised() -> Iterator[None]:
    """tifffile only logs some of it."""
    with logs.captured() as records:
        yield
    for record in records:
        message = record.getMessage()
        if record.levelno >= logging.ERROR or _LOST_LAYOUT.search(message):
            raise ValueError(re.sub(r"^<.*?> |\. Missing data.*", "", message))


def _check_whole(series: TiffPageSeries, file_size: int) -> None:
    """tifffile fills in zeros for a page, strip or tile that is not there."""
    if (
        series.dataoffset
        and series.dataoffset + series.size // series.keyframe.size * series.keyframe.nbytes > file_size
    ):
        raise EOFError
    for page in series:
        if page is None or 0 in page.databytecounts or 0 in page.dataoffsets:
            raise ValueError("part of the image is missing")
        if max(map(sum, zip(page.dataoffsets, page.databytecounts, strict=True))) > file_size:
            raise EOFError


def _suits_libtiff(series: TiffPageSeries) -> bool:
    """libtiff decodes a page in one call without the GIL, where tifffile loops over thousands of strips."""
    page = series.keyframe
    return (
        page.compression in _BY_LIBTIFF
        and page.photometric in (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.RGB)
        and page.bitspersample == 8 * series.dtype.itemsize
        and page.axes in ("YX", "YXS")
        and page.index == 0
        and series.size == page.size
    )


def _leading_axes(series: TiffPageSeries) -> tuple[tuple[int, ...], str]:
    """The sizes and letters of the axes that the planes run along: pages, a page's depth, its samples."""
    page = series.keyframe
    outer = len(series.shape) - len(page.shape)
    if series.shape[outer:] == page.shape:
        shape, axes = series.shape[:outer], series.axes[:outer]
    else:
        shape, axes = ((series.size // page.size,), "I") if series.size > page.size else ((), "")
    for size, letter in (page.imagedepth, "Z"), (page.samplesperpixel // tiff_samples.channels(page), "C"):
        if size > 1:
            shape, axes = (*shape, size), axes + ("Q" if letter in axes else letter)
    return shape, axes


def _unread(tiff: TiffFile) -> tuple[str, ...]:
    """A notice for each kind of image that the file has besides its main series."""
    main = _main(tiff)
    alike = sum(each.shape == main.shape and each.keyframe.hash == main.keyframe.hash for each in tiff.series)
    others = {
        "further series of the same size, such as stage positions,": alike - 1,
        "further images of another size or kind": len(tiff.series) - alike,
        "smaller copies of the image": len(main.levels) - 1,
    }
    return tuple(f"{what} were left unread ({count})" for what, count in others.items() if count)


@contextmanager
def writer(file: BinaryIO, spec: Spec, suffix: str, mark: Mark) -> Iterator[Add]:
    """A deflated page for each plane. There is no predictor, since ImageJ ignores it under deflate."""
    rows = max(1, _STRIP_BYTES // (spec.plane_bytes // spec.height))
    letters = "".join(_AXIS_LETTERS.get(axis.name, "Q") for axis in spec.stack)
    if isinstance(spec.header, Letters) and len(spec.header) == len(letters):
        letters = spec.header
    # tifffile's own note of the shape. Handed a whole stack, it takes planes one pixel wide for rows.
    layout = json.dumps({"shape": spec.shape, "axes": letters + "YXS"[: len(spec.plane_shape)]})
    descriptions = chain([layout] if spec.stack else [], repeat(None))
    with TiffWriter(file, bigtiff=spec.planes * spec.plane_bytes > _CLASSIC_BYTES, ome=False) as tiff:
        yield lambda plane: tiff.write(
            _deflated_strips(plane, rows),
            shape=plane.shape,
            dtype=plane.dtype,
            photometric="rgb" if spec.colours == 3 else "minisblack",
            planarconfig="contig" if spec.samples > 1 else None,
            extrasamples=["unassalpha"] if spec.alpha else None,
            compression=COMPRESSION.ADOBE_DEFLATE,
            rowsperstrip=rows,
            description=next(descriptions),
            metadata=None,
            software="gpuimg",
        )


def _deflated_strips(plane: np.ndarray, rows: int) -> Iterator[bytes]:
    for top in range(0, len(plane), rows):
        yield isal_zlib.compress(plane[top : top + rows].data, 1)
