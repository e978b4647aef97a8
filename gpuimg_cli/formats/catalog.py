"""The formats that gpuimg reads and writes, and the kinds of image that it only knows by name."""

from __future__ import annotations

import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, partial
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from ..errors import option
from ..model import Array, Later, Spec, patient
from ..timing import ONCE
from . import affines, extra
from .codec import Encoded

if TYPE_CHECKING:
    from ..backends.base import Stream

Settings: TypeAlias = tuple[tuple[str, Any], ...]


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
    #: The backends that encode it themselves, each with the module `{module}_{backend}`.
    encoders: tuple[str, ...] = field(default=(), repr=False)
    #: The suffixes under which it is read, but not written.
    kin: tuple[str, ...] = field(default=(), repr=False)
    #: The types in which it holds colours, if they are fewer than for grey.
    colour_types: tuple[str, ...] = field(default=(), repr=False)
    #: Whether it places its voxels by an affine.
    affine: bool = field(default=False, repr=False)
    #: The package of the extra `formats` that it needs.
    library: str = field(default="", repr=False)
    #: How it is compressed. These are defaults, until `set` replaces them.
    settings: Settings = field(default=(), repr=False, compare=False)

    def set(self, given: Settings) -> Format:
        """With those of these settings that it has."""
        taken = tuple((name, dict(given).get(name, default)) for name, default in self.settings)
        return self if taken == self.settings else replace(self, settings=taken)

    def holds(self, dtype_name: str, channels: int) -> bool:
        """Whether such pixels are stored as they are, JPEG's loss aside. bool counts as uint8."""
        types = (channels > 2 and self.colour_types) or self.types
        return ("uint8" if dtype_name == "bool" else dtype_name) in types and channels in self.channels

    @property
    def in_bands(self) -> bool:
        """Whether its writer takes a plane band by band."""
        return self.module in ("tiff", "npy", "zarr")

    def objection(self, spec: Spec) -> str | None:
        """Why no result of an input with these planes can be written in this format."""
        if self.picture and spec.planes > 1:
            return f"{self.name} cannot hold its {spec.planes} planes; write .tif or .npy"
        if self.affine and affines.is_uneven(spec):
            way_out = f"write .tif, or give the size of a voxel with {option('spacing')}"
            return f"{self.name} cannot place slices that are unevenly spaced; {way_out}"
        if self is ZARR and not _fits_ome(spec):
            names = ", ".join(axis.name or "one with no name" for axis in spec.stack)
            return (
                "OME-Zarr has only time, z, and either channels or colours, "
                f"and these axes are {names}; write .tif or .npy"
            )
        return None

    def check_installed(self) -> None:
        if self.library:
            extra.require(self.library, self.name)

    def caveats(self, spec: Spec) -> Iterator[str]:
        """What a user should know of an axis that is renamed, and of where a scan will lie."""
        for axis in spec.stack if self is ZARR else ():
            if axis.name not in ("", "time", "z", "channel"):
                yield f"OME-Zarr has no axis {axis.name}, so it becomes z, time or channel. TIFF keeps it."
        if not (self.affine and patient.world_of(spec)):
            return
        if not (affine := affines.place(spec, ())):
            yield f"The planes have no one affine, so {self.name} does not get their place in the patient."
        elif self is NIFTI and affine.is_sheared:
            yield "The slices are tilted. Programs built on ITK may refuse that in NIfTI, but not in NRRD."

    def codec(self) -> ModuleType:
        """The module that reads and writes this format."""
        self.check_installed()
        return _load(self.module)

    def encoder(
        self, backend: str, shape: tuple[int, ...]
    ) -> Callable[[Stream, Array], Later[Encoded]] | None:
        """What compresses a plane of this shape on the backend. The format must hold the plane's type."""
        if backend in self.encoders and max(shape) <= self.max_side:
            return partial(_load(f"{self.module}_{backend}").encode, **dict(self.settings))
        return None


def _fits_ome(spec: Spec) -> bool:
    if spec.samples == 1:
        return len(spec.stack) <= 3
    return len(spec.stack) <= 2 and all(axis.name != "channel" for axis in spec.stack)


@cache
def _load(module: str) -> ModuleType:
    with ONCE.measure("codecs"):
        return import_module(f"{__package__}.{module}")


_BYTES = ("uint8",)
_UNSIGNED = ("uint8", "uint16")
_ALL = ("uint8", "uint16", "int16", "int32", "uint32", "float32", "float64")

