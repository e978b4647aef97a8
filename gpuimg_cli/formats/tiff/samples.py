"""What the samples of a TIFF page mean: grey, colour, alpha, indices, or bands of their own."""

from dataclasses import replace

import numpy as np
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, TIFF, TiffPage

from ...errors import UsageError
from ...model import Spec
from . import tags

#: A sensor's mosaic is grey too.
_GREY = (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE, PHOTOMETRIC.CFA, PHOTOMETRIC.LINEAR_RAW)
_JPEG = (COMPRESSION.JPEG, COMPRESSION.OJPEG)


def complete(page: TiffPage) -> None:
    """tifffile takes a page that does not say what its samples are for MinIsWhite. Only a fax is meant so."""
    if "PhotometricInterpretation" not in page.tags and page.bitspersample > 1 and page.photometric in _GREY:
        page.photometric = PHOTOMETRIC.RGB if page.samplesperpixel in (3, 4) else PHOTOMETRIC.MINISBLACK


def check(page: TiffPage) -> None:
    """Refuse a page whose samples would not come out as grey or RGB."""
    if page.compression not in TIFF.DECOMPRESSORS:
        name = getattr(page.compression, "name", page.compression)
        raise UsageError(f"TIFF compression {name} is not read; save it with LZW or deflate")
    turned_to_rgb = page.photometric == PHOTOMETRIC.YCBCR and page.compression in _JPEG and page.axes == "YXS"
    if page.photometric not in (*_GREY, PHOTOMETRIC.RGB, PHOTOMETRIC.PALETTE) and not turned_to_rgb:
        names: dict[int, str] = {
            PHOTOMETRIC.SEPARATED: "CMYK",
            PHOTOMETRIC.YCBCR: "plain or subsampled YCbCr",
        }
        name = names.get(page.photometric) or getattr(page.photometric, "name", page.photometric)
        raise UsageError(f"{name} TIFF is not read; convert it to RGB (magick IN -colorspace sRGB OUT.tif)")


def channels(page: TiffPage) -> int:
    """How many of a pixel's samples stay together in a plane: all, or 1 where each is a band of its own."""
    samples, extra = page.samplesperpixel, page.extrasamples
    if page.photometric in _GREY:
        with_alpha = samples == 2 and extra in ((EXTRASAMPLE.ASSOCALPHA,), (EXTRASAMPLE.UNASSALPHA,))
        mislabelled_rgb = samples == 3 and not extra
        return samples if with_alpha or mislabelled_rgb else 1
    return samples if samples in (3, 4) else 1


def described(spec: Spec, page: TiffPage) -> Spec:
    """With what the file says of a last sample."""
    if spec.samples == 4 and page.extrasamples == (EXTRASAMPLE.UNSPECIFIED,):
        return replace(spec, alpha=False, extra=True)
    return tags.inherited(spec, premultiplied=page.extrasamples == (EXTRASAMPLE.ASSOCALPHA,))


def doubt(page: TiffPage, kind: str) -> str:
    """tifffile tags any array of 3 or 4 planes as colours, unless it is told otherwise."""
    count = channels(page)
    if (
        count > 2
        and kind == "shaped"
        and page.axes == "SYX"
        and EXTRASAMPLE.UNSPECIFIED not in page.extrasamples
    ):
        taken = "RGB" if count == 3 else "RGB and alpha, which no filter changes"
        return f"A TIFF's {count} planes are tagged as {taken}. Save stains with photometric='minisblack'."
    if count == 4 and not page.extrasamples:
        return "A TIFF does not say what its fourth sample is. It is taken as alpha, which no filter changes."
    return ""


def plane_type(page: TiffPage, stored: np.dtype, raw: bool) -> tuple[tuple[int, ...], np.dtype]:
    """The shape and type of what `planes` gives."""
    indexed = page.photometric == PHOTOMETRIC.PALETTE and not raw
    dtype = np.dtype(np.uint8 if indexed or stored.kind == "b" else stored)
    return (page.imagelength, page.imagewidth, 3 if indexed else channels(page)), dtype


def planes(stored: np.ndarray, page: TiffPage, indices: bool, raw: bool) -> list[np.ndarray]:
    """The planes in the decoded samples of pages like `page`. They are views wherever they can be.

    With `raw`, a palette or MinIsWhite is only a way to show the values.
    """
    separate, _, height, width, together = page.shaped
    samples = np.moveaxis(stored.reshape(-1, *page.shaped), 1, -1)
    images = samples.reshape(-1, height, width, separate * together)
    if images.dtype == bool:
        images = images.view(np.uint8)
    if page.photometric != PHOTOMETRIC.PALETTE:
        _to_intensities(images, page, raw)
    elif not (indices or raw):
        return list(palette(page).take(images[..., 0], axis=0))
    if channels(page) > 1:
        return list(images)
    return [image[..., band] for image in images for band in range(page.samplesperpixel)]


def _to_intensities(images: np.ndarray, page: TiffPage, raw: bool) -> None:
    """In place: MinIsWhite is inverted, and 1, 2 or 4 bits are spread over 0 to 255."""
    bits = page.bitspersample
    if page.photometric == PHOTOMETRIC.MINISWHITE and not (raw and bits > 1):
        grey = images[..., :1] if channels(page) == 2 else images
        np.subtract({"u": 2**bits - 1, "i": -1, "f": 1}[images.dtype.kind], grey, out=grey)
    if bits in (1, 2, 4):
        images *= 255 // (2**bits - 1)


def palette(page: TiffPage) -> np.ndarray:
    """8-bit colours, a row each. TIFF asks for 16 bits, but some writers store 8."""
    if page.colormap is None:
        raise ValueError("its palette is missing")
    return (page.colormap.T >> (8 if page.colormap.max() > 255 else 0)).astype(np.uint8)
