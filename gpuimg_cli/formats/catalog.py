"""The formats that gpuimg reads and writes, and the kinds of image that it only knows by name."""

import re
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from types import ModuleType

from ..timing import ONCE


@dataclass(frozen=True)
class Format:
    """A file format. A picture format is for looking at, and holds neither stacks nor every type."""

    name: str
    suffixes: tuple[str, ...]
    picture: bool
    module: str = field(repr=False)
    magic: bytes = field(repr=False)  # a regular expression for the first bytes
    types: tuple[str, ...] = field(repr=False)
    channels: tuple[int, ...] = field(default=(1, 2, 3, 4), repr=False)
    max_side: int = field(default=2**31 - 1, repr=False)

    def holds(self, dtype_name: str, channels: int) -> bool:
        """Whether such pixels are stored as they are, JPEG's loss aside. bool counts as uint8."""
        return ("uint8" if dtype_name == "bool" else dtype_name) in self.types and channels in self.channels

    def codec(self) -> ModuleType:
        """The module that has this format's `measure`, `decode` and `write`."""
        with ONCE.measure("codecs"):
            return import_module(f"gpuimg_cli.formats.{self.module}")


_BYTES = ("uint8",)
_UNSIGNED = ("uint8", "uint16")
_ALL = ("uint8", "uint16", "int16", "int32", "uint32", "float32", "float64")

PNG = Format("PNG", (".png",), True, "png", rb"\x89PNG\r\n\x1a\n", _UNSIGNED, max_side=1_000_000)
JPEG = Format(
    "JPEG", (".jpg", ".jpeg", ".jpe", ".jfif"), True, "jpeg", rb"\xff\xd8\xff", _BYTES, (1, 3), 65500
)
TIFF = Format("TIFF", (".tif", ".tiff"), False, "tiff", rb"II[*+]\x00|MM\x00[*+]", _ALL)
NPY = Format("NPY", (".npy",), False, "npy", rb"\x93NUMPY", _ALL)
BMP = Format("BMP", (".bmp",), True, "opencv", rb"BM.{13}\x00\x00\x00", _BYTES, (1, 3, 4), 2**20)
WEBP = Format("WebP", (".webp",), True, "webp", rb"RIFF....WEBP", _BYTES, (1, 3, 4), 16383)
PNM = Format("PNM", (".pnm", ".pgm", ".ppm", ".pbm"), True, "opencv", rb"P[1-6]\s", _UNSIGNED, (1, 3), 2**20)
FORMATS = (PNG, JPEG, TIFF, NPY, BMP, WEBP, PNM)


@dataclass(frozen=True)
class Foreign:
    """A kind of image that gpuimg does not read. Knowing it keeps a folder from passing it over."""

    name: str
    endings: str
    converter: str = "ImageMagick (magick IN OUT.tif)"
    magic: bytes = rb"(?!)"


_FOREIGN = (
    Foreign("DICOM", ".dcm .dicom .ima", "pydicom or DCMTK", rb".{128}DICM"),
    Foreign("FITS", ".fits .fit .fts .fz .fits.gz .fit.gz .fts.gz", "astropy or Fiji", rb"SIMPLE  ="),
    Foreign("GIF", ".gif", magic=rb"GIF8[79]a"),
    Foreign("HEIF", ".heic .heif", magic=rb"....ftyp(hei[cx]|mif1)"),
    Foreign("AVIF", ".avif", magic=rb"....ftypavif"),
    Foreign("JPEG 2000", ".jp2 .j2k .j2c .jpf .jpx"),
    Foreign("JPEG XL", ".jxl"),
    Foreign("OpenEXR", ".exr"),
    Foreign("Photoshop", ".psd .psb"),
    Foreign("such", ".apng .dds .dpx .hdr .ico .jxr .pam .pcx .pfm .qoi .ras .sgi .svg .tga .xcf"),
    Foreign("camera raw", ".arw .cr2 .cr3 .dng .nef .orf .pef .raf .rw2", "LibRaw (dcraw_emu -T IN)"),
    Foreign("microscope", ".czi .ims .lif .lsm .mrc .nd2 .ndpi .oib .svs .vsi", "Bio-Formats (bfconvert)"),
    Foreign("volume", ".mha .mhd .nii .nii.gz .nrrd", "SimpleITK or Fiji"),
)


def for_suffix(suffix: str) -> Format | None:
    """The format of a suffix such as ".png", in any letter case."""
    return next((format for format in FORMATS if suffix.lower() in format.suffixes), None)


def is_image(path: Path) -> bool:
    """Whether the name is that of an image, be it one that gpuimg reads or one that it refuses."""
    return bool(for_suffix(path.suffix) or _foreign_by_name(path))


def identify(path: Path, head: bytes) -> Format | Foreign | None:
    """What a file is, by its first bytes; by its name only where they do not tell."""
    format = next((format for format in FORMATS if re.match(format.magic, head, re.DOTALL)), None)
    if format not in (None, TIFF):
        return format
    # Camera raw files and some DICOM files begin as TIFF does, and would give their thumbnail.
    foreign = next((kind for kind in _FOREIGN if re.match(kind.magic, head, re.DOTALL)), None)
    return foreign or _foreign_by_name(path) or format


def _foreign_by_name(path: Path) -> Foreign | None:
    return next((kind for kind in _FOREIGN if path.name.lower().endswith(tuple(kind.endings.split()))), None)
