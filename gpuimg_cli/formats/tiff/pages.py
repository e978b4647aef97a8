"""A file's pages and their series: which there are, and whether they are all there.

tifffile makes the best of a damaged file, and only logs what it had to leave out or fill with zeros.
"""

import logging
import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO, cast

from tifffile import COMPRESSION, TiffFile, TiffPage, TiffPageSeries

from ...errors import option
from .. import logs
from . import ome

#: Without one of these tags the pixels would be misread. 0 is a directory that ends in zeros.
_NEEDED = {0, 270, 273, 274, 277, 278, 279, 284, 317, 320, 330, 338, 339, 347, 42113}
_NEEDED |= {*range(254, 267), *range(322, 326), 32997, 33628, 33629}
_BROKEN_TAG = re.compile(r"<TiffTag\.fromfile> raised .*TiffTag (\d+) @")
_NO_COUNTS = re.compile("missing data ByteCounts tag|incorrect StripByteCounts count")
_SHAPE = re.compile(r'"shape": *\[(.*?)\]')
_LOST_PLANES = "ImageJ series metadata invalid"
#: So many bytes after a page's last are padding, and no further plane.
_PADDING = 8
_LOOK_BACK = 1 << 16


@contextmanager
def damage_raised(notices: list[str]) -> Iterator[None]:
    with logs.captured() as records:
        yield
    for record in records:
        message = record.getMessage()
        if (tag := _BROKEN_TAG.search(message)) and int(tag[1]) not in _NEEDED:
            notices.append(f"its tag {tag[1]} is damaged, and was left unread")
        elif (record.levelno >= logging.ERROR or _LOST_PLANES in message) and not _NO_COUNTS.search(message):
            raise ValueError(re.sub(r"^<.*?> |\. Missing data.*", "", message))


def opened(file: BinaryIO, size: int, notices: list[str]) -> TiffFile:
    """The file on its own, apart from any data set. Its series are those that its own pages make."""

    def reopened(**flags: Any) -> TiffFile:
        file.seek(0)
        return TiffFile(file, is_mmstack=False, is_ndtiff=False, _multifile=False, **flags)

    tiff = reopened()
    if not len(tiff.pages[:1]):
        raise EOFError
    zeros = _start_of_zeros(file, size)
    count, xml = _count_pages(tiff, size, zeros), tiff.ome_metadata or ""
    stated = _stale_count(tiff, count, size)
    if count and _may_have_had_more(tiff, count, size, zeros):
        if stated > count:
            raise EOFError
        notices.append("it ends in zeros where more could have stood; check that it was copied to its end")
    if stated:
        notices.append(f"its description speaks of {stated} planes; it has {count}, and no more were read")
    if stated or ome.spans_files(xml):
        tiff = reopened(is_ome=False, is_imagej=False, is_shaped=False)
    elif (own := ome.without_files(xml)) != xml:
        tiff = reopened(omexml=own)
    if _lacks_counts(tiff.pages.first):
        tiff = reopened(is_ome=False, is_imagej=False, is_shaped=False, is_uniform=False)
        for series in tiff.series:
            for page in series:
                _work_out_counts(cast(TiffPage, page))
    if not tiff.series:
        raise EOFError
    return reopened(is_shaped=False) if _was_appended(tiff) else tiff


def _start_of_zeros(file: BinaryIO, end: int) -> int:
    """A copy that broke off may have its full length, and zeros for the rest."""
    while end:
        start = file.seek(max(end - _LOOK_BACK, 0))
        if kept := len(file.read(end - start).rstrip(b"\0")):
            return start + kept
        end = start
    return 0


def _count_pages(tiff: TiffFile, size: int, zeros: int) -> int | None:
    """None where a cut cost only directories, which a stack in one run of samples has after its pixels."""
    with logs.captured() as faults:
        count = len(tiff.pages)
    try:
        with logs.captured():
            last = tiff.pages.get(count - 1, cache=False)
        whole = not faults and any(last.dataoffsets) and not _ends_in_zeros(tiff, last, size, zeros)
    except Exception:
        whole = False
    if whole:
        return count
    series = tiff.series[0] if count > 2 and tiff.is_imagej else None
    if series and series.dataoffset and tiff.pages[1].offset >= series.dataoffset + series.nbytes:
        return None
    raise EOFError


def _end(page: Any) -> int:
    """Of its pixels, its directory and its tags' values."""
    counts = page.databytecounts
    ends = [offset + counts[min(number, len(counts) - 1)] for number, offset in enumerate(page.dataoffsets)]
    tags = [max(tag.offset + 24, tag.valueoffset + tag.valuebytecount) for tag in page.aspage().tags]
    return max(ends + tags)


def _ends_in_zeros(tiff: TiffFile, last: Any, size: int, zeros: int) -> bool:
    """Whether they cover what no whole file has them for.

    That is an entry's type, the end of OME's XML, or the last page's pixels and room for as many more.
    """
    link, first = tiff.pages.next_page_offset or 0, tiff.pages.first
    if "<OME" in first.description and not first.is_ome and zeros < _description_end(first) - 1:
        return True
    if zeros <= link - tiff.tiff.tagsize + 2:
        return True
    return zeros <= link < last.dataoffsets[0] and size - _end(last) >= sum(last.databytecounts)


