"""What astropy does for FITS: it decodes tiles, and makes files with the header carried across."""

import re
from io import BytesIO

import numpy as np
from astropy.io import fits  # type: ignore[import-untyped]

from .. import __version__
from . import logs
from .fits_units import Heritage, Unit

#: Cards about the file's layout or the stored numbers, which the output has anew or not at all.
_STALE = re.compile(
    r"SIMPLE|XTENSION|BITPIX|NAXIS\d*|EXTEND|NEXTEND|[PG]COUNT|INHERIT|BZERO|BSCALE|BLANK|IRAF-M(IN|AX)"
)
_CARD_AND_CONTINUATIONS = re.compile(r".{80}(?:CONTINUE.{72})*")
_EXTREMES = {"DATAMIN": np.min, "DATAMAX": np.max}
_SUMS = ("CHECKSUM", "DATASUM")
_NOTES = ("HISTORY", "COMMENT", "")


def untiled(data: bytes, unit: Unit) -> tuple[str, np.ndarray]:
    """The cards and the stored numbers of the image that a whole tile-compressed unit holds."""
    if unit.header.get("ZDITHER0", 0) not in range(10_001):  # astropy would index a table with it, unchecked
        raise ValueError(f"HDU {unit.number} has no valid ZDITHER0")
    file = BytesIO(fits.PrimaryHDU().header.tostring().encode() + data)
    with logs.captured(), fits.open(file, do_not_scale_image_data=True, uint=False) as units:
        return units[1].header.tostring(), np.array(units[1].data, unit.dtype).reshape(unit.shape)


def encoded(array: np.ndarray, heritage: Heritage, history: str, tiled: bool) -> bytes:
    """A whole file. Writing to the disk itself, astropy would lose the cause of a failure."""
    file = BytesIO()
    with logs.captured():
        header = _merged(heritage)
        units = _units(array.copy(), _renewed(header, array, history), tiled)  # it swaps bytes in place
        if heritage.wcs_tables:
            units[0].header.set("EXTEND", True, after=f"NAXIS{units[0].header['NAXIS'] or ''}")
        summed = any(keyword in header for keyword in _SUMS)
        units.writeto(file, output_verify="silentfix+ignore", checksum=summed)
    file.write(heritage.wcs_tables)
    return file.getvalue()


def _merged(heritage: Heritage) -> fits.Header:
    own, primary = map(_parsed, (heritage.cards, heritage.primary_cards))
    lacking = [card for card in primary.cards if card.keyword in _NOTES or card.keyword not in own]
    return fits.Header([*lacking, *own.cards])


def _parsed(cards: str) -> fits.Header:
    """A card that breaks the standard is mended, or else kept as a comment."""
    header = []
    for text in _CARD_AND_CONTINUATIONS.findall(cards):
        if text.startswith("END     "):
            break
        try:
            card = fits.Card.fromstring(text)
            card.verify("silentfix+ignore")
            _ = card.value, card.image
        except (fits.VerifyError, ValueError):
            card = fits.Card("COMMENT", text.rstrip())
        header.append(card)
    return fits.Header(header)


def _renewed(old: fits.Header, array: np.ndarray, history: str) -> fits.Header:
    header = fits.Header(
        [card for card in old.cards if not (_STALE.fullmatch(card.keyword) or card.keyword in _SUMS)]
    )
    for keyword, extreme in _EXTREMES.items():
        if keyword in header and (finite := array[np.isfinite(array)]).size:
            header[keyword] = extreme(finite).item()
        else:
            header.remove(keyword, ignore_missing=True)
    # A card holds printable ASCII alone.
    header.add_history(f"gpuimg {__version__}: {history or 'convert'}".encode("unicode_escape").decode())
    return header


def _units(array: np.ndarray, header: fits.Header, tiled: bool) -> fits.HDUList:
    if not tiled:
        return fits.HDUList([fits.PrimaryHDU(array, header)])
    method = "GZIP_2" if array.dtype.kind == "f" else "RICE_1"  # unquantised, so both are lossless
    image = fits.CompImageHDU(array, header, compression_type=method, quantize_level=0)
    return fits.HDUList([fits.PrimaryHDU(), image])
