"""TIFF: tifffile finds the series of pages and writes the tags; libtiff and ISA-L do the bulk work."""

import json
import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedReader
from pathlib import Path

import imagecodecs
import numpy as np
from isal import isal_zlib
from tifffile import COMPRESSION, PHOTOMETRIC, TiffFile, TiffPageSeries, TiffWriter

from ..arrays import working_type
from . import atomic, logs, tiff_samples
from .buffers import read_whole, settled, size_of
from .orientation import UPRIGHT, upright
from .stack import Allocate, Stack

_BY_LIBTIFF = (COMPRESSION.LZW, COMPRESSION.ADOBE_DEFLATE, COMPRESSION.DEFLATE, COMPRESSION.PACKBITS)
# Warnings that mean a cut stack: ImageJ's planes are missing, or the description of the axes is.
_LOST_LAYOUT = re.compile(r"ImageJ series metadata invalid|TiffTag 270 .*invalid value offset")
_STRIP_BYTES = 1 << 20
_CLASSIC_BYTES = 3 << 30  # of pixels; deflate can enlarge noise, and offsets end at 4 GiB


def measure(file: BufferedReader) -> tuple[int, int]:
    """The count of pixels, and the bytes that one takes."""
    with _opened(file) as tiff:
        series = _main(tiff)
        tiff_samples.check(series.keyframe)
        channels = tiff_samples.channels(series.keyframe)
        itemsize = max(series.dtype.itemsize, working_type(series.dtype).itemsize)
        colors = 3 if series.keyframe.photometric == PHOTOMETRIC.PALETTE else 1
        return series.size // channels, channels * colors * itemsize


def decode(file: BufferedReader, allocate: Allocate, indices: bool) -> Stack:
    with _opened(file) as tiff:
        series = _main(tiff)
        page = series.keyframe
        _check_whole(series, size_of(file))
        stored = allocate(series.shape, series.dtype)
        if _suits_libtiff(series):
            stored = imagecodecs.tiff_decode(read_whole(file).data, out=stored.reshape(page.shape))
        else:
            stored = series.asarray(out=stored, maxworkers=1)
        turn = page.tags.valueof("Orientation", UPRIGHT)
        planes = [upright(plane, turn) for plane in tiff_samples.planes(stored, page, indices)]
        shape, axes = _leading_axes(series)
        return Stack([settled(plane, allocate) for plane in planes], shape, axes, _unread(tiff))


@contextmanager
def _opened(file: BufferedReader) -> Iterator[TiffFile]:
    """The file on its own, apart from any data set. The damage that tifffile only logs is raised."""
    with logs.captured() as records:
        tiff = TiffFile(file, is_mmstack=False, is_ndtiff=False)
        if len(set(re.findall(r'<UUID[^>]*FileName="([^"]*)"', tiff.ome_metadata or ""))) > 1:
            tiff.is_ome = False
        if not len(tiff.pages) or not tiff.series:
            raise EOFError
        if _was_appended(tiff):
            file.seek(0)
            tiff = TiffFile(file, is_shaped=False)
        _raise_damage(records)
        yield tiff
        _raise_damage(records)


def _was_appended(tiff: TiffFile) -> bool:
    """tifffile makes a series of each page of a stack that it wrote one page at a time."""
    page = tiff.series[0].keyframe
    alike = (each.size == page.size and each.keyframe.hash == page.hash for each in tiff.series)
    return tiff.series[0].kind == "shaped" and len(tiff.series) > 1 and all(alike)


def _main(tiff: TiffFile) -> TiffPageSeries:
    """The first series that is no thumbnail."""
    return next((series for series in tiff.series if not series.keyframe.is_reduced), tiff.series[0])


def _raise_damage(records: list[logging.LogRecord]) -> None:
    for record in records:
        message = record.getMessage()
        if record.levelno >= logging.ERROR or _LOST_LAYOUT.search(message):
            raise ValueError(re.sub(r"^<.*?> |\. Missing data.*", "", message))


def _check_whole(series: TiffPageSeries, file_size: int) -> None:
    """tifffile fills in zeros for a page, strip or tile that is not there."""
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


def write(path: Path, stack: Stack) -> None:
    """A deflated page for each plane. There is no predictor, since ImageJ ignores it under deflate."""
    first = stack.planes[0]
    channels = first.shape[2] if first.ndim == 3 else 1
    rows = max(1, _STRIP_BYTES // first[0].nbytes)
    axes = (stack.axes or "Q" * len(stack.shape)) + "YXS"[: first.ndim]
    # tifffile's own note of the shape. Handed a whole stack, it takes planes one pixel wide for rows.
    layout = json.dumps({"shape": stack.shape + first.shape, "axes": axes})
    big = len(stack.planes) * first.nbytes > _CLASSIC_BYTES
    with atomic.replacing(path) as file, TiffWriter(file, bigtiff=big, ome=False) as writer:
        for index, plane in enumerate(stack.planes):
            writer.write(
                _deflated_strips(plane, rows),
                shape=plane.shape,
                dtype=plane.dtype,
                photometric="rgb" if channels >= 3 else "minisblack",
                planarconfig="contig" if channels > 1 else None,
                extrasamples=["unassalpha"] if channels in (2, 4) else None,
                compression=COMPRESSION.ADOBE_DEFLATE,
                rowsperstrip=rows,
                description=layout if stack.shape and index == 0 else None,
                metadata=None,
                software="gpuimg",
            )


def _deflated_strips(plane: np.ndarray, rows: int) -> Iterator[bytes]:
    for top in range(0, len(plane), rows):
        yield isal_zlib.compress(np.ascontiguousarray(plane[top : top + rows]).data, 1)
