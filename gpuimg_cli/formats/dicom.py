"""DICOM, through pydicom. Nothing leaves a file but its pixels and how to show them."""

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from tempfile import SpooledTemporaryFile
from typing import BinaryIO, cast

import numpy as np
from isal import isal_zlib
from pydicom import Dataset, uid
from pydicom.dataset import FileMetaDataset
from pydicom.filereader import read_dataset, read_preamble
from pydicom.multival import MultiValue
from pydicom.pixels.processing import apply_color_lut, apply_modality_lut

from ..arrays import working_type
from ..errors import UsageError, in_python
from ..model import Display, Spec
from . import codec, dicom_frames
from .buffers import SPOOL_BYTES, Spool
from .codec import Allocate, spec_of

_SAMPLES = {"MONOCHROME1": 1, "MONOCHROME2": 1, "PALETTE COLOR": 1} | dict.fromkeys(
    ("RGB", "YBR_FULL", "YBR_FULL_422", "YBR_ICT", "YBR_RCT"), 3
)
_OVERLAYS = range(0x6000_3000, 0x6020_3000, 0x2_0000)
#: A file without preamble begins with the first group of its meta information, or that of its data set.
_FIRST_GROUPS = (b"\x02\x00", b"\x08\x00")
#: A deflated file is inflated no further than its pixels and so much else.
_MOST_HEADER_BYTES = 32 << 20
_DEFLATED_PIECE = 8 << 10  # which inflates a thousandfold at most


class Reader(codec.Reader):
    def describe(self) -> Spec:
        with _opened(self.file) as (dataset, _):
            _check(dataset)
        colours, frames = dataset.PhotometricInterpretation, dicom_frames.count(dataset)
        shape = (dataset.Rows, dataset.Columns, 1 if colours.startswith("MONOCHROME") else 3)
        spec = spec_of(shape, working_type(_dtype(dataset)).name, (frames,) if frames != 1 else ())
        if spec.colours == 1:
            return replace(spec, display=Display(_window(dataset), colours == "MONOCHROME1"))
        return spec

    @property
    def nbytes(self) -> int:
        """A frame passes through float64 on its way to the scanner's units, or from YBR."""
        frame_bytes = 8 * math.prod(self.spec.plane_shape)
        return 2 * frame_bytes + min(self.spec.planes * frame_bytes, 2 * SPOOL_BYTES)

    def planes(self, allocate: Allocate, indices: bool) -> Iterator[np.ndarray]:
        with _opened(self.file, 8 * math.prod(self.spec.shape)) as (dataset, body):
            frames = dicom_frames.frames(dataset, body, self.notices)
            if self.spec.colours == 1:
                frames = _rescaled(frames, dataset)
            elif dataset.PhotometricInterpretation == "PALETTE COLOR" and not indices:
                frames = (apply_color_lut(frame, dataset) for frame in frames)
            yield from frames
        if overlays := sum(tag in dataset for tag in _OVERLAYS):
            self.notices.append(f"overlays were left unread ({overlays})")
        if dataset.get("BurnedInAnnotation") == "YES":
            self.notices.append("it says that text which identifies the patient is burned into its pixels")


@contextmanager
def _opened(file: BinaryIO, pixel_bytes: int = 0) -> Iterator[tuple[Dataset, BinaryIO]]:
    """The elements before the pixels, and a file that stands at what follows them.

    `dcmread` would inflate a deflated file whole, whatever that comes to, even to read its header.
    """
    file.seek(0)
    first_group = file.read(2)
    file.seek(0)
    if read_preamble(file, force=True) is None and first_group not in _FIRST_GROUPS:
        raise UsageError("it has no DICOM header; export it again as a DICOM file (Part 10)")
    meta = FileMetaDataset(read_dataset(file, False, True, stop_when=lambda tag, *_: tag.group != 2))
    syntax = meta.get("TransferSyntaxUID")
    deflated = syntax == uid.DeflatedExplicitVRLittleEndian
    with _inflated(file, _MOST_HEADER_BYTES + pixel_bytes) if deflated else nullcontext(file) as body:
        dataset = read_dataset(
            body,
            is_implicit_VR=syntax in (None, uid.ImplicitVRLittleEndian),
            is_little_endian=syntax != uid.ExplicitVRBigEndian,
            stop_when=lambda tag, *_: tag.group >= dicom_frames.PIXEL_GROUP,
        )
        meta.TransferSyntaxUID = syntax or uid.ExplicitVRLittleEndian  # to the pixels, implicit is the same
        dataset.file_meta = meta
        yield dataset, body


@contextmanager
def _inflated(file: BinaryIO, most: int) -> Iterator[BinaryIO]:
    """About the first `most` bytes of what the rest of the file inflates to."""
    inflater = isal_zlib.decompressobj(-isal_zlib.MAX_WBITS)
    with SpooledTemporaryFile(2 * _MOST_HEADER_BYTES) as body:
        while body.tell() < most and not inflater.eof and (data := file.read(_DEFLATED_PIECE)):
            body.write(inflater.decompress(data))
        body.seek(0)
        yield cast(BinaryIO, body)