def _description_end(page: TiffPage) -> int:
    tag = page.tags.get("ImageDescription")
    return tag.valueoffset + tag.valuebytecount if tag else 0


def _may_have_had_more(tiff: TiffFile, count: int, size: int, zeros: int) -> bool:
    """Whether the zeros have room for a further directory or a description. They may as well be padding."""
    link, first = tiff.pages.next_page_offset or 0, tiff.pages.first
    blank_or_begun = "<?xml".startswith(first.description[:5]) and not first.is_ome
    if blank_or_begun and zeros < _description_end(first) - _PADDING:
        return True
    if zeros > link:
        return False
    last = tiff.pages.get(count - 1, cache=False)
    return size - _end(last) >= (link - last.offset) // 2


def _stale_count(tiff: TiffFile, count: int | None, size: int) -> int:
    """How many planes the description states, if it came with the pages from another file. Else 0.

    ImageJ gives a huge stack one page, so further bytes after a lone page are taken for its planes.
    """
    first = tiff.pages.first
    if tiff.is_ome:
        stated = ome.count_planes(tiff.ome_metadata or "") if count == 1 else 0
    elif shape := _SHAPE.search(first.shaped_description or ""):
        planes, rest = divmod(math.prod(map(int, re.findall(r"\d+", shape[1]))), max(first.size, 1))
        stated = planes if count == 1 and not rest else 0
    else:
        found = tiff.imagej_metadata or {}
        stated = found.get("images") or math.prod(found.get(axis, 1) for axis in ("slices", "frames"))
        by_axes = math.prod(found.get(axis, 1) for axis in ("channels", "slices", "frames"))
        stated = by_axes if stated == count and 1 < by_axes < stated else stated
    if count is None or not isinstance(stated, int) or stated <= 1 or count == stated:
        return 0
    return 0 if count == 1 and first.is_final and size - _end(first) > _PADDING else stated


def _lacks_counts(page: TiffPage) -> bool:
    """Some writers leave 0 for the bytes of a lone strip."""
    unstated = page.databytecounts == (0,) or not ({279, 325} & {tag.code for tag in page.tags})
    return page.compression == COMPRESSION.NONE and unstated


def _work_out_counts(page: TiffPage) -> None:
    if _lacks_counts(page):
        separate, _, height, width, together = page.shaped
        if page.is_tiled:
            width, rows = page.tilewidth, [page.tilelength] * len(page.dataoffsets)
        else:
            step = page.rowsperstrip or height
            rows = [min(step, height - top) for top in range(0, height, step)] * separate
        page.databytecounts = tuple(each * -(-width * together * page.bitspersample // 8) for each in rows)


def _was_appended(tiff: TiffFile) -> bool:
    """tifffile makes a series of each page of a stack that it wrote one page at a time."""
    page = tiff.series[0].keyframe
    alike = (each.size == page.size and each.keyframe.hash == page.hash for each in tiff.series)
    return tiff.series[0].kind == "shaped" and len(tiff.series) > 1 and all(alike)


def full_size(tiff: TiffFile) -> list[TiffPageSeries]:
    """The series that are no thumbnails."""
    return [series for series in tiff.series if not series.keyframe.is_reduced] or tiff.series[:1]


def check_whole(series: TiffPageSeries, file_size: int) -> None:
    """tifffile fills in zeros for a page, strip or tile that is not there."""
    if (
        series.dataoffset
        and series.dataoffset + series.size // series.keyframe.size * series.keyframe.nbytes > file_size
    ):
        raise EOFError
    for page in [series.keyframe] if series.dataoffset else series:
        if page is None or 0 in page.databytecounts or 0 in page.dataoffsets:
            raise ValueError("part of the image is missing")
        if max(map(sum, zip(page.dataoffsets, page.databytecounts, strict=True))) > file_size:
            raise EOFError


def unread(tiff: TiffFile, main: TiffPageSeries, picked: bool) -> Iterator[str]:
    """A notice for each kind of image that the file has besides this series, unless the user `picked` it."""
    others = [] if picked else [each for each in tiff.series if each is not main]
    alike = sum(each.shape == main.shape and each.keyframe.hash == main.keyframe.hash for each in others)
    hint = f"; {option('series')} picks another" if len(full_size(tiff)) > 1 else ""
    if alike:
        yield f"further series of the same size, such as stage positions, were left unread ({alike}){hint}"
    if len(others) > alike:
        yield f"further images of another size or kind were left unread ({len(others) - alike}){hint}"
    if main.kind == "ome" and (beyond := len(tiff.pages) - sum(map(len, tiff.series))) > 0:
        yield f"pages that its OME metadata does not list were left unread ({beyond})"
    if len(main.levels) > 1:
        yield f"smaller copies of the image were left unread ({len(main.levels) - 1})"