PNG = Format(
    "PNG", (".png",), True, "png", rb"\x89PNG\r\n\x1a\n", _UNSIGNED, max_side=1_000_000, encoders=("cuda",)
)
JPEG = Format(
    "JPEG",
    (".jpg", ".jpeg", ".jpe", ".jfif"),
    True,
    "jpeg",
    rb"\xff\xd8\xff",
    _BYTES,
    (1, 3),
    65500,
    encoders=("cuda",),
    settings=(("quality", 95), ("chroma", 420)),
)
_TIFF_NAMES = (".tif", ".tiff", ".btf", ".tf8", ".tf2")
_TIFF_SUFFIXES = (*_TIFF_NAMES, *(".ome" + name for name in _TIFF_NAMES))
#: Programs that write TIFF under names of their own: MetaMorph, Opera, Vectra, gel scanners and GDAL.
_TIFF_KIN = (".stk", ".flex", ".qptiff", ".gel", ".gtiff", ".geotiff", ".ptif", ".ptiff")
TIFF = Format(
    "TIFF",
    _TIFF_SUFFIXES,
    False,
    "tiff",
    rb"II[*+]\x00|MM\x00[*+]",
    _ALL,
    encoders=("cuda",),
    kin=_TIFF_KIN,
    settings=(("compression", "deflate"),),
)
NPY = Format("NPY", (".npy",), False, "npy", rb"\x93NUMPY", _ALL)
BMP = Format("BMP", (".bmp",), True, "opencv", rb"BM.{13}\x00\x00\x00", _BYTES, (1, 3, 4), 2**20)
WEBP = Format("WebP", (".webp",), True, "webp", rb"RIFF....WEBP", _BYTES, (1, 3, 4), 16383)
PNM = Format("PNM", (".pnm", ".pgm", ".ppm", ".pbm"), True, "opencv", rb"P[1-6]\s", _UNSIGNED, (1, 3), 2**20)
_FITS_NAMES = (".fits", ".fit", ".fts")
_FITS_SUFFIXES = (*(name + packing for packing in ("", ".gz", ".fz") for name in _FITS_NAMES), ".fz")
FITS = Format("FITS", _FITS_SUFFIXES, False, "fits", rb"SIMPLE  =", _ALL)
_NIFTI_SIZES = (
    rb"\x5c\x01\0\0|\0\0\x01\x5c|\x1c\x02\0\0|\0\0\x02\x1c"  # of its two headers, in either byte order
)
NIFTI = Format(
    "NIfTI",
    (".nii", ".nii.gz"),
    False,
    "nifti",
    _NIFTI_SIZES,
    _ALL,
    (1, 3, 4),
    colour_types=_BYTES,
    affine=True,
)
NRRD = Format("NRRD", (".nrrd",), False, "nrrd", rb"NRRD000\d", _ALL, (1, 3, 4), kin=(".nhdr",), affine=True)
# What leads up to the class of a DICOM object: in the meta information after the preamble, or in an old
# file that has neither, among the first elements.
_DICOM_CLASS = rb"(.{128}DICM.{,32}\x02\x00\x02\x00|(?=\x08\x00).*?\x08\x00\x16\x00)....1\.2\.840\.10008\."
DICOM = Format("DICOM", (".dcm", ".dicom", ".ima"), False, "dicom", rb".{128}DICM|" + _DICOM_CLASS, ())
ZARR = Format("OME-Zarr", (".zarr", ".ome.zarr"), False, "zarr", rb"(?!)", _ALL, library="tensorstore")
ND2 = Format("ND2", (".nd2",), False, "vendors.nd2", rb"\xda\xce\xbe\x0a", (), library="nd2")
LIF = Format("LIF", (".lif",), False, "vendors.lif", rb"p\0\0\0....\*....<\0", (), library="liffile")
CZI = Format("CZI", (".czi",), False, "vendors.czi", rb"ZISRAWFILE", (), library="czifile")
_MRC_SUFFIXES = (".mrc", ".mrcs", ".mrc.gz", ".mrcs.gz", ".map.gz")
MRC = Format("MRC", _MRC_SUFFIXES, False, "vendors.mrc", rb".{208}MAP[ \0]", (), library="mrcfile")
_VENDORS = (ND2, LIF, CZI, MRC)

#: Those that are written as one file each.
FORMATS = (PNG, JPEG, TIFF, NPY, FITS, NIFTI, NRRD, BMP, WEBP, PNM)
WRITTEN = (*FORMATS, ZARR)
READ = (*WRITTEN, DICOM, *_VENDORS)

#: So much of a file tells what it is.
HEAD_BYTES = 512
GZIP_MAGIC = b"\x1f\x8b"

# The classes of DICOM object that never have pixels: DICOMDIR; then spectra, waveforms, presentation states,
# reports, documents, raw data and registrations, and radiotherapy's structure sets, plans and records.
_DICOM_WITHOUT_PIXELS = re.compile(
    _DICOM_CLASS + rb"(1\.3\.10|5\.1\.4\.1\.1\.(4\.2|(9|11|88|104)\.[\d.]+|66(\.[123])?|481\.[3-9]))[^\d.]",
    re.DOTALL,
)


