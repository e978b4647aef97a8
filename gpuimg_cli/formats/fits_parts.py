"""The header of a part of a FITS image: a box of its planes, or what is left without an axis."""

import re
from collections.abc import Iterator
from io import BytesIO

from astropy.io import fits  # type: ignore[import-untyped]

from .fits_cards import CELESTIAL, Heritage, Values, wcs_extensions

#: The keywords that number axes, as `i` and `j`. Those of an alternate WCS end in its letter.
_NUMBERED = [
    re.compile(r"(C(TYPE|UNIT|RVAL|DELT|RPIX|ROTA|NAME|RDER|SYER|ZPHS|PERI)|LTV)(?P<i>\d+)[A-Z]?"),
    re.compile(r"(PC|CD|LTM)(?P<i>\d+)_(?P<j>\d+)[A-Z]?"),
    re.compile(r"(PC|CD)(?P<i>\d{3})(?P<j>\d{3})"),
    re.compile(r"(PV|PS|WAT)(?P<i>\d+)_\d+[A-Z]?"),
]
_AXIS_COUNT = re.compile(r"WCSAXES[A-Z]?|WCSDIM")
_OF_A_WCS = re.compile(r"(?:C(?:TYPE|RVAL|DELT|RPIX)[12]|(?:PC|CD)[12]_[12])([A-Z]?)")
_SECTION = re.compile(r"\[ *(\d{1,9}) *: *(\d{1,9}) *, *(\d{1,9}) *: *(\d{1,9}) *\]")
_SECTIONS = ("DATASEC", "BIASSEC", "TRIMSEC")
#: These say where the whole of DATASEC lies on the detector.
_ON_THE_DETECTOR = ("CCDSEC", "AMPSEC", "DETSEC")
_DISTORTIONS = ("WCSDVARR", "D2IMARR")


def fitted(header: fits.Header, heritage: Heritage) -> tuple[fits.Header, bytes]:
    """The whole image's header and WCS tables, for the part that the heritage has come to stand for."""
    if not heritage.box and not heritage.lost_axes:
        return header, heritage.wcs_tables
    for number in heritage.lost_axes:
        header = _without(header, number)
    if heritage.box:
        _move_origin(header, *heritage.box[:2])
        _cut_sections(header, *heritage.box)
    return header, b"".join(_tables(heritage, wcs_extensions(header)))


def _without(header: fits.Header, number: int) -> fits.Header:
    """The axes after it move down. A longitude or latitude that loses its partner loses its projection."""
    values, kept = Values(header), []
    for card in header.cards:
        keyword = card.keyword
        if (new := _renumbered(keyword, number)) is None:
            continue
        if _AXIS_COUNT.fullmatch(keyword) and values.number(keyword) >= number:
            card.value -= 1
        partner = values.text(f"CTYPE{number}{keyword[6:]}") if keyword.startswith("CTYPE") else ""
        if CELESTIAL.match(partner) and CELESTIAL.match(values.text(keyword)):
            card.value = card.value[:4].rstrip("-")
        kept.append(card if new == keyword else fits.Card(new, card.value, card.comment))
    return fits.Header(kept)


def _renumbered(keyword: str, lost: int) -> str | None:
    """None for a card of the lost axis."""
    if found := next(filter(None, (each.fullmatch(keyword) for each in _NUMBERED)), None):
        for name, digits in reversed(found.groupdict().items()):
            if int(digits) == lost:
                return None
            if int(digits) > lost:
                lower = str(int(digits) - 1).zfill(len(digits) * digits.startswith("0"))
                keyword = keyword[: found.start(name)] + lower + keyword[found.end(name) :]
    return keyword


def _move_origin(header: fits.Header, x: int, y: int) -> None:
    """SIP and TPV count from CRPIX, and so follow. A CRPIX or LTV that is not stated is 0."""
    values = Values(header)
    letters = sorted({found[1] for keyword in header if (found := _OF_A_WCS.fullmatch(keyword))})
    physical = values.has("LTV1", "LTV2", "LTM1_1", "LTM2_2")
    for number, shift in (1, x), (2, y):
        for keyword in [f"CRPIX{number}{letter}" for letter in letters] + [f"LTV{number}"] * physical:
            header[keyword] = values.number(keyword) - shift
        if values.has(corner := f"CNPIX{number}"):  # on a plate of the Digitized Sky Survey
            header[corner] += shift


def _cut_sections(header: fits.Header, x: int, y: int, width: int, height: int) -> None:
    """Each becomes its part in the box, if it has one."""
    values = Values(header)
    for keyword in _SECTIONS:
        ends = (
            list(map(int, found.groups())) if (found := _SECTION.fullmatch(values.text(keyword))) else [0] * 4
        )
        left, right = max(ends[0] - x, 1), min(ends[1] - x, width)
        first, last = max(ends[2] - y, 1), min(ends[3] - y, height)
        if left <= right and first <= last:
            header[keyword] = f"[{left}:{right},{first}:{last}]"
        else:
            header.remove(keyword, ignore_missing=True, remove_all=True)
    for keyword in _ON_THE_DETECTOR:
        header.remove(keyword, ignore_missing=True, remove_all=True)
    for keyword, length in ("IMAGEW", width), ("IMAGEH", height):  # astrometry.net's
        if keyword in header:
            header[keyword] = length


def _tables(heritage: Heritage, wanted: set[str]) -> Iterator[bytes]:
    """Those that are still referred to. A distortion's CRVAL is a place in the image."""
    stream = BytesIO(heritage.wcs_tables)
    while stream.tell() < len(heritage.wcs_tables):
        header = fits.Header.fromfile(stream)
        data, values = stream.read(header.data_size_padded), Values(header)
        name = values.text("EXTNAME").upper()
        if heritage.box and name in _DISTORTIONS:
            for number, shift in enumerate(heritage.box[:2], 1):
                header[f"CRVAL{number}"] = values.number(f"CRVAL{number}") - shift
            header.remove("CHECKSUM", ignore_missing=True)
        if name in wanted:
            yield header.tostring().encode() + data
