"""The stored values of a DICOM file's frames. For the JPEG family, this module is pydicom's plugin.

Its own plugins will not do. On damaged data GDCM prints and aborts the process, and Pillow fills in grey.
"""

import struct
from functools import cache

import imagecodecs
import numpy as np
from pydicom import Dataset, uid
from pydicom.encaps import generate_frames
from pydicom.pixels.decoders.base import Decoder, DecodeRunner, get_decoder
from pydicom.pixels.utils import get_expected_length

from ..errors import UsageError
from . import jpeg

_BY_IMAGECODECS = (
    *(uid.JPEGBaseline8Bit, uid.JPEGExtended12Bit, uid.JPEGLossless, uid.JPEGLosslessSV1),
    *uid.JPEGLSTransferSyntaxes,
    *(uid.JPEG2000Lossless, uid.JPEG2000, uid.HTJ2KLossless, uid.HTJ2KLosslessRPCL, uid.HTJ2K),
)
_PIXELS = ("PixelData", "FloatPixelData", "DoubleFloatPixelData")
_J2K_START = b"\xff\x4f\xff\x51"


def check(syntax: uid.UID) -> None:
    if syntax not in (*uid.UncompressedTransferSyntaxes, uid.RLELossless, *_BY_IMAGECODECS):
        raise UsageError(f"DICOM stored as {syntax.name!r:.80} is not read; export it uncompressed")


def count(dataset: Dataset) -> int:
    return int(dataset.get("NumberOfFrames") or 1)


def decode(dataset: Dataset) -> tuple[np.ndarray, int]:
    """The frames along the first axis, with YBR turned to RGB; and how many more the file has room for."""
    syntax, stated = dataset.file_meta.TransferSyntaxUID, count(dataset)
    data = next((dataset.get(keyword) for keyword in _PIXELS if keyword in dataset), None)
    if not data:
        raise EOFError
    if syntax.is_encapsulated:
        found = sum(1 for _ in generate_frames(data, number_of_frames=stated))
    else:
        needed = get_expected_length(dataset)
        found = stated if len(data) == needed + 1 else len(data) * stated // needed  # a byte may be padding
    if found < stated:
        raise EOFError
    try:
        frames, _ = _decoder(syntax).as_array(dataset, allow_excess_frames=False)  # type: ignore[arg-type]
    except RuntimeError as error:  # a heading, then what the plugin said
        raise ValueError(str(error).splitlines()[-1].split(": ", 1)[-1]) from error
    return frames if stated > 1 else frames[None], found - stated


@cache
def _decoder(syntax: uid.UID) -> Decoder:
    """For the plugin it is a decoder of our own, so that the caller's use of pydicom stays as it was."""
    if syntax not in _BY_IMAGECODECS:
        return get_decoder(syntax)
    decoder = Decoder(syntax)
    decoder.add_plugin("gpuimg", (__name__, decode_frame.__name__))
    return decoder


def is_available(syntax: str) -> bool:
    """pydicom asks this of a plugin."""
    return syntax in _BY_IMAGECODECS


def decode_frame(data: bytes, runner: DecodeRunner) -> bytes:
    """No codec is given a frame that claims another size than the file, whose size has been checked."""
    syntax, size = runner.transfer_syntax, (runner.rows, runner.columns, runner.samples_per_pixel)
    is_j2k = syntax in uid.JPEG2000TransferSyntaxes
    if (_j2k_size(data) if is_j2k else jpeg.size(data)) != size:
        raise ValueError("a frame is not of the size that the header states")
    if is_j2k:
        frame = imagecodecs.jpeg2k_decode(data)
    elif syntax in uid.JPEGLSTransferSyntaxes:
        frame = imagecodecs.jpegls_decode(data)
    else:
        frame = jpeg.components(data)
    runner.set_option("planar_configuration", 0)
    return frame.reshape(size).astype(runner.pixel_dtype).tobytes()


def _j2k_size(data: bytes) -> tuple[int, int, int]:
    right, bottom, left, top, samples = struct.unpack_from(">8x4I16xH", data, data.index(_J2K_START))
    return bottom - top, right - left, samples