class Foreign(NamedTuple):
    """A kind of image that gpuimg does not read. Knowing it keeps a folder from passing it over."""

    name: str
    endings: str
    converter: str = "ImageMagick (magick IN OUT.tif)"
    magic: bytes = rb"(?!)"


_BIO_FORMATS = "Bio-Formats (bfconvert)"
_OLD_ND2 = Foreign("old ND2", ".nd2", _BIO_FORMATS, rb"\0\0\0\x0cjP")
_FOREIGN = (
    Foreign("GIF", ".gif", magic=rb"GIF8[79]a"),
    Foreign("HEIF", ".heic .heif", magic=rb"....ftyp(hei[cx]|mif1)"),
    Foreign("AVIF", ".avif", magic=rb"....ftypavif"),
    Foreign("JPEG 2000", ".jp2 .j2k .j2c .jpf .jpx"),
    Foreign("JPEG XL", ".jxl"),
    Foreign("OpenEXR", ".exr"),
    Foreign("Photoshop", ".psd .psb"),
    Foreign("such", ".apng .dds .dpx .hdr .ico .jxr .pam .pcx .pfm .qoi .ras .sgi .svg .tga .xcf"),
    Foreign("camera raw", ".arw .cr2 .cr3 .dng .nef .orf .pef .raf .rw2", "LibRaw (dcraw_emu -T IN)"),
    Foreign("microscope", ".ims .lsm .ndpi .oib .svs .vsi", _BIO_FORMATS),
    Foreign("volume", ".mha .mhd", "SimpleITK or Fiji"),
)
_FOREIGN_ENDINGS = {tuple(kind.endings.split()): kind for kind in _FOREIGN}


def for_suffix(suffix: str) -> Format | None:
    """The format that is written for a suffix such as ".png" or ".fits.gz", in any letter case."""
    return next((format for format in WRITTEN if suffix.lower() in format.suffixes), None)


def ending(path: Path) -> str:
    """The part of a name that names a format which is read, such as ".PNG" or ".fits.gz"; else ""."""
    endings = ("".join(path.suffixes[-2:]), path.suffix)
    known = (each for each in endings for format in READ if each.lower() in format.suffixes + format.kin)
    return next(known, "")


def for_name(path: Path) -> Format | None:
    """The format that a file of this name is written in."""
    return for_suffix(ending(path))


def is_image(path: Path) -> bool:
    """Whether this is an image, be it one that gpuimg reads or one that it refuses.

    The name tells, but for DICOM: scanners give those files any name, and not all of them have pixels.
    MRC too goes by names that other things share, such as .map and .rec.
    """
    if for_name(path) or _foreign_by_name(path):
        return True
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                head = file.read(HEAD_BYTES)
            if _begins_as(DICOM, head):
                return not _DICOM_WITHOUT_PIXELS.match(head)
            if _begins_as(MRC, _inflated(head) or head):
                return True
    return bool(ending(path))


def identify(path: Path, head: bytes) -> Format | Foreign | None:
    """What a file is, by its first bytes; by its name only where they do not tell."""
    # DICOM comes first, since its preamble may be another format's header.
    format = next((format for format in (DICOM, *FORMATS, *_VENDORS) if _begins_as(format, head)), None)
    if format in (None, NIFTI) and _is_mrc(path, head):
        return MRC
    if format not in (None, TIFF):
        return format
    # Camera raw files begin as TIFF does, and would give their thumbnail.
    foreign = None if format else next((kind for kind in _FOREIGN if _begins_as(kind, head)), None)
    if known := foreign or _foreign_by_name(path) or format:
        return known
    if head.startswith(GZIP_MAGIC):
        return NIFTI if for_name(path) is NIFTI or _begins_as(NIFTI, _inflated(head)) else FITS
    if path.suffix.lower() == _OLD_ND2.endings and _begins_as(_OLD_ND2, head):
        return _OLD_ND2
    return DICOM if path.suffix.lower() in DICOM.suffixes else None


def _is_mrc(path: Path, head: bytes) -> bool:
    """Old files have no signature. All begin with their width, and one of 348 or 540 looks like NIfTI."""
    head = _inflated(head) or head
    if head[344:348] == b"n+1\0" or head[4:8] == b"n+2\0" or _begins_as(FITS, head):
        return False
    return _begins_as(MRC, head) or ending(path).lower() in MRC.suffixes


def _inflated(head: bytes) -> bytes:
    with suppress(zlib.error):
        return zlib.decompressobj(16 + zlib.MAX_WBITS).decompress(head, HEAD_BYTES)
    return b""


def _begins_as(kind: Format | Foreign, head: bytes) -> bool:
    return re.match(kind.magic, head, re.DOTALL) is not None


def _foreign_by_name(path: Path) -> Foreign | None:
    name = path.name.lower()
    return next((kind for ending, kind in _FOREIGN_ENDINGS.items() if name.endswith(ending)), None)