def _dtype(dataset: Dataset) -> np.dtype:
    """Of the values. Only they can tell whether a whole slope and intercept take them beyond int16."""
    colours, bits = dataset.PhotometricInterpretation, dataset.BitsAllocated
    if colours == "PALETTE COLOR":
        return np.dtype("uint8" if dataset.RedPaletteColorLookupTableDescriptor[2] == 8 else "uint16")
    kind = "ui"[bool(dataset.PixelRepresentation)] if "PixelRepresentation" in dataset else "uf"[bits >= 32]
    if colours.startswith("MONOCHROME"):
        if table := dataset.get("ModalityLUTSequence"):
            return np.dtype("uint8" if table[0].LUTDescriptor[2] == 8 else "uint16")
        lines = _lines(dataset)
        if (lines != (1, 0)).any():
            return np.dtype("float64" if kind == "f" or (lines % 1).any() else "int16")
    return np.dtype(f"{kind}{-(-bits // 8)}")


def _check(dataset: Dataset) -> None:
    """Refuse what is no image, or one that would not come out as grey or RGB."""
    if "BitsAllocated" not in dataset:
        kind = dataset.file_meta.get("MediaStorageSOPClassUID") or dataset.get("SOPClassUID")
        if kind == uid.MediaStorageDirectoryStorage:
            way_out = "one of the files that it lists" if in_python.get() else "its folder, with --recursive"
            raise UsageError(f"a DICOMDIR has no pixels; name {way_out}")
        if not kind or not kind.keyword or "Image" in kind.name:
            raise ValueError("it is cut off, or has no pixels")
        raise UsageError(f"{kind.name.removesuffix(' Storage')} objects have no pixels; name an image file")
    dicom_frames.check(dataset.file_meta.TransferSyntaxUID)
    colours = dataset.PhotometricInterpretation
    if _SAMPLES.get(colours) != dataset.SamplesPerPixel:
        what = f"{colours!r:.20} in {dataset.SamplesPerPixel} samples"
        raise UsageError(f"DICOM colours of the kind {what} are not read; export it as RGB or grey")


def _holder(dataset: Dataset, frame: int, macro: str) -> Dataset:
    """Where a frame's attributes of some kind are: in its own functional group, the shared one, or on top."""
    own = (dataset.get("PerFrameFunctionalGroupsSequence") or [])[frame : frame + 1]
    groups = (*own, *(dataset.get("SharedFunctionalGroupsSequence") or []))
    return next((group.get(macro)[0] for group in groups if group.get(macro)), dataset)


def _rescale(dataset: Dataset, frame: int) -> tuple[float, float]:
    """A frame's slope and intercept."""
    holder = _holder(dataset, frame, "PixelValueTransformationSequence")
    slope, intercept = _number(holder, "RescaleSlope", 1), _number(holder, "RescaleIntercept", 0)
    if not (slope and math.isfinite(slope) and math.isfinite(intercept)):
        raise ValueError(f"its slope is {slope:g} and its intercept {intercept:g}")
    return slope, intercept


def _lines(dataset: Dataset) -> np.ndarray:
    """The slope and intercept of each frame. The last pair holds for all further frames."""
    grouped = len(dataset.get("PerFrameFunctionalGroupsSequence") or [])
    return np.array(
        [_rescale(dataset, frame) for frame in range(min(dicom_frames.count(dataset), grouped + 1))]
    )


def _rescaled(frames: Iterable[np.ndarray], dataset: Dataset) -> Iterator[np.ndarray]:
    """In the scanner's units: in int16 or int32 where that is exact for all frames, else in float64."""
    if dataset.get("ModalityLUTSequence"):
        yield from (apply_modality_lut(frame, dataset) for frame in frames)
        return
    lines = _lines(dataset)
    if (lines == (1, 0)).all():
        yield from frames
        return

    def mapped(number: int, values: np.ndarray) -> np.ndarray:
        slope, intercept = lines[min(number, len(lines) - 1)]
        return values * slope + intercept

    with Spool() as spool:
        dtype, reach = "float64", 0.0
        if _dtype(dataset).kind == "i":
            for number, frame in enumerate(frames):
                reach = max(reach, *abs(mapped(number, np.array([frame.min(), frame.max()])) + 0.5))
                spool.add(frame)
            dtype = next((name for name in ("int16", "int32") if reach < np.iinfo(name).max + 1), dtype)
            frames = spool
        for number, frame in enumerate(frames):
            yield mapped(number, frame).astype(dtype, copy=False)


def _window(dataset: Dataset) -> tuple[float, float] | None:
    """The first window of the first frame. One that cannot be used is as good as none."""
    holder = _holder(dataset, 0, "FrameVOILUTSequence")
    try:
        centre, width = _number(holder, "WindowCenter", math.nan), _number(holder, "WindowWidth", 0)
    except ValueError:
        return None
    return (centre, width) if math.isfinite(centre) and 0 < width < math.inf else None


def _number(holder: Dataset, keyword: str, default: float) -> float:
    """An element's first value."""
    value = holder.get(keyword)
    value = value[0] if isinstance(value, MultiValue) else value
    return float(default if value in (None, "") else value)
