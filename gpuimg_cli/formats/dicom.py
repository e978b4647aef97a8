"""DICOM, through pydicom. Nothing leaves a file but its pixels and how to show them."""

import math
from collections.abc import Iterator
from dataclasses import replace
from io import BytesIO
from typing import BinaryIO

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
from .codec import Allocate, spec_of

_SAMPLES = {"MONOCHROME1": 1, "MONOCHROME2": 1, "PALETTE COLOR": 1} | dict.fromkeys(
    ("RGB", "YBR_FULL", "YBR_FULL_422", "YBR_ICT", "YBR_RCT"), 3
)
_PIXEL_GROUP = 0x7FE0
_OVERLAYS = range(0x6000_3000, 0x6020_3000, 0x2_0000)
#: A file without preamble begins with the first group of its meta information, or that of its data set.
_FIRST_GROUPS = (b"\x02\x00", b"\x08\x00")
#: A deflated file is inflated no further than its pixels and so much else.
_MOST_HEADER_BYTES = 32 << 20


class Reader(codec.Reader):
    def describe(self) -> Spec:
        dataset = _dataset(self.file)
        _check(dataset)
        colours, frames = dataset.PhotometricInterpretation, dicom_frames.count(dataset)
        shape = (dataset.Rows, dataset.Columns, 1 if colours.startswith("MONOCHROME") else 3)
        spec = spec_of(shape, working_type(_dtype(dataset)).name, (frames,) if frames != 1 else ())
        if spec.colours == 1:
            return replace(spec, display=Display(_window(dataset), colours == "MONOCHROME1"))
        return spec

    def planes(self, allocate: Allocate, indices: bool) -> Iterator[np.ndarray]:
        dataset = _dataset(self.file, 8 * math.prod(self.spec.shape))
        frames, unread = dicom_frames.decode(dataset)
        if self.spec.colours == 1:
            frames = _rescaled(frames, dataset)
        elif dataset.PhotometricInterpretation == "PALETTE COLOR" and not indices:
            frames = apply_color_lut(frames, dataset)
        self.notices += _notices(dataset, unread)
        yield from frames


def _dataset(file: BinaryIO, pixel_bytes: int = 0) -> Dataset:
    """The elements before the pixels; with room for them, the pixels too.

    `dcmread` would inflate a deflated file whole, whatever that comes to, even to read its header.
    """
    file.seek(0)
    first_group = file.read(2)
    file.seek(0)
    if read_preamble(file, force=True) is None and first_group not in _FIRST_GROUPS:
        raise UsageError("it has no DICOM header; export it again as a DICOM file (Part 10)")
    meta = FileMetaDataset(read_dataset(file, False, True, stop_when=lambda tag, *_: tag.group != 2))
    syntax = meta.get("TransferSyntaxUID")
    body = file
    if syntax == uid.DeflatedExplicitVRLittleEndian:
        inflater = isal_zlib.decompressobj(-isal_zlib.MAX_WBITS)
        body = BytesIO(inflater.decompress(file.read(), _MOST_HEADER_BYTES + pixel_bytes))
    dataset = read_dataset(
        body,
        is_implicit_VR=syntax in (None, uid.ImplicitVRLittleEndian),
        is_little_endian=syntax != uid.ExplicitVRBigEndian,
        stop_when=lambda tag, *_: tag.group > _PIXEL_GROUP if pixel_bytes else tag.group >= _PIXEL_GROUP,
    )
    meta.TransferSyntaxUID = syntax or uid.ExplicitVRLittleEndian  # to the pixels, implicit is the same
    dataset.file_meta = meta
    return dataset


def _dtype(dataset: Dataset) -> np.dtype:
    """Of the values. Only they can tell whether a whole slope and intercept take them beyond int16."""
    colours, bits = dataset.PhotometricInterpretation, dataset.BitsAllocated
    if colours == "PALETTE COLOR":
        return np.dtype("uint8" if dataset.RedPaletteColorLookupTableDescriptor[2] == 8 else "uint16")
    kind = "ui"[bool(dataset.PixelRepresentation)] if "PixelRepresentation" in dataset else "uf"[bits >= 32]
    if colours.startswith("MONOCHROME"):
        if table := dataset.get("ModalityLUTSequence"):
            return np.dtype("uint8" if table[0].LUTDescriptor[2] == 8 else "uint16")
        lines = np.array(
            [
                _rescale(dataset, frame)
                for frame in range(len(dataset.get("PerFrameFunctionalGroupsSequence") or [0]))
            ]
        )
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


def _rescaled(frames: np.ndarray, dataset: Dataset) -> np.ndarray:
    """In the scanner's units: in int16 or int32 where that is exact, else in float64."""
    if dataset.get("ModalityLUTSequence"):
        return apply_modality_lut(frames, dataset)
    lines = np.array([_rescale(dataset, frame) for frame in range(len(frames))])
    if (lines == (1, 0)).all():
        return frames
    dtype = "float64"
    if frames.dtype.kind != "f" and (lines % 1 == 0).all():
        ends = np.stack([frames.min(axis=(1, 2)), frames.max(axis=(1, 2))]) * lines[:, 0] + lines[:, 1]
        fitting = (name for name in ("int16", "int32") if (abs(ends + 0.5) < np.iinfo(name).max + 1).all())
        dtype = next(fitting, dtype)
    values = np.empty(frames.shape, dtype)
    for index, (slope, intercept) in enumerate(lines):
        values[index] = frames[index] * slope + intercept
    return values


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


def _notices(dataset: Dataset, unread_frames: int) -> tuple[str, ...]:
    others = {
        "frames beyond the number that it states": unread_frames,
        "overlays": sum(tag in dataset for tag in _OVERLAYS),
    }
    notices = [f"{what} were left unread ({count})" for what, count in others.items() if count]
    if dataset.get("BurnedInAnnotation") == "YES":
        notices.append("it says that text which identifies the patient is burned into its pixels")
    return tuple(notices)
